//! The core of the HTTP API, which every client uses. `chat`, `lock`, `push` and `terminal` have the rest.
//!
//! | Route | Bearer | Body | Response |
//! |---|---|---|---|
//! | `POST /v1/claim` | pairing token or code | [`Claim`] | [`Claimed`] |
//! | `GET /v1/events[?present]` | device | | [`Event`]s, as `data:` lines |
//! | `GET /v1/events?again` | device | | the same, with the messages that have lately closed |
//! | `GET /v1/events?once` | device | | the same, ending at `ready` |
//! | `POST /v1/reply` | device | [`Reply`] | `{}` |
//! | `POST /v1/handoff` | device | | [`Handoff`] |
//! | `POST /v1/device` | device | [`Rename`] | `{}` |
//! | `DELETE /v1/device` | device | | `{}` |
//! | `DELETE /v1/secret` | device | | [`Forgotten`] |
//! | `GET /v1/status` | owner | | [`Status`] |
//! | `POST /v1/release` | owner | | [`Released`] |
//!
//! Anything but 200 carries a [`Refusal`]. Text from agents is escaped as on a card.

pub use super::refusal::{Code, Refusal};

use super::card::Card;
use super::history::Entry;
use super::link::{JoinedMachine, LinkStatus};
use super::message::Message;
use super::{DeviceId, Outcome, RequestId, SessionId, Silence, Wait};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The `1` of `/v1/`.
pub const VERSION: u32 = 1;

/// One message of the event stream: `hello`, a snapshot, `ready`, then changes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Hello(Hello),
    Request(Request),
    /// A new session, or all of a changed one.
    Session(Session),
    /// A new message to an agent, or all of a changed one.
    Message(Message),
    /// A new entry, or a new revision of one.
    History(Entry),
    /// All the machines that have joined this one. A snapshot has it only if there are any.
    Joined {
        machines: Vec<JoinedMachine>,
    },
    Ready,
    /// A request has this long left now.
    Deadline {
        id: RequestId,
        left_ms: u64,
    },
    Resolved(Resolved),
    /// Wants an [`Ack`].
    Ping,
    /// The last event of a stream that the daemon ends on purpose.
    Closed {
        reason: Code,
    },
    /// Sent by a later version.
    #[serde(other)]
    #[cfg_attr(test, ts(skip))]
    Unknown,
}

/// Who is at each end of a stream.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Hello {
    /// Names this stream in an [`Ack`].
    pub stream: u64,
    pub machine: Machine,
    pub device: Actor,
    /// False under `--allow-chat-send=false`.
    pub steering: bool,
    /// Whether app lock is on for this client.
    pub lock: bool,
}

/// One user's daemon on one host.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Machine {
    /// The same by every route, for as long as pairings last.
    pub id: String,
    pub name: String,
    pub version: String,
}

/// A device, or without an id the owner at the desk.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Actor {
    pub id: Option<DeviceId>,
    pub name: String,
}

/// An open request.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Request {
    pub id: RequestId,
    /// Rises with each request, and starts low again with the daemon.
    pub seq: u64,
    pub session: Option<SessionId>,
    /// The agent's name as people write it.
    pub agent: String,
    pub project: String,
    /// As in [`Session`]. The branch and worktree are those of the folder that this call acts in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub branch: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub worktree: Option<String>,
    pub tool: String,
    #[serde(deserialize_with = "wait_or_holding")]
    pub wait: Wait,
    #[serde(deserialize_with = "silence_or_runs")]
    pub silence: Silence,
    /// If set, silence hands the call to the agent's own rules, and `silence` is the likely result.
    pub gate: bool,
    /// `wait`, `silence` and `gate` as a sentence for a person. 0.1.0 sends none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub if_unanswered: String,
    /// Unix time in milliseconds.
    pub at: u64,
    /// Time left when this was sent.
    pub left_ms: u64,
    pub card: Arc<Card>,
}

/// Reads a later version's kind of wait as the more urgent one.
fn wait_or_holding<'de, D: Deserializer<'de>>(from: D) -> Result<Wait, D::Error> {
    Ok(Wait::deserialize(Value::deserialize(from)?).unwrap_or(Wait::Holding))
}

/// Reads a later version's kind of silence as the one that clients warn of.
fn silence_or_runs<'de, D: Deserializer<'de>>(from: D) -> Result<Silence, D::Error> {
    Ok(Silence::deserialize(Value::deserialize(from)?).unwrap_or(Silence::Runs))
}

/// How a request ended. A later one for the same id confirms or corrects it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Resolved {
    pub id: RequestId,
    pub outcome: Outcome,
    /// False until there is evidence that the verdict counted. It then reads "sent".
    pub confirmed: bool,
    /// Who answered, or left it to the desk.
    pub by: Option<Actor>,
    /// The outcome in words, as in [`Entry::result`].
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub result: String,
}

