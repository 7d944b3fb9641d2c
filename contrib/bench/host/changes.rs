//! The list of changes, against git's own commands on the same repository.

use crate::stopwatch::{Times, report, time};
use crate::support::{Home, payload};
use std::time::Instant;

const RUNS: usize = 11;
const CHANGED: usize = 500;

pub fn run() {
    for files in [1000, 100_000] {
        compare(files);
    }
}

fn compare(files: usize) {
    let home = Home::new();
    let write = |file: usize, last: &str| {
        let lines: String = (0..40).map(|line| format!("let value_{file}_{line} = {line};\n")).collect();
        home.write(&format!("project/{}/{}/{file}.rs", file / 1000, file / 50), lines + last);
    };
    let git = |words: &str| time(home.program("git").args(words.split(' ')), b"", || ()).0;
    (0..files).for_each(|file| write(file, ""));
    home.write(".gitconfig", "[user]\nname = Test\nemail = test@example.org\n[gc]\nauto = 0\n");
    for words in ["init -q", "-c core.bigFileThreshold=1 add -A", "commit -qm one", "gc -q"] {
        git(words);
    }
    let daemon = home.serve(&[]);
    let (browser, _) = home.browser(&daemon);
    let mut prompt = payload("UserPromptSubmit");
    prompt["cwd"] = home.join("project").to_str().into();
    home.report(&prompt);
    home.phone().session("running");
    let list = || browser.get("/v1/changes?session=one&since=turn").ok();
    list();
    (0..CHANGED).for_each(|file| write(file * (files / CHANGED), "// changed\n"));

    let sample = |_| {
        let (floor, start) = (git("status --porcelain") + git("diff --numstat"), Instant::now());
        assert_eq!(list()["files"].as_array().unwrap().len(), CHANGED);
        (start.elapsed().as_secs_f64() * 1000.0, floor)
    };
    let (ours, floor): (Vec<_>, Vec<_>) = (0..RUNS).map(sample).unzip();
    let [ours, floor] = [ours, floor].map(|times| Times::from_iter(times).median());
    let name = format!("{CHANGED} changes in {files} files: {ours:.0} ms, git status and diff {floor:.0} ms");
    report(&name, ours / floor, "x", (files == 100_000).then_some(1.5));
}
