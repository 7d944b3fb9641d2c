//! The maps at the top of `src/lib.rs` and `src/daemon/mod.rs` are true: they list every module, and each
//! module uses only those in its "May use" column.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

fn root(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)
}

/// Each module in a map, with the modules that it may use.
fn read_map(map: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let text = fs::read_to_string(map).unwrap();
    let rows = text.lines().filter_map(|line| line.strip_prefix("//! | [`")?.strip_suffix(" |"));
    let rows: Vec<_> =
        rows.map(|row| (row.split('`').next().unwrap(), row.rsplit("| ").next().unwrap())).collect();
    let names: Vec<_> = rows.iter().map(|(name, _)| name.to_string()).collect();
    let allowed = |(index, (name, column)): (usize, &(&str, &str))| {
        let others = match *column {
            "nothing" => BTreeSet::new(),
            "all" => names.iter().cloned().collect(),
            "all above" => names[..index].iter().cloned().collect(),
            list => list.split(", ").map(String::from).collect(),
        };
        (name.to_string(), others)
    };
    rows.iter().enumerate().map(allowed).collect()
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|ending| ending == "rs").then(|| path.into())),
    }
}

/// The first segment of each path after `prefix`, also inside braces.
fn segments_after(code: &str, prefix: &str) -> BTreeSet<String> {
    let word = |text: &str| {
        text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap().into()
    };
    let mut found = BTreeSet::new();
    for rest in code.split(prefix).skip(1) {
        found.insert(word(rest));
        let mut depth = 0;
        for (at, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (..=0, _) => break,
                (1, '{' | ',') => drop(found.insert(word(&rest[at + 1..]))),
                _ => {}
            }
        }
    }
    found
}

/// `prefix` is how the crate names `folder`.
fn assert_map_is_true(folder: &str, map: &str, prefix: &str) {
    let (folder, mut faults) = (root(folder), Vec::new());
    let map = read_map(&folder.join(map));
    let mut modules = BTreeSet::new();
    for file in rust_files(&folder) {
        let inside = file.strip_prefix(&folder).unwrap().with_extension("");
        let module = inside.iter().next().unwrap().to_str().unwrap().to_owned();
        if ["lib", "main", "build", "mod"].contains(&module.as_str()) {
            continue;
        }
        let text = fs::read_to_string(&file).unwrap();
        let code: String =
            text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect();
        // Inside `mod tests`, `super` is one level lower.
        let outside_tests = code.split("mod tests {").next().unwrap();
        let depth = inside.iter().filter(|part| *part != "mod").count();
        let used = [segments_after(&code, prefix), segments_after(outside_tests, &"super::".repeat(depth))];
        let is_forbidden = |other: &&String| {
            map.contains_key(*other)
                && **other != module
                && !map.get(&module).is_some_and(|may| may.contains(*other))
        };
        faults.extend(
            used.iter().flatten().filter(is_forbidden).map(|other| format!("{inside:?} uses {other}")),
        );
        modules.insert(module);
    }
    assert_eq!(modules, map.into_keys().collect());
    assert_eq!(faults, [""; 0]);
}

#[test]
fn each_folder_uses_only_what_the_map_allows() {
    assert_map_is_true("src", "lib.rs", "crate::");
}

#[test]
fn the_daemons_imports_point_one_way() {
    assert_map_is_true("src/daemon", "mod.rs", "crate::daemon::");
}

#[test]
fn imports_are_found_however_they_are_written() {
    let code = "use crate::{a, b::{x, y},\n c}; fn f() { crate::d::g(1, z) }";
    assert_eq!(Vec::from_iter(segments_after(code, "crate::")), ["", "a", "b", "c", "d"]);
}
