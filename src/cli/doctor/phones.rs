//! Whether a request would reach a person.

use super::Check;
use crate::cli::push::{self, RegistrationRow};
use crate::pairing::devices::{Device, Hosts};
use crate::protocol::api::Status;
use crate::protocol::push::Sent;
use crate::sys::paths::Paths;

pub fn check(paths: &Paths, hosts: &Hosts, status: Option<&Status>) -> Vec<Check> {
    let registrations = match push::list(paths) {
        Ok(registrations) => registrations,
        Err(error) => return vec![Check::failed("push", &error)],
    };
    // A topic that the owner added may be subscribed to on any phone.
    let wakes = |device: &Device| {
        registrations.iter().any(|one| one.active && (one.id == device.id || hosts.device(&one.id).is_none()))
    };
    let phone = |device: &Device| {
        let link = match status.and_then(|status| status.presence_of(&device.id)) {
            Some(true) => "attached",
            Some(false) => "connected, but not in front of you",
            None => "not connected",
        };
        let detail = format!("{} is {link}", device.actor().name);
        if wakes(device) {
            return Check::ok("phone", detail);
        }
        Check::warning(
            "phone",
            format!("{detail}, and cannot be woken"),
            "turn on alerts in the app, or run reins push add ntfy URL",
        )
    };
    let mut checks: Vec<_> = hosts
        .devices
        .iter()
        .filter(|device| device.is_paired() && !device.kind.is_peer())
        .map(phone)
        .collect();
    if !hosts.has_answerer() {
        checks.push(Check::warning(
            "phone",
            "no device is paired, so only the desk can answer",
            "reins pair",
        ));
    }
    checks.extend(registrations.iter().map(registration));
    checks
}

fn registration(RegistrationRow { name, last, .. }: &RegistrationRow) -> Check {
    let Some(last) = last else {
        return Check::ok("push", format!("{name} has not been tried; reins push test does"));
    };
    let detail = format!("the last push to {name}: {} ({})", last.result.word(), last.detail);
    match last.result {
        Sent::Accepted => Check::ok("push", detail),
        Sent::Expired => Check::broken("push", detail, "open the app on that device, which subscribes again"),
        Sent::Refused => Check::broken("push", detail, "correct the cause, then run reins push test"),
        Sent::Throttled | Sent::TimedOut => Check::warning("push", detail, "try again with reins push test"),
    }
}
