//! The choices that a device has when it starts an agent, and the arguments for each.

use crate::protocol::SessionId;
use crate::protocol::controls::Mode;
use crate::protocol::limits::{MODELS_TIMEOUT, NAME_BYTES};
use crate::sys::{Result, process};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// An agent's command line.
#[derive(Clone, Copy)]
pub struct LaunchOptions {
    pub resume: Option<ResumeBy>,
    /// Its own flag for a new git worktree. reins makes none itself, since that runs a repository's hooks.
    pub worktree: Option<&'static str>,
    /// The modes that it can start in, each with its argument. None may bypass permissions.
    pub modes: &'static [(Mode, &'static str)],
    /// Lists the values of its `--model`. The command runs its program.
    pub models: Option<ListModels>,
}

type ListModels = fn(Command) -> Result<Vec<String>>;

/// The argument that resumes a session, and what follows it.
#[derive(Clone, Copy)]
pub enum ResumeBy {
    Id(&'static str),
    Transcript(&'static str),
}

/// Whether an agent takes this for one value, and never for an option.
pub fn is_plain_value(text: &str) -> bool {
    text.len() <= NAME_BYTES
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_graphic())
}

/// What an agent prints when it is asked for its models with these arguments.
pub fn model_listing(mut agent: Command, arguments: &[&str]) -> Result<String> {
    process::output(agent.args(arguments), MODELS_TIMEOUT)
}

impl LaunchOptions {
    pub const BASE: Self = Self { resume: None, worktree: None, modes: &[], models: None };

    /// The arguments for a new session.
    pub fn arguments(
        &self,
        mode: Option<Mode>,
        model: Option<&str>,
        worktree: bool,
    ) -> Result<Vec<OsString>> {
        let mut words = Vec::new();
        if let Some(mode) = mode {
            let offered = self.modes.iter().find(|(offered, _)| *offered == mode);
            words.push(offered.ok_or("reins does not start this agent in that mode")?.1);
        }
        match model {
            Some(_) if self.models.is_none() => Err("reins cannot choose this agent's model")?,
            Some(model) if is_plain_value(model) => words.extend(["--model", model]),
            Some(_) => Err("that is not the name of a model")?,
            None => {}
        }
        if worktree {
            words.push(self.worktree.ok_or("this agent cannot make a git worktree")?);
        }
        Ok(words.into_iter().map(OsString::from).collect())
    }

    /// The arguments that resume a session. Any hook can make up an id.
    pub fn resume_arguments(&self, session: &SessionId, transcript: Option<&Path>) -> Result<Vec<OsString>> {
        match (self.resume, transcript) {
            (Some(ResumeBy::Id(flag)), _) if is_plain_value(&session.0) => {
                Ok(vec![flag.into(), session.0.as_str().into()])
            }
            (Some(ResumeBy::Transcript(flag)), Some(path)) => Ok(vec![flag.into(), path.into()]),
            _ => Err("reins cannot tell this agent to resume this session".into()),
        }
    }
}
