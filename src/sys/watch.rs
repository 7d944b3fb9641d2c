//! Sleeping until a file may have changed. A wake-up promises nothing: the caller looks for itself.

use super::{os, poll};
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::time::Duration;

/// How often to look where the system has no more watches to give.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub struct Watch {
    changes: Option<os::Changes>,
    is_blind: bool,
}

impl Default for Watch {
    fn default() -> Self {
        Self { changes: os::Changes::new(), is_blind: false }
    }
}

impl Watch {
    /// Watches for `path` to be written, made, replaced or removed. Its folders need not exist yet.
    /// Call it before each look, so that nothing falls between the two.
    pub fn set_target(&mut self, path: &Path) {
        let folder = path.ancestors().skip(1).find(|folder| folder.is_dir());
        let aimed =
            self.changes.as_mut().zip(folder).and_then(|(changes, folder)| changes.set_target(folder, path));
        self.is_blind = aimed.is_none();
    }

    /// Sleeps until a change, until one of `others` can be read, or for `timeout` if there is one.
    /// Returns whether something woke it. A change wakes it once.
    pub fn wait(&self, others: &[BorrowedFd], timeout: Option<Duration>) -> bool {
        let fds = others.iter().copied().chain(self.changes.as_ref().map(os::Changes::fd));
        let longest = if self.is_blind { POLL_INTERVAL } else { Duration::MAX };
        let ready = poll::readable(fds, timeout.unwrap_or(longest).min(longest));
        self.changes.iter().for_each(os::Changes::forget);
        ready.contains(&true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn each_step_towards_a_file_and_each_change_to_it_ends_the_sleep() {
        let home = tempfile::tempdir().unwrap();
        let (folder, other) = (home.path().join("a"), home.path().join("other"));
        let path = folder.join("b");
        fs::write(&other, "").unwrap();
        let mut watch = Watch::default();
        let steps: [&dyn Fn() -> std::io::Result<()>; 5] = [
            &|| fs::create_dir(&folder),
            &|| fs::write(&path, ""),
            &|| fs::write(&path, "x"),
            &|| fs::rename(&other, &path),
            &|| fs::remove_file(&path),
        ];
        for step in steps {
            watch.set_target(&path);
            step().unwrap();
            assert!(watch.wait(&[], Some(Duration::from_secs(20))));
            assert!(!watch.wait(&[], Some(Duration::ZERO)));
        }
    }
}
