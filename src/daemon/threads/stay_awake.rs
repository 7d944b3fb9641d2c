//! Keeps a host on mains power from idle sleep while a phone may be needed. It has no timer otherwise.

use crate::daemon::state::{Daemon, probes};
use crate::protocol::limits;
use crate::sys::power::{self, SleepInhibitor};
use std::thread;
use std::time::Duration;

/// Keeps the start of a process out of the way of a verdict, and spares it for a short turn.
const DELAY: Duration = Duration::from_secs(1);

pub fn run(daemon: &Daemon) {
    let mut inhibitor = None;
    loop {
        let is_busy = daemon.hub.with(|state, _| state.inbox.is_busy());
        let is_wanted = is_busy && !power::is_on_battery();
        inhibitor = is_wanted.then(|| inhibitor.take().unwrap_or_else(SleepInhibitor::start));
        let recheck = if is_busy { limits::POWER_CHECK } else { Duration::MAX };
        if daemon.hub.await_busy_change(recheck) {
            thread::sleep(DELAY);
        } else {
            // With no phone attached, nothing else notices an agent that was killed in its turn.
            probes::look(daemon, true);
        }
    }
}
