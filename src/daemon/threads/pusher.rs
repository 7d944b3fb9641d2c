//! Sends the pushes that the inbox asks for.

use crate::daemon::state::{Daemon, machine_name, pushes};
use crate::inbox::PushResult;
use crate::protocol::push::{Attempt, Sent};
use crate::protocol::{DeviceId, Wake};
use crate::push;
use crate::sys::clock;
use crossbeam_channel::Receiver;
use std::sync::Arc;
use std::time::Duration;

/// Each push gets a thread, so that a service that hangs delays no other.
pub fn run(daemon: &Arc<Daemon>, wanted: &Receiver<(Vec<DeviceId>, Wake)>) {
    for (devices, wake) in wanted {
        let targets = devices.clone();
        if let Err(error) = daemon.spawn("push", move |daemon| wake_up(daemon, &targets, wake)) {
            log::error!("{error}");
            let results: Vec<_> = devices.into_iter().map(|id| (id, unavailable(0))).collect();
            daemon.hub.with(|state, now| state.inbox.push_done(&results, wake, Duration::ZERO, now));
        }
    }
}

fn unavailable(retry_after_ms: u64) -> PushResult {
    PushResult::Unavailable { retry_after: Duration::from_millis(retry_after_ms) }
}

/// The milliseconds that are left of the pause which a service asked for.
fn pause_left(attempt: &Attempt) -> Option<u64> {
    // A range, so that a clock which is set back does not prolong the pause.
    let (pause, now) = (attempt.at..attempt.retry_at?, clock::unix_ms());
    pause.contains(&now).then(|| pause.end - now)
}

fn result(attempt: &Attempt) -> PushResult {
    match attempt.result {
        Sent::Accepted => PushResult::Accepted,
        _ if attempt.is_temporary => unavailable(pause_left(attempt).unwrap_or(0)),
        _ => PushResult::Refused,
    }
}

fn wake_up(daemon: &Daemon, devices: &[DeviceId], wake: Wake) {
    let (paired, machine, began) = (daemon.sync_devices(), machine_name(), clock::now());
    let (mut deliveries, mut results) = (Vec::new(), Vec::new());
    for id in devices {
        match paired.push.find(id).map(|found| (found, found.last.as_ref().and_then(pause_left))) {
            Some((registration, None)) => {
                deliveries.push((registration, registration.message(wake, &machine)))
            }
            Some((_, Some(left))) => results.push((id.clone(), unavailable(left))),
            None => results.push((id.clone(), PushResult::Refused)),
        }
    }
    let attempts = push::send(&deliveries);
    results
        .extend(deliveries.iter().zip(&attempts).map(|((to, _), attempt)| (to.id.clone(), result(attempt))));
    daemon.hub.with(|state, now| state.inbox.push_done(&results, wake, now.clock - began, now));
    pushes::record(daemon, &deliveries, &attempts);
}
