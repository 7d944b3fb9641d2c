//! Serves the link to a gateway or a joined machine, whichever end dialled.
//!
//! Trust goes one way. A gateway opens connections here for its devices. A joined machine opens none: it
//! can have its gateway's phones woken, and it can leave.

use super::pusher;
use crate::card;
use crate::daemon::api;
use crate::daemon::http::access::Peer;
use crate::daemon::state::links::relayed_id;
use crate::daemon::state::{Caller, Daemon, machine_name, unpaired};
use crate::pairing::channel::Channel;
use crate::pairing::devices::{Device, DeviceKind};
use crate::pairing::peers::Introduction;
use crate::protocol::api::{Actor, Machine, Refusal};
use crate::protocol::link::{LinkHello, LinkMessage, OWNER, PushResult};
use crate::protocol::{DeviceId, Wake, limits};
use crate::ssh::{Incoming, Mux, MuxDriver, pipe};
use crate::sys::wire::Wire;
use crate::sys::{Result, clock};
use std::io::BufReader;
use std::sync::Arc;
use std::time::Duration;

/// A link that is listed, and has yet to be served.
pub struct AttachedLink {
    device: Device,
    mux: Arc<Mux>,
    driver: MuxDriver,
}

/// Takes a call from the forced command, for the device whose key sshd accepted.
pub fn accept(daemon: &Arc<Daemon>, mut channel: Channel, id: &DeviceId, is_claim: bool) -> Result<()> {
    // A login with the link's own key stays open after another has claimed it.
    let find = || {
        let paired = daemon.sync_devices();
        paired.check()?;
        let device = paired.hosts.device(id).filter(|it| it.kind.is_peer() && it.is_paired() != is_claim);
        device.filter(|device| device.dial.is_none()).cloned().ok_or_else(unpaired)
    };
    let has_pass = channel.take_pass(&daemon.paths);
    let admitted =
        if has_pass { find().map(drop) } else { Err(Refusal::forbidden(super::hooks::NEEDS_PASS)) };
    channel.send(&admitted)?;
    if admitted.is_err() {
        return Ok(());
    }
    let mut wire = channel.into_wire().into_inner();
    let hello: LinkHello = pipe::receive(&mut wire)?;
    let greeted = find().and_then(|device| greet(daemon, &device, &hello).map(|()| device));
    pipe::send(&mut wire, &greeted.as_ref().map(|_| daemon.machine()))?;
    if let Some(device) = greeted.ok().filter(|_| !is_claim) {
        AttachedLink::new(daemon, device, wire)?.serve(daemon);
    }
    Ok(())
}

fn greet(daemon: &Daemon, device: &Device, hello: &LinkHello) -> Result<(), Refusal> {
    match (device.kind, hello.is_gateway) {
        (DeviceKind::Machine, false) | (DeviceKind::Gateway, true) => {}
        (_, true) => return Err(Refusal::forbidden("that link is a gateway's; use it without --reverse")),
        _ => return Err(Refusal::forbidden("that link is for a gateway to use; add --reverse")),
    }
    if device.is_paired() {
        return Ok(());
    }
    let claim = hello.claim.as_ref().ok_or_else(unpaired)?;
    let (Machine { id, name, .. }, store) = (&hello.machine, &daemon.paired().store);
    let other = Introduction { id, name: &card::line(name, limits::DEVICE_NAME_CHARS) };
    daemon.change_devices(|hosts| {
        hosts.claim_as_peer(&store.token, &device.id, claim, &other, &machine_name(), clock::unix_ms())
    })??;
    store.sync_keys(None).map(drop).or_else(|error| {
        daemon.change_devices(|hosts| hosts.remove(&device.id))?;
        Err(Refusal::fault(error))
    })
}

impl AttachedLink {
    pub fn new(daemon: &Daemon, device: Device, wire: Wire) -> Result<Self> {
        let (mux, driver) = Mux::start(wire)?;
        daemon.attach_link(&device, &mux);
        Ok(Self { device, mux, driver })
    }

