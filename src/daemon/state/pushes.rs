//! Changes to the stored push registrations.

use super::Daemon;
use crate::protocol::api::Refusal;
use crate::protocol::push::{Attempt, Sent};
use crate::push::PushMessage;
use crate::push::registry::{Registration, Registry};

/// Logs and stores what the push services said.
pub fn record(daemon: &Daemon, deliveries: &[(&Registration, PushMessage)], attempts: &[Attempt]) {
    for ((registration, _), attempt) in deliveries.iter().zip(attempts) {
        let level = if attempt.result == Sent::Accepted { log::Level::Debug } else { log::Level::Warn };
        log::log!(level, "push to {}: {}: {}", registration.id, attempt.result.word(), attempt.detail);
    }
    if let Err(refusal) = change(daemon, |registry| registry.record(deliveries, attempts)) {
        log::error!("{}", refusal.message);
    }
}

pub fn change<T>(daemon: &Daemon, change: impl FnMut(&mut Registry) -> T) -> Result<T, Refusal> {
    Registry::change(&daemon.paths, change).map_err(Refusal::fault).inspect(|_| daemon.reload_devices())
}
