//! Writes the sessions to disk soon after they change.

use crate::daemon::state::Daemon;
use crossbeam_channel::Receiver;
use std::thread;
use std::time::Duration;

/// Lets a burst of changes share one write, and keeps the disk out of the way of a verdict.
const DELAY: Duration = Duration::from_millis(100);

pub fn run(daemon: &Daemon, changes: &Receiver<()>) {
    for () in changes {
        thread::sleep(DELAY);
        let _ = changes.try_recv();
        daemon.save_sessions(false);
    }
}
