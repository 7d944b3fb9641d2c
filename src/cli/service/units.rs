//! The files that make the daemon a user's service. One that lacks our mark is the user's own, and stays.

use super::systemd;
use crate::protocol::limits::SETTINGS_BYTES;
use crate::sys::paths::Paths;
use crate::sys::{Context, Result, file};
use std::fs;
use std::path::{Path, PathBuf};

const SERVICE: &str = include_str!("../../../contrib/systemd/reins.service");
const SOCKET: &str = include_str!("../../../contrib/systemd/reins.socket");
const PLIST: &str = include_str!("../../../contrib/launchd/reins.plist");
const MARK: &str = "Written by reins setup, which replaces this file unless you delete this line.";

/// A file, and what it should hold, if it should be there.
pub struct Unit {
    path: PathBuf,
    text: Option<String>,
}

/// Where a package provides them, ours would only hide the package's.
pub fn for_systemd(folder: &Path, program: &str) -> Vec<Unit> {
    let is_packaged =
        program == "/usr/bin/reins" && Path::new("/usr/lib/systemd/user/reins.service").exists();
    let unit = |name, text: &str| Unit {
        path: folder.join(name),
        text: (!is_packaged).then(|| format!("# {MARK}\n{text}")),
    };
    let escaped = program.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n").replace('%', "%%");
    let service = SERVICE.replace("/usr/bin/reins", &format!("\"{escaped}\""));
    vec![unit(systemd::SERVICE, &service), unit(systemd::SOCKET, SOCKET)]
}

/// The links by which the systemd units are enabled.
pub fn links(folder: &Path) -> [PathBuf; 2] {
    [("default.target.wants", systemd::SERVICE), ("sockets.target.wants", systemd::SOCKET)]
        .map(|(wants, unit)| folder.join(wants).join(unit))
}

pub fn plist(paths: &Paths) -> PathBuf {
    paths.home.join("Library/LaunchAgents/reins.plist")
}

pub fn for_launchd(paths: &Paths, program: &str) -> Unit {
    let escaped = program.replace('&', "&amp;").replace('<', "&lt;");
    let text = format!("{}<!-- {MARK} -->\n", PLIST.replace("/usr/local/bin/reins", &escaped));
    Unit { path: plist(paths), text: Some(text) }
}

/// Returns whether that changes anything.
pub fn write(units: &[Unit], dry_run: bool) -> Result<bool> {
    units
        .iter()
        .try_fold(false, |changed, unit| Ok(set(&unit.path, unit.text.as_deref(), dry_run)? || changed))
}

/// Removes the files of either manager, which need not be running. Returns whether that changes anything.
pub fn remove(paths: &Paths, folder: &Path, dry_run: bool) -> Result<bool> {
    let mut changed = false;
    for link in links(folder).iter().filter(|link| link.is_symlink()) {
        changed = true;
        if !dry_run {
            fs::remove_file(link).context(format_args!("cannot remove {}", link.display()))?;
        }
    }
    let files = [folder.join(systemd::SERVICE), folder.join(systemd::SOCKET), plist(paths)];
    Ok(write(&files.map(|path| Unit { path, text: None }), dry_run)? || changed)
}

fn set(path: &Path, new: Option<&str>, dry_run: bool) -> Result<bool> {
    // `systemctl mask` leaves such a link.
    if new.is_none() && file::resolve(path) == Path::new("/dev/null") {
        return Ok(false);
    }
    let old = file::read_text(path, SETTINGS_BYTES)?;
    let changes = old.as_deref() != new && old.is_none_or(|old| old.contains(MARK));
    if changes && !dry_run {
        file::update(path, SETTINGS_BYTES, |_| Ok(new.map(Vec::from)))?;
    }
    Ok(changes)
}
