//! How a message or a stop reaches an agent.

use crate::protocol::SessionId;
use crate::sys::Result;
use crate::sys::paths::Paths;
use std::path::Path;

/// The pane that an agent runs in. Each keystroke fails if a prompt has opened, or the agent has left.
pub trait Keyboard {
    fn program(&self) -> Result<PaneProgram>;
    /// Its lines, with the escape sequences for their colours where the multiplexer gives those.
    fn screen(&self) -> Result<String>;
    fn paste(&self, text: &str) -> Result<()>;
    fn enter(&self) -> Result<()>;
    fn escape(&self) -> Result<()>;
    fn control(&self, letter: u8) -> Result<()>;
}

/// The program that reads a pane's keys.
pub struct PaneProgram {
    pub arguments: Vec<String>,
    /// Whether it keeps the status file of its agent.
    pub has_status: bool,
}

/// A session, as its hooks have described it.
pub struct Recipient<'a> {
    pub paths: &'a Paths,
    pub session: &'a SessionId,
    pub transcript: Option<&'a Path>,
}

/// How to make an agent take a text, which for a stop is empty.
#[derive(Clone, Copy)]
pub enum SteeringMethod {
    /// As an order to its plugin.
    Plugin,
    Keys(fn(&dyn Keyboard, &str) -> Result<()>),
    /// By a command or a socket of the agent's own.
    Command(fn(&Recipient, &str) -> Result<()>),
}

/// An agent's method for each thing that a phone can ask of it.
#[derive(Clone, Copy)]
pub struct SteeringMethods {
    pub send: SteeringMethod,
    pub stop: SteeringMethod,
}

pub const BY_PLUGIN: SteeringMethods =
    SteeringMethods { send: SteeringMethod::Plugin, stop: SteeringMethod::Plugin };

const REFUSE: SteeringMethod = SteeringMethod::Command(|_, _| Err("reins cannot steer this agent".into()));
pub const UNSUPPORTED: SteeringMethods = SteeringMethods { send: REFUSE, stop: REFUSE };
