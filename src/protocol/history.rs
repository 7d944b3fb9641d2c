//! The audit log's entries, on disk and on the wire.

use super::api::Actor;
use super::{Outcome, SessionId};
use serde::{Deserialize, Serialize};

/// One line of history. A later entry with the same `id` and a higher `revision` replaces it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    /// For a request, its id.
    pub id: String,
    pub revision: u32,
    /// Unix time in milliseconds.
    pub at: u64,
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionId>,
    pub agent: String,
    pub project: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// What was asked, the last message, or the cause. A long one ends by counting what was cut.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// False while the desk may have been first: the verdict then reads "sent".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmed: Option<bool>,
    /// The device that acted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<Actor>,
    /// A deny's message, the answers to questions, or why a call was blocked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl Entry {
    /// What happened, in a word or two.
    pub fn result(&self) -> &'static str {
        match (self.kind, self.outcome, self.confirmed == Some(false)) {
            // Only the answers to questions come with an allow.
            (_, Some(Outcome::Allowed), true) if self.message.is_some() => "answer sent",
            (_, Some(Outcome::Allowed), _) if self.message.is_some() => "answered",
            (_, Some(Outcome::Allowed), true) => "allow sent",
            (_, Some(Outcome::Denied), true) => "deny sent",
            (_, Some(Outcome::Allowed), _) => "allowed",
            (_, Some(Outcome::Denied), _) => "denied",
            (_, Some(Outcome::Desk), _) => "desk",
            (_, Some(Outcome::Expired), _) => "expired",
            (_, Some(Outcome::Withdrawn), _) => "withdrawn",
            (Kind::Finished, ..) => "finished",
            (Kind::Failed, ..) => "failed",
            (Kind::Blocked, ..) => "blocked",
            (Kind::Sent, ..) => "sent",
            (Kind::Stopped, ..) => "stopped",
            (Kind::Paired, ..) => "paired",
            (Kind::Revoked, ..) => "revoked",
            (Kind::Terminal, ..) => "terminal",
            (Kind::Started, ..) => "started",
            (Kind::Request | Kind::Other, ..) => "other",
        }
    }
}

/// What an [`Entry`] records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Request,
    Finished,
    Failed,
    Blocked,
    /// A device sent a message.
    Sent,
    /// A device stopped a turn.
    Stopped,
    Paired,
    Revoked,
    /// A device opened a shell or a pane.
    Terminal,
    /// A device started an agent.
    Started,
    /// Written by a later version.
    #[default]
    #[serde(other)]
    Other,
}
