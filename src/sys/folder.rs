//! Looking at a folder that may not answer. macOS holds a launchd agent's call until a person at the
//! desk consents, and a dead network mount holds it for good.

use super::{Error, Result};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

/// What `look` returns, unless that takes longer than `timeout`. Its thread then ends when it can.
pub fn within<T: Send + 'static>(timeout: Duration, look: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (done, result) = std::sync::mpsc::sync_channel(1);
    thread::Builder::new().spawn(move || done.send(look())).ok()?;
    result.recv_timeout(timeout).ok()
}

/// The real path of a folder that a program could work in, or `None` if there is no such folder.
pub fn open(path: &Path, timeout: Duration) -> Result<Option<PathBuf>> {
    const NEXT_STEP: &str = "on macOS, allow reins at the desk, or in System Settings > Privacy & Security > \
                             Files and Folders; elsewhere, check the folder's permissions and its disk";
    let path = path.to_owned();
    // Only reading it asks for consent.
    match within(timeout, move || fs::read_dir(&path).and_then(|_| path.canonicalize())) {
        None => Err(Error::fixed("the folder does not answer", NEXT_STEP)),
        Some(Err(error)) if error.kind() == ErrorKind::PermissionDenied => {
            Err(Error::fixed("reins may not read the folder", NEXT_STEP))
        }
        Some(opened) => Ok(opened.ok()),
    }
}
