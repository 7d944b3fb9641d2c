//! The folders that a device names, and picks from, for a new session.

use crate::card;
use crate::daemon::http::{Response, RouteCall};
use crate::daemon::state::{Daemon, intake};
use crate::protocol::api::Refusal;
use crate::protocol::controls::FolderListing;
use crate::protocol::limits::{EXCERPT_CHARS, FOLDER_TIMEOUT, LISTED_FOLDERS, SUMMARY_CHARS};
use crate::sys;
use std::path::{Path, PathBuf};

/// The real path of a folder that is given from `/` or `~`.
pub fn open(daemon: &Daemon, given: &str) -> Result<PathBuf, Refusal> {
    let given = Path::new(given.trim());
    let path = given.strip_prefix("~").map_or(given.into(), |rest| daemon.paths.home.join(rest));
    let opened = if path.is_absolute() { sys::folder::open(&path, FOLDER_TIMEOUT) } else { Ok(None) };
    let real = opened.map_err(intake::obstacle)?;
    let shown = card::line(&given.to_string_lossy(), SUMMARY_CHARS);
    real.ok_or_else(|| {
        Refusal::invalid(format!("there is no folder \"{shown}\"; give its whole path, from / or ~"))
    })
}

/// A path from `~`, if it is in the home.
pub fn from_home(daemon: &Daemon, path: &Path) -> String {
    match path.strip_prefix(&daemon.paths.home) {
        Ok(rest) if rest.as_os_str().is_empty() => "~".into(),
        Ok(rest) => Path::new("~").join(rest).display().to_string(),
        Err(_) => path.display().to_string(),
    }
}

pub fn list(call: &RouteCall) -> Result<Response, Refusal> {
    let folder = open(call.daemon, &call.head.parameter("in").unwrap_or("~".into()))?;
    let shown = |path: &Path| card::line(&from_home(call.daemon, path), EXCERPT_CHARS);
    let (path, parent) = (shown(&folder), folder.parent().map(shown));
    let read = move || {
        let entries = folder.read_dir().into_iter().flatten().flatten().filter(|entry| entry.path().is_dir());
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        // A name that needs escaping could not be sent back as it is shown.
        names.filter(|name| !name.starts_with('.') && card::line(name, EXCERPT_CHARS) == *name).collect()
    };
    let slow = || Refusal::gone("the folder takes too long to list; type the path");
    let mut folders: Vec<String> = sys::folder::within(FOLDER_TIMEOUT, read).ok_or_else(slow)?;
    folders.sort_by_cached_key(|name| name.to_lowercase());
    let partial = folders.len() > LISTED_FOLDERS;
    folders.truncate(LISTED_FOLDERS);
    Ok(Response::json(&FolderListing { path, parent, folders, partial }))
}
