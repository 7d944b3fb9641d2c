//! Does each session's baseline jobs on a thread of its own, so that a slow repository delays no other.

use crate::changes::Baselines;
use crate::daemon::state::Daemon;
use crate::protocol::SessionId;
use crossbeam_channel::Receiver;
use std::sync::Arc;

/// Removes stale baselines. It must be done before any request is served.
pub fn clean(daemon: &Daemon) {
    Baselines::clean(&daemon.paths);
}

pub fn run(daemon: &Arc<Daemon>, sessions: &Receiver<SessionId>) {
    for session in sessions {
        let work = move |daemon: &Arc<Daemon>| while daemon.with_baselines(&session, |_| Ok(())).is_err() {};
        if let Err(error) = daemon.spawn("git", work) {
            log::warn!("{error}");
        }
    }
}