    /// Returns when the link has ended.
    pub fn serve(self, daemon: &Arc<Daemon>) {
        let Self { device, mux, driver } = self;
        let name = device.actor().name;
        log::info!("linked to {name:?}");
        let mut has_parted = false;
        driver.run(device.kind == DeviceKind::Gateway, |incoming| match incoming {
            Incoming::Stream(label, wire) => serve_stream(daemon, &device, label, wire),
            Incoming::Message(json) => match (device.kind, serde_json::from_slice(json)) {
                (DeviceKind::Gateway, Ok(LinkMessage::Devices { devices })) => {
                    daemon.set_gateway_devices(&device.id, devices);
                }
                (DeviceKind::Gateway, Ok(LinkMessage::Pushed { number, results })) => {
                    daemon.links.finish_push(&device.id, number, results);
                }
                (DeviceKind::Machine, Ok(LinkMessage::Push { number, devices, wake })) => {
                    push(daemon, &device, &mux, number, devices, wake);
                }
                (_, Ok(LinkMessage::Parted)) => {
                    has_parted = true;
                    mux.close();
                }
                _ => {}
            },
        });
        daemon.detach_link(&device.id, &mux);
        log::info!("the link to {name:?} has ended");
        if has_parted {
            let removed = daemon.paired().store.remove(&[device.id]);
            let _ = removed.inspect_err(|error| log::error!("{error}"));
            daemon.reload_devices();
        }
    }
}

/// Serves a connection that a gateway has opened for the device in `label`.
fn serve_stream(daemon: &Arc<Daemon>, gateway: &Device, label: &[u8], wire: Wire) {
    let Ok(Actor { id, name }) = serde_json::from_slice(label) else { return };
    let name = if id.is_some() { name } else { format!("{name} on {}", gateway.actor().name) };
    let id = relayed_id(&gateway.id, &id.unwrap_or(OWNER.into()));
    let actor = Actor { id: Some(id), name: card::line(&name, limits::DEVICE_NAME_CHARS) };
    let peer = Peer::Proven(Caller::Relayed(actor));
    let started =
        daemon.spawn("gateway", move |daemon| drop(api::serve(daemon, BufReader::new(wire), &peer)));
    let _ = started.inspect_err(|error| log::error!("{error}"));
}

/// Wakes this machine's phones for a joined one, under the name that it has here.
fn push(
    daemon: &Arc<Daemon>,
    machine: &Device,
    mux: &Arc<Mux>,
    number: u64,
    devices: Vec<DeviceId>,
    wake: Wake,
) {
    let is_admitted = daemon.links.admit_push(&machine.id);
    let (name, link) = (machine.actor().name, mux.clone());
    let send = move |daemon: &Arc<Daemon>| {
        let mut unique = devices.clone();
        unique.sort();
        unique.dedup();
        pusher::deliver(daemon, &unique, wake, &name, |results| {
            let result = |id| results.iter().find(|(other, _)| other == id).map(|(_, result)| *result);
            let results = devices.iter().map(|id| result(id).unwrap_or(PushResult::Refused)).collect();
            link.send(&LinkMessage::Pushed { number, results });
        });
    };
    if !is_admitted || daemon.spawn("push", send).is_err() {
        mux.send(&LinkMessage::Pushed { number, results: Vec::new() });
    }
}

/// Has a gateway wake these devices of its own. There is no result for one that it did not get to.
pub fn push_through(
    daemon: &Daemon,
    gateway: &DeviceId,
    devices: Vec<DeviceId>,
    wake: Wake,
) -> Vec<PushResult> {
    let Some(mux) = daemon.links.live(gateway) else { return Vec::new() };
    let Some((number, results)) = daemon.links.await_push(gateway) else { return Vec::new() };
    mux.send(&LinkMessage::Push { number, devices, wake });
    let deadline = clock::now() + limits::PUSH_TIMEOUT + limits::LINK_STALL;
    while !mux.is_stalled() && clock::now() < deadline {
        if let Ok(results) = results.recv_timeout(Duration::from_millis(100)) {
            return results;
        }
    }
    daemon.links.finish_push(gateway, number, Vec::new());
    Vec::new()
}
