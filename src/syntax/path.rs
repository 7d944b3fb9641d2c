//! Paths worked out from their text alone, with no look at the disk.

use std::path::{Component, Path, PathBuf};

/// `path` as seen from `folder`, without `.` and `..`.
pub fn join(folder: &Path, path: &str) -> PathBuf {
    let mut joined = PathBuf::new();
    for part in folder.join(path).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(joined.pop()),
            _ => joined.push(part),
        }
    }
    joined
}
