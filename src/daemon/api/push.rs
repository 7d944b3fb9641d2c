//! The routes of push registrations, tests and receipts.

use crate::daemon::http::{Response, RouteCall};
use crate::daemon::state::{machine_name, pushes};
use crate::pairing::random_text;
use crate::protocol::Wake;
use crate::protocol::api::Refusal;
use crate::protocol::push::{Receipt, Subscribe, Subscribed, Subscription, Tested};
use crate::push::registry::{Registration, Registry};
use crate::push::{self, Fcm, PushMessage, Target, WebPush};
use crate::sys::Error;

pub fn test(call: &RouteCall) -> Result<Response, Refusal> {
    let mut deliveries = Vec::new();
    for registration in &call.paired.push.registrations {
        let gives_receipts = registration.target.transport().gives_receipts();
        let receipt = if gives_receipts { Some(random_text(24).map_err(Refusal::fault)?) } else { None };
        let mut message = registration.message(Wake::NeedsYou, &machine_name());
        message.receipt = receipt;
        deliveries.push((registration, message));
    }
    call.daemon.receipts.expect(deliveries.iter().filter_map(|(_, message)| message.receipt.clone()));
    let attempts = push::send(&deliveries);
    pushes::record(call.daemon, &deliveries, &attempts);
    let tested = |((registration, message), attempt): ((&Registration, PushMessage), _)| Tested {
        id: registration.id.clone(),
        attempt,
        receipt: message.receipt,
    };
    Ok(Response::json(&deliveries.into_iter().zip(attempts).map(tested).collect::<Vec<_>>()))
}

/// The app cannot tell which machine pushed, so it tells them all: another's receipt is no error.
pub fn receipt(call: &RouteCall) -> Result<Response, Refusal> {
    let Receipt { id } = call.json()?;
    call.daemon.receipts.receive(&id);
    Ok(Response::done())
}

pub fn receipts(call: &RouteCall) -> Result<Response, Refusal> {
    Ok(Response::json(&call.daemon.receipts.received()))
}

pub fn subscribe(call: &RouteCall) -> Result<Response, Refusal> {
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
    pushes::change(call.daemon, |registry| {
        registry.put(Registration {
            id: id.clone(),
            name: None,
            turns,
            names_machine: false,
            target: target.clone(),
            last: None,
        })
    })?;
    Ok(Response::done())
}

pub fn unsubscribe(call: &RouteCall) -> Result<Response, Refusal> {
    Registry::forget(&call.daemon.paths, std::slice::from_ref(&call.device()?.id)).map_err(Refusal::fault)?;
    call.daemon.reload_devices();
    Ok(Response::done())
}

pub fn subscribed(call: &RouteCall) -> Result<Response, Refusal> {
    let registration = call.paired.push.find(&call.device()?.id);
    let (turns, last) =
        registration.map_or((true, None), |registration| (registration.turns, registration.last.clone()));
    Ok(Response::json(&Subscribed { registered: registration.is_some(), turns, last }))
}
