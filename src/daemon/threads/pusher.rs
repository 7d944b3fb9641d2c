//! Sends the pushes that the inbox asks for.

use crate::daemon::state::{Daemon, pushes};
use crate::protocol::push::Sent;
use crate::protocol::{DeviceId, Wake};
use crate::push::registry::Registration;
use crate::push::{self, Message};
use crate::sys::clock;
use crossbeam_channel::Receiver;
use std::sync::Arc;

/// Each push gets a thread, so that a service that hangs delays no other.
pub fn run(daemon: &Arc<Daemon>, wanted: &Receiver<(Vec<DeviceId>, Wake)>) {
    for (devices, wake) in wanted {
        let targets = devices.clone();
        if let Err(error) = daemon.spawn("push", move |daemon| wake_up(daemon, &targets, wake)) {
            log::error!("{error}");
            daemon.hub.with(|state, now| state.inbox.push_failed(&devices, wake, now));
        }
    }
}

fn wake_up(daemon: &Daemon, devices: &[DeviceId], wake: Wake) {
    let paired = daemon.sync_devices();
    let may_send = |registration: &&Registration| {
        // A range, so that a clock which is set back does not prolong the pause.
        let pause = registration.last.as_ref().and_then(|last| Some(last.at..last.retry_at?));
        !pause.is_some_and(|pause| pause.contains(&clock::unix_ms()))
    };
    let registrations = devices.iter().filter_map(|id| paired.push.find(id)).filter(may_send);
    let deliveries: Vec<_> =
        registrations.map(|registration| (registration, Message { wake, receipt: None })).collect();
    let attempts = push::send(&deliveries);
    if attempts.iter().all(|attempt| attempt.result != Sent::Accepted) {
        daemon.hub.with(|state, now| state.inbox.push_failed(devices, wake, now));
    }
    pushes::record(daemon, &deliveries, &attempts);
}
