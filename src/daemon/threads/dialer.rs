//! Keeps up the links that this end dials.
//!
//! A link that has stalled is dialled again at once, and replaced only if it is still silent by then. A
//! dial that hangs does not delay the next, so the link is back soon after the network is.

use super::links::AttachedLink;
use crate::daemon::state::Daemon;
use crate::pairing::devices::{Device, DeviceKind};
use crate::pairing::link::SshRoute;
use crate::pairing::peers::Dial;
use crate::protocol::link::LinkHello;
use crate::protocol::{DeviceId, limits};
use crate::ssh::{LinkError, Pipe};
use crate::sys::{Error, clock, lock};
use crossbeam_channel::unbounded;
use std::collections::HashSet;
use std::sync::{Arc, Mutex};

/// Starts a thread for each machine to dial, as they are added.
pub fn run(daemon: &Arc<Daemon>) {
    let mut started = HashSet::new();
    for () in &daemon.links.changes {
        for device in &daemon.paired().hosts.devices {
            if let Some(dial) = device.dial.clone().filter(|_| !started.contains(&device.id)) {
                let device = device.clone();
                let id = device.id.clone();
                match daemon.spawn("dialer", move |daemon| keep_linked(daemon, &device, &dial)) {
                    Ok(()) => drop(started.insert(id)),
                    Err(error) => log::error!("{error}"),
                }
            }
        }
        started.retain(|id: &DeviceId| daemon.paired().hosts.device(id).is_some());
    }
}

fn keep_linked(daemon: &Arc<Daemon>, device: &Device, dial: &Dial) {
    let [shortest, longest] = limits::RECONNECT_PAUSE;
    // Each try through a jump host is a login there.
    let spacing = if dial.address.via.is_some() { longest } else { limits::DIAL_SPACING };
    let ((finish, outcomes), route) = (unbounded(), Arc::new(Mutex::new(dial.route.clone())));
    let (mut last_up, mut due) = (clock::now(), clock::now());
    while daemon.paired().hosts.device(&device.id).is_some() {
        let now = clock::now();
        let wait = match daemon.links.live(&device.id) {
            Some(mux) => {
                (last_up, due) = (now, now);
                mux.until_stalled()
            }
            None if now < due => due - now,
            None => {
                let (device, dial, route, finish) =
                    (device.clone(), dial.clone(), route.clone(), finish.clone());
                let started = daemon
                    .spawn("link", move |daemon| drop(finish.send(link(daemon, device, &dial, &route))));
                let _ = started.inspect_err(|error| log::error!("{error}"));
                due = now + spacing;
                spacing
            }
        };
        let Ok(outcome) = outcomes.recv_timeout(wait.min(longest)) else { continue };
        // The pause grows with the outage. A try that reaches sshd leaves lines in its log.
        let (now, pause) = (clock::now(), ((clock::now() - last_up) / 4).clamp(shortest, longest));
        due = match &outcome {
            Ok(was_up) if *was_up => now + shortest,
            Err(LinkError::Unreachable(_)) => due.min(now + pause),
            Err(LinkError::Fatal(_)) => now + limits::REFUSED_PAUSE,
            _ => now + pause,
        };
        if let Err(error) = outcome.map_err(Error::from)
            && daemon.links.note_problem(&device.id, error.to_string())
        {
            log::warn!("no link to {:?}: {error}", device.actor().name);
        }
    }
}

/// Dials, and serves the link until it ends. Returns whether it lasted for more than a moment.
fn link(
    daemon: &Arc<Daemon>,
    device: Device,
    dial: &Dial,
    route: &Mutex<SshRoute>,
) -> Result<bool, LinkError> {
    let refused = format!("it has revoked this machine. Join again, or run reins revoke {}", device.id);
    let known = lock(route).clone();
    let mut pipe =
        Pipe::dial(&dial.address, Some(&known), &dial.key, &refused).map_err(|error| match error {
            // Only a refused key gets an address banned. Another host key is gone once the laptop is home.
            LinkError::Fatal(error) if !error.cause.ends_with(&refused) => LinkError::Transient(error),
            other => other,
        })?;
    // One try greets at a time, so that both ends agree on which link is the newest.
    let mut route = lock(route);
    if daemon.links.live(&device.id).is_some() {
        return Ok(false);
    }
    let is_gateway = device.kind == DeviceKind::Machine;
    pipe.greet(&LinkHello { machine: daemon.machine(), is_gateway, claim: None })?;
    let attached = AttachedLink::new(daemon, device, pipe.wire.clone())?;
    route.clone_from(&pipe.route);
    drop(route);
    let began = clock::now();
    attached.serve(daemon);
    Ok(clock::now() > began + limits::LINK_HEARTBEAT)
}
