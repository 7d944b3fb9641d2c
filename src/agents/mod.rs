//! The coding agents. Each folder turns one agent's payloads into reins's messages and verdicts into
//! that agent's replies. Adding an agent means one new folder and one line in [`ALL`].

mod claude;
mod codex;
mod decision;
mod json_text;
mod lenient;
mod opencode;
mod origin;
mod patch;
mod pi;
pub mod plugin;
pub mod program;
pub mod settings;
pub mod steering;
mod subject;
pub mod surrogates;
pub mod transcript;
pub mod version;
pub mod wiring;

pub use origin::pane;

use crate::protocol::hook::{Event, Opening, Origin, Verdict};
use crate::protocol::{DeskStatus, SessionId};
use crate::sys::paths::Paths;
use crate::sys::{Error, Result};
use serde::Serialize;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::Path;
use wiring::Wiring;

/// Every agent.
pub const ALL: &[&dyn Agent] =
    &[&claude::Claude, &codex::Codex, &opencode::OPENCODE, &opencode::OMO, &pi::Pi];

/// The variables that move agents' folders.
pub const FOLDER_VARIABLES: &[&str] = &["CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR"];

/// The agent with this [`Agent::name`].
pub fn named(name: &str) -> Option<&'static dyn Agent> {
    ALL.iter().copied().find(|agent| agent.name() == name)
}

/// What a model reads when a deny came with no message.
const PLAIN_DENIAL: &str = "The user denied this request.";

fn denial(message: Option<String>) -> String {
    message.unwrap_or_else(|| PLAIN_DENIAL.into())
}

const NO_HOOKS: Error =
    Error::fixed("this agent has a plugin in place of hooks", "install it with reins install-hooks");

/// Even after `--`, agents take one word for a subcommand, `!` for a shell command and `@` for a file.
/// A space in front stops all three.
fn as_message(text: &str) -> String {
    let is_plain = !text.starts_with(['!', '@', '-']) && (text.starts_with('/') || text.contains(' '));
    if is_plain { text.into() } else { format!(" {text}") }
}

/// Tells values apart, where nothing is allowed on the strength of it.
fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// SHA-256, in hex.
fn strong_digest(bytes: &[u8]) -> String {
    crate::sys::sha256([bytes]).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// One run of `reins hook`.
pub struct Hook<'a> {
    pub paths: &'a Paths,
    pub event: &'a str,
    /// Report the call, and never wait.
    pub watch: bool,
    pub payload: &'a [u8],
}

/// Whether an agent will run our entries. Of several, the one that is last here counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    Trusted,
    /// The agent did not say, or lists no entry of ours.
    Unknown,
    /// They have changed since the user trusted them, and do not run.
    Modified,
    /// The user has yet to trust them, or has switched them off.
    Untrusted,
}

/// An adapter for one agent.
pub trait Agent: Sync {
    /// Its name on the command line.
    fn name(&self) -> &'static str;

    /// Its name as people write it.
    fn label(&self) -> &'static str;

    /// What the phone can do for it, in a word or two each.
    fn abilities(&self) -> &'static [&'static str];

    /// Where and how it is made to run reins.
    fn wiring(&self, paths: &Paths) -> Wiring;

    /// The arguments that start it with `text` as its first message.
    fn first_message(&self, text: &str) -> Vec<String> {
        vec!["--".into(), as_message(text)]
    }

    /// How a message and a stop reach a session of its.
    fn ways(&self, is_in_a_pane: bool) -> steering::Ways;

    /// Its transcripts, unless only its plugin can read them. `moved` is what `--transcripts` names.
    fn shelf(&self, _paths: &Paths, _moved: Option<&Path>) -> Option<transcript::Shelf> {
        None
    }

    /// For an agent that runs only hooks which the user has trusted. It may take a few seconds.
    fn trust(&self, _paths: &Paths) -> Option<Trust> {
        None
    }

    /// A person's verdict at the gate, if this hook is the agent's own prompt for the same call.
    fn carried_over(&self, _hook: &Hook) -> Option<Verdict> {
        None
    }

    /// What to tell the daemon, if anything: a report or a request.
    fn read(&self, _hook: &Hook) -> Result<Option<Opening>> {
        Err(NO_HOOKS)
    }

    /// What to print so that the agent follows a verdict on the request that `hook` made.
    fn reply(&self, _hook: &Hook, _verdict: Verdict) -> Result<String> {
        Err(NO_HOOKS)
    }

    /// What follows one process of an agent that has a plugin in place of hooks.
    fn listener(&self, _paths: &Paths) -> Option<Box<dyn plugin::Listener>> {
        None
    }

    /// The sessions that it is running, where it tells of them without a hook, and the state of each.
    fn running(&self, _paths: &Paths) -> Vec<(Origin, Event)> {
        Vec::new()
    }

    /// Whether a turn can fail with no hook to say so.
    fn fails_silently(&self) -> bool {
        false
    }

    /// The cause, if the newest turn has failed in that way. The path is only what a hook claimed.
    fn silent_failure(&self, _paths: &Paths, _transcript: &Path) -> Option<String> {
        None
    }

    /// Reads the `status_file` that a hook named for this session.
    fn desk_status(&self, _file: &Path, _session: &SessionId) -> Option<DeskStatus> {
        None
    }
}
