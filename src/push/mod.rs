//! Wake-up pushes. A sender is given a [`PushMessage`] and nothing else, so it cannot leak a command or
//! a project.

mod fcm;
mod jwt;
mod ntfy;
mod post;
pub mod registry;
mod web;

pub use fcm::{Fcm, Project};
pub use ntfy::Ntfy;
pub use post::agent;
pub use web::WebPush;

use crate::protocol::push::{Attempt, Sent};
use crate::protocol::{Wake, limits};
use crate::sys::{Result, clock};
use post::HttpPoster;
use registry::Registration;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;
use std::thread;

/// All that a push carries.
pub struct PushMessage {
    pub wake: Wake,
    /// Set in a test, for the device to send back.
    pub receipt: Option<String>,
    /// Set only where the service cannot read it, or the user has asked for it.
    machine: Option<String>,
}

impl PushMessage {
    /// The sentence, with the machine if it may be named.
    fn text(&self) -> String {
        let title = self.wake.title();
        self.machine.as_ref().map_or(title.into(), |machine| format!("{title} on {machine}"))
    }
}

/// One way to wake a device.
pub trait PushTransport {
    fn name(&self) -> &'static str;

    /// Whose servers carry it, for a person. It holds no secret.
    fn through(&self) -> String;

    /// Whether the device can say that a push has arrived.
    fn gives_receipts(&self) -> bool {
        true
    }

    /// Whether only the device can read a push.
    fn is_encrypted(&self) -> bool {
        false
    }

    /// Sends once. An error counts as a refusal.
    fn send(&self, poster: &HttpPoster, message: &PushMessage) -> Result<Attempt>;
}

/// A transport, as it is stored.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Target {
    Web(WebPush),
    Ntfy(Ntfy),
    Fcm(Fcm),
}

impl Target {
    /// Whether both lead to one phone or topic, whatever their credentials.
    pub fn is_same_place(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Web(one), Self::Web(other)) => one.0.endpoint == other.0.endpoint,
            (Self::Ntfy(one), Self::Ntfy(other)) => one.url == other.url,
            (Self::Fcm(one), Self::Fcm(other)) => one.token == other.token,
            _ => false,
        }
    }

    pub fn transport(&self) -> &dyn PushTransport {
        match self {
            Self::Web(web) => web,
            Self::Ntfy(ntfy) => ntfy,
            Self::Fcm(fcm) => fcm,
        }
    }
}

/// Sends each message, all at once, within [`limits::PUSH_TIMEOUT`].
pub fn send(deliveries: &[(&Registration, PushMessage)]) -> Vec<Attempt> {
    static AGENT: LazyLock<ureq::Agent> = LazyLock::new(post::agent);
    let poster = HttpPoster { agent: &AGENT, deadline: clock::now() + limits::PUSH_TIMEOUT };
    let one = |(registration, message): &(&Registration, PushMessage)| {
        registration
            .target
            .transport()
            .send(&poster, message)
            .unwrap_or_else(|error| post::attempt(Sent::Refused, &error.to_string()))
    };
    thread::scope(|scope| {
        let sending: Vec<_> = deliveries
            .iter()
            .map(|delivery| thread::Builder::new().spawn_scoped(scope, || one(delivery)))
            .collect();
        let finished = sending.into_iter().map(|thread| thread.ok()?.join().ok());
        finished
            .map(|attempt| {
                attempt.unwrap_or_else(|| post::attempt(Sent::Refused, "the sending thread failed"))
            })
            .collect()
    })
}
