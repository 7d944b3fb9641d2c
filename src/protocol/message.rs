//! Messages from a device to an agent. The daemon owns each until the agent's own record shows it.
//!
//! | Route | Body | Response |
//! |---|---|---|
//! | `POST /v1/send` | [`NewMessage`] | `{}` |
//! | `DELETE /v1/message` | [`Dismiss`] | `{}` |
//!
//! Every change to a [`Message`] goes to every event stream.

use super::api::Actor;
use super::{MessageId, SessionId};
use serde::{Deserialize, Serialize};

/// Asks for a message to be sent.
#[derive(Debug, Serialize, Deserialize)]
pub struct NewMessage {
    /// Made by the client. A repeat with the same id sends nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<MessageId>,
    pub session: SessionId,
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<super::attachment::AttachmentId>,
    /// Asks for a refusal if the text would be altered on its way.
    #[serde(default)]
    pub exact: bool,
}

/// Takes back a message that is waiting, or puts away one that is returned or unsure.
#[derive(Debug, Serialize, Deserialize)]
pub struct Dismiss {
    pub id: MessageId,
}

/// A message, and what has become of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct Message {
    pub id: MessageId,
    pub session: SessionId,
    /// As in its session, which may have ended.
    pub agent: String,
    pub project: String,
    /// As it was typed, not escaped. Empty once it is delivered or dismissed.
    pub text: String,
    pub state: MessageState,
    /// Why it is waiting, unsure or returned.
    pub reason: Option<String>,
    /// Unix time in milliseconds.
    pub at: u64,
    pub by: Actor,
}

/// Where a [`Message`] is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum MessageState {
    /// The daemon holds it until an agent that is starting can take it.
    Waiting,
    /// It is being handed to the agent.
    #[default]
    Sending,
    /// The agent took it, and its record has yet to show it.
    Sent,
    /// The agent's record shows it. Only `?again` puts it in a snapshot.
    Delivered,
    /// The agent does not have it, and will not read it.
    Returned,
    /// Its last event. Only `?again` puts it in a snapshot.
    Dismissed,
    /// The agent may or may not read it. A later version's state reads as this too.
    #[serde(other)]
    Unsure,
}

impl MessageState {
    /// Whether clients have nothing more to show of it.
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Delivered | Self::Dismissed)
    }
}
