//! Sends the pushes that the inbox asks for.

use super::links;
use crate::daemon::state::links::split_relayed;
use crate::daemon::state::{Daemon, machine_name, pushes};
use crate::inbox::PushResult;
use crate::protocol::push::{Attempt, Sent};
use crate::protocol::{DeviceId, Wake, limits};
use crate::push;
use crate::sys::clock;
use crossbeam_channel::Receiver;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

/// Each push gets a thread, so that a service that hangs delays no other.
pub fn run(daemon: &Arc<Daemon>, wanted: &Receiver<(Vec<DeviceId>, Wake)>) {
    for (devices, wake) in wanted {
        let mut by_gateway = BTreeMap::<_, Vec<_>>::new();
        for id in devices {
            by_gateway.entry(split_relayed(&id).map(|(gateway, _)| gateway)).or_default().push(id);
        }
        for (gateway, devices) in by_gateway {
            let targets = devices.clone();
            if let Err(error) = daemon.spawn("push", move |daemon| wake_up(daemon, gateway, &targets, wake)) {
                log::error!("{error}");
                let results: Vec<_> = devices.into_iter().map(|id| (id, unavailable(0))).collect();
                daemon.hub.with(|state, now| state.inbox.push_done(&results, wake, Duration::ZERO, now));
            }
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

fn wake_up(daemon: &Daemon, gateway: Option<DeviceId>, devices: &[DeviceId], wake: Wake) {
    let began = clock::now();
    let done = |results: &[(DeviceId, PushResult)]| {
        daemon.hub.with(|state, now| state.inbox.push_done(results, wake, now.clock - began, now));
    };
    let Some(gateway) = gateway else { return deliver(daemon, devices, wake, &machine_name(), done) };
    let theirs = devices.iter().filter_map(split_relayed).map(|(_, device)| device).collect();
    let results =
        links::push_through(daemon, &gateway, theirs, wake).into_iter().map(|result| match result {
            // Another machine's figure could overflow the clock.
            PushResult::Unavailable { retry_after } => {
                PushResult::Unavailable { retry_after: retry_after.min(limits::PUSH_LIFETIME) }
            }
            other => other,
        });
    done(&Vec::from_iter(devices.iter().cloned().zip(results.chain(std::iter::repeat(unavailable(0))))));
}

/// Wakes this machine's own devices with news of `machine`. `done` hears before the results are stored.
pub(super) fn deliver(
    daemon: &Daemon,
    devices: &[DeviceId],
    wake: Wake,
    machine: &str,
    done: impl FnOnce(&[(DeviceId, PushResult)]),
) {
    let paired = daemon.sync_devices();
    let (mut deliveries, mut results) = (Vec::new(), Vec::new());
    for id in devices {
        match paired.push.find(id).map(|found| (found, found.last.as_ref().and_then(pause_left))) {
            Some((registration, None)) => {
                deliveries.push((registration, registration.message(wake, machine)))
            }
            Some((_, Some(left))) => results.push((id.clone(), unavailable(left))),
            None => results.push((id.clone(), PushResult::Refused)),
        }
    }
    let attempts = push::send(&deliveries);
    results
        .extend(deliveries.iter().zip(&attempts).map(|((to, _), attempt)| (to.id.clone(), result(attempt))));
    done(&results);
    pushes::record(daemon, &deliveries, &attempts);
}
