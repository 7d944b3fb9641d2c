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

/// What belongs to the coding agents, so that a card can flag a request that touches it.
///
/// A path is given as a run of whole components in lower case, which may come anywhere in a longer path.
/// One that ends in `$` must also end the path, since agents keep plans and work trees beside their settings.
#[derive(Default)]
pub struct Guarded {
    /// The agents' programs.
    pub commands: Vec<&'static str>,
    /// Their settings and credentials.
    pub settings: Vec<&'static str>,
    /// The plugins that reins installs in them.
    pub plugins: Vec<&'static str>,
}
