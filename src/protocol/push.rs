//! Wake-up registrations and what becomes of a push.
//!
//! | Route | Bearer | Body | Response |
//! |---|---|---|---|
//! | `POST /v1/push` | device | [`Subscribe`] | `{}`, or `gone` if that subscription is dead: make another |
//! | `DELETE /v1/push` | device | | `{}` |
//! | `GET /v1/push` | device | | [`Subscribed`] |
//! | `POST /v1/receipt` | device, even locked | [`Receipt`] | `{}` |
//! | `POST /v1/push/test` | owner | | [`Tested`] for each registration |
//! | `GET /v1/receipts` | owner | | the [`Receipt::id`]s that have come |

use super::{DeviceId, Wake};
use serde::{Deserialize, Serialize};

impl Wake {
    /// All that a push says of an agent.
    pub fn title(self) -> &'static str {
        match self {
            Self::NeedsYou => "An agent needs you",
            Self::Stuck => "An agent got stuck",
            Self::Finished => "An agent finished",
        }
    }
}

/// Registers the calling device, in place of any registration that it had.
#[derive(Serialize, Deserialize)]
pub struct Subscribe {
    #[serde(flatten)]
    pub subscription: Subscription,
    /// Whether to push finished and failed turns too.
    pub turns: bool,
}

/// How a device is woken.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Subscription {
    Web(WebSubscription),
    /// A native client's registration token, for the Firebase project that the owner has set.
    Fcm {
        token: String,
    },
}

/// A browser's `PushSubscription`. Binary fields are unpadded base64url.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct WebSubscription {
    pub endpoint: String,
    pub p256dh: String,
    pub auth: String,
    /// The P-256 private key that it was made for, as PKCS #8. The app gives all its machines the same.
    pub vapid: String,
    /// The address that a tap opens.
    pub navigate: String,
}

/// The calling device's registration.
#[derive(Debug, Serialize, Deserialize)]
pub struct Subscribed {
    pub registered: bool,
    pub turns: bool,
    pub last: Option<Attempt>,
}

/// Says that a test push has arrived.
#[derive(Debug, Serialize, Deserialize)]
pub struct Receipt {
    /// The push's `receipt`.
    pub id: String,
}

/// What a push service said.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sent {
    /// Taken for delivery, which is not yet delivery.
    Accepted,
    /// The subscription is dead, and has been dropped.
    Expired,
    Throttled,
    Refused,
    TimedOut,
}

impl Sent {
    pub fn word(self) -> &'static str {
        match self {
            Self::Accepted => "accepted",
            Self::Expired => "expired",
            Self::Throttled => "throttled",
            Self::Refused => "refused",
            Self::TimedOut => "timed out",
        }
    }
}

/// One send.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// Unix time in milliseconds.
    pub at: u64,
    pub result: Sent,
    /// The service's reason, without any secret.
    pub detail: String,
    /// The service asked for no more before this Unix time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_at: Option<u64>,
    /// Whether the same push may work later.
    #[serde(skip)]
    pub is_temporary: bool,
}

/// One send of `reins push test`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Tested {
    pub id: DeviceId,
    #[serde(flatten)]
    pub attempt: Attempt,
    /// The receipt to wait for, if this kind of registration can give one.
    pub receipt: Option<String>,
}
