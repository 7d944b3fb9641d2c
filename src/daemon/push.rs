//! Sends the pushes that the inbox asks for, on threads of their own, and serves the push routes.

use super::http::Response;
use super::routes::Call;
use super::{Daemon, lock};
use crate::pairing::random_text;
use crate::protocol::api::Refusal;
use crate::protocol::push::{Attempt, Receipt, Sent, Subscribe, Subscribed, Subscription, Tested};
use crate::protocol::{DeviceId, Wake};
use crate::push::registry::{Registration, Registry};
use crate::push::{self, Fcm, Message, Target, WebPush};
use crate::sys::{Error, clock};
use crossbeam_channel::Receiver;
use std::sync::{Arc, Mutex};

/// The receipts of the latest tests, and whether each has come.
#[derive(Default)]
pub struct Receipts(Mutex<Vec<(String, bool)>>);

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
    let paired = daemon.paired();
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
    record(daemon, &deliveries, &attempts);
}

fn record(daemon: &Daemon, deliveries: &[(&Registration, Message)], attempts: &[Attempt]) {
    for ((registration, _), attempt) in deliveries.iter().zip(attempts) {
        let level = if attempt.result == Sent::Accepted { log::Level::Debug } else { log::Level::Warn };
        log::log!(level, "push to {}: {}: {}", registration.id, attempt.result.word(), attempt.detail);
    }
    if let Err(refusal) = change(daemon, |registry| registry.record(deliveries, attempts)) {
        log::error!("{}", refusal.message);
    }
}

fn change<T>(daemon: &Daemon, change: impl FnMut(&mut Registry) -> T) -> Result<T, Refusal> {
    Registry::change(&daemon.paths, change).map_err(Refusal::fault).inspect(|_| daemon.reload(true))
}

pub fn test(call: &Call) -> Result<Response, Refusal> {
    let mut deliveries = Vec::new();
    for registration in &call.paired.push.registrations {
        let gives_receipts = registration.target.transport().gives_receipts();
        let receipt = if gives_receipts { Some(random_text(24).map_err(Refusal::fault)?) } else { None };
        deliveries.push((registration, Message { wake: Wake::NeedsYou, receipt }));
    }
    let mut receipts = lock(&call.daemon.receipts.0);
    receipts
        .splice(..0, deliveries.iter().filter_map(|(_, message)| Some((message.receipt.clone()?, false))));
    receipts.truncate(1024);
    drop(receipts);
    let attempts = push::send(&deliveries);
    record(call.daemon, &deliveries, &attempts);
    let tested = |((registration, message), attempt): ((&Registration, Message), _)| Tested {
        id: registration.id.clone(),
        attempt,
        receipt: message.receipt,
    };
    Ok(Response::json(&deliveries.into_iter().zip(attempts).map(tested).collect::<Vec<_>>()))
}

/// The app cannot tell which machine pushed, so it tells them all: another's receipt is no error.
pub fn receipt(call: &Call) -> Result<Response, Refusal> {
    let Receipt { id } = call.json()?;
    lock(&call.daemon.receipts.0).iter_mut().for_each(|(awaited, has_come)| *has_come |= *awaited == id);
    Ok(Response::done())
}

pub fn receipts(call: &Call) -> Result<Response, Refusal> {
    let receipts = lock(&call.daemon.receipts.0);
    Ok(Response::json(
        &receipts.iter().filter(|(_, has_come)| *has_come).map(|(id, _)| id).collect::<Vec<_>>(),
    ))
}

pub fn subscribe(call: &Call) -> Result<Response, Refusal> {
    let (id, Subscribe { subscription, turns }) = (&call.device()?.id, call.json()?);
    let target = match (subscription, &call.paired.push.firebase) {
        (Subscription::Web(web), _) => WebPush::new(web, &call.daemon.config.push_hosts).map(Target::Web),
        (Subscription::Fcm { token }, Some(project)) => Fcm::new(project.clone(), &token).map(Target::Fcm),
        (Subscription::Fcm { .. }, None) => Err(Error::fixed(
            "this machine has no Firebase project",
            "its owner can set one with reins push add fcm",
        )),
    };
    let target = target.map_err(Refusal::invalid)?;
    if call.paired.push.dead.iter().any(|dead| dead.id == *id && dead.target.is_same_place(&target)) {
        return Err(Refusal::gone("the push service has ended this subscription; make a new one"));
    }
    change(call.daemon, |registry| {
        registry.put(Registration { id: id.clone(), name: None, turns, target: target.clone(), last: None })
    })?;
    Ok(Response::done())
}

pub fn unsubscribe(call: &Call) -> Result<Response, Refusal> {
    Registry::forget(&call.daemon.paths, std::slice::from_ref(&call.device()?.id)).map_err(Refusal::fault)?;
    call.daemon.reload(true);
    Ok(Response::done())
}

pub fn subscribed(call: &Call) -> Result<Response, Refusal> {
    let registration = call.paired.push.find(&call.device()?.id);
    let (turns, last) =
        registration.map_or((true, None), |registration| (registration.turns, registration.last.clone()));
    Ok(Response::json(&Subscribed { registered: registration.is_some(), turns, last }))
}