/// A session of an agent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct Session {
    pub id: SessionId,
    pub parent: Option<SessionId>,
    /// The agent's name as people write it.
    pub agent: String,
    /// The last part of `path`.
    pub project: String,
    pub path: String,
    /// The agent's name for it, or else the start of its first prompt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub title: Option<String>,
    /// The git branch, or `detached at COMMIT`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub branch: Option<String>,
    /// The name of its git worktree, if that is a linked one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub worktree: Option<String>,
    pub state: State,
    #[cfg_attr(test, ts(as = "Option<Turn>", optional))]
    pub turn: Turn,
    /// Whether its last turn finished or failed, and no device has opened or dismissed it since.
    #[cfg_attr(test, ts(as = "Option<bool>", optional))]
    pub unread: bool,
    /// The session that took its place when it was cleared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub successor: Option<SessionId>,
    /// The state in words, as a person reads it. 0.1.0 sends none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub status: String,
    /// Lists put a lower rank first, and among equals the later `since`. 0.1.0 sends none.
    #[cfg_attr(test, ts(as = "Option<u8>", optional))]
    pub rank: u8,
    /// Unix time in milliseconds at which it entered that state.
    pub since: u64,
    /// The tool call under way.
    pub activity: Option<String>,
    /// What it waits for that no card can answer.
    pub waiting: Option<String>,
    /// The agent's last message, or the cause of its failure.
    pub message: Option<String>,
    /// A tool whose latest calls all failed.
    pub failing: Option<Failing>,
    /// The last call that the agent's own safety check stopped, and why.
    pub blocked: Option<String>,
    /// Whether a card or a dialog is open in it, so that it takes no message.
    pub prompting: bool,
    /// Why no message can be sent to it, if none ever can. Its chat tells of what may pass.
    pub no_send: Option<String>,
    /// Set for an agent that a device has started, and that has announced no session yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub run: Option<String>,
}

/// What a session is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum State {
    Running,
    NeedsYou,
    #[default]
    Idle,
    Failed,
    /// No process has it open. Snapshots leave it out.
    Ended,
    /// Sent by a later version.
    #[serde(other)]
    #[cfg_attr(test, ts(skip))]
    Unknown,
}

/// How a session's newest turn stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Turn {
    /// It has had none.
    None,
    Running,
    Finished,
    Stopped,
    Failed,
    /// None is known to be under way, and nothing says how the last one ended.
    #[default]
    #[serde(other)]
    Unknown,
}

/// A run of failures of one tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Failing {
    pub tool: String,
    pub count: u32,
    pub error: String,
}

/// What a client sends back. All kinds share a route, so that acknowledgements keep a browser's
/// preflight fresh and an answer never waits for one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Reply {
    Ack(Ack),
    Answer(Answer),
    /// A person has seen a session's last turn. With its [`Session::since`], a later turn stays unread.
    Read {
        session: SessionId,
        #[serde(default)]
        since: Option<u64>,
    },
}

/// Says that a stream is alive. Due after each `ping`, within a second of a `request`, and when
/// `present` changes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ack {
    pub stream: u64,
    /// The highest [`Request::seq`] received on this stream, or 0.
    pub seen: u64,
    /// Whether the client is in front of a person.
    pub present: bool,
}

/// A person's answer to one request.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Answer {
    pub id: RequestId,
    pub decision: Decision,
    /// For the model, with a deny.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub message: Option<String>,
    /// From each question, as the card has it, to what was chosen or typed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub answers: Option<BTreeMap<String, Chosen>>,
    /// With an allow, where the card has `can_accept_edits`. It is steering.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(test, ts(as = "Option<bool>", optional))]
    pub accept_edits: bool,
}

/// What a person decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allow,
    Deny,
    /// Leave it to the desk. Only where silence prompts.
    Desk,
}

/// Labels or free text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(untagged)]
pub enum Chosen {
    One(String),
    Several(Vec<String>),
}

impl Chosen {
    pub fn texts(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Several(texts) => texts,
        }
    }
}

/// Swaps a pairing token for a secret of the device's own.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    /// Used unless the device has a name already.
    pub name: Option<String>,
    /// The OpenSSH public key that replaces the one in the QR. Required if the QR had one.
    pub key: Option<String>,
}

/// A claimed pairing.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Claimed {
    pub machine: Machine,
    pub device: Actor,
    /// The bearer token from now on.
    pub secret: String,
}

/// Lets another client on the same device, such as its browser, claim a secret too.
#[derive(Serialize, Deserialize)]
pub struct Handoff {
    pub token: String,
    /// A form of the token for typing, such as `7KQ2-M9XD-4HTB`.
    pub code: String,
    pub expires_in_ms: u64,
}

/// What became of a device when one of its secrets ended.
#[derive(Debug, Serialize, Deserialize)]
pub struct Forgotten {
    /// False if another client, or a key line, still has the device.
    pub unpaired: bool,
}

/// A device's new name.
#[derive(Debug, Serialize, Deserialize)]
pub struct Rename {
    pub name: String,
}

/// The daemon's account of itself.
#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub machine: Machine,
    pub pid: u32,
    /// Version and commit.
    pub build: String,
    /// The TCP address.
    pub listen: String,
    pub open_requests: usize,
    pub sessions: Vec<Session>,
    pub clients: Vec<Client>,
    /// How many devices have a push registration.
    pub wakeable: usize,
    #[serde(default)]
    pub settings: Settings,
    #[serde(default)]
    pub links: Vec<LinkStatus>,
}

/// What a daemon runs with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    /// The values of the flags of `reins serve`, by their long names.
    pub flags: std::collections::BTreeMap<String, String>,
    /// Stands for the stored settings as they were when it started.
    pub stored_digest: String,
}

impl Status {
    pub fn link_to(&self, device: &DeviceId) -> Option<&LinkStatus> {
        self.links.iter().find(|link| link.device == *device)
    }

    /// Whether the device is attached, or `None` if it is not even connected.
    pub fn presence_of(&self, device: &DeviceId) -> Option<bool> {
        self.clients
            .iter()
            .filter(|client| client.device.id.as_ref() == Some(device))
            .map(|client| client.attached)
            .max()
    }
}

/// An open event stream.
#[derive(Debug, Serialize, Deserialize)]
pub struct Client {
    pub device: Actor,
    pub attached: bool,
}

/// The holds that were ended.
#[derive(Debug, Serialize, Deserialize)]
pub struct Released {
    pub released: Vec<RequestId>,
}
