//! Making an agent run reins. Only what reins wrote is ever touched, and an uninstall gives back the
//! bytes from before the install, with whatever the user has changed since.

mod form;
mod receipt;

pub use form::{Form, Target};

use super::version::Version;
use crate::protocol::limits::SETTINGS_BYTES;
use crate::sys::paths::{self, Paths};
use crate::sys::{Error, Result, file};
use receipt::Receipt;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// Which calls wait for an answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    /// Those that the agent would ask you about
    #[default]
    Prompts,
    /// Every command and file change, even in auto mode
    Tools,
}

/// How one agent is wired.
pub struct Wiring {
    /// The agent's own command.
    pub command: &'static str,
    pub file: PathBuf,
    pub form: Form,
    /// What the user must do before a change takes effect.
    pub next_step: Option<&'static str>,
}

/// How an agent's wiring stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum State {
    NotWired,
    Wired {
        gate: Gate,
    },
    /// Wired, but not as this reins would do it. Installing again puts it right.
    Stale {
        gate: Gate,
        why: String,
    },
    /// Not wired, and a plugin or hook that reins did not write is in its place.
    Foreign,
    /// Only the user can put it right.
    Broken {
        why: Error,
    },
}

/// An agent's wiring, and its version if it is installed.
#[derive(Clone, Debug, Serialize)]
pub struct Status {
    #[serde(flatten)]
    pub state: State,
    pub version: Option<Version>,
}

/// What an install or uninstall did to the file, or would do. `None` stands for no file.
#[derive(Debug)]
pub struct Rewrite {
    pub before: Option<String>,
    pub after: Option<String>,
    /// The gate that is then installed.
    pub gate: Option<Gate>,
    /// What the user should know.
    pub notes: Vec<String>,
}

impl Wiring {
    /// Runs the agent to learn its version, which some agents take as a cue to make their folders.
    pub fn status(&self, paths: &Paths) -> Status {
        let version = Version::of(self.command, paths);
        Status { state: self.state(version).unwrap_or_else(|why| State::Broken { why }), version }
    }

    /// Whether the agent runs some reins. Unlike [`Self::status`], it starts nothing.
    pub fn is_wired(&self) -> bool {
        matches!(self.state(None), Ok(State::Wired { .. } | State::Stale { .. }))
    }

    fn state(&self, version: Option<Version>) -> Result<State> {
        let (program, text) = (program()?, self.text()?);
        let reading = self.form.read(text.as_deref(), &program).map_err(|cause| self.refusal(cause))?;
        let Some(target) = reading.ours else {
            return Ok(if reading.foreign { State::Foreign } else { State::NotWired });
        };
        if let Some(switch) = reading.switched_off {
            return Err(self.switched_off(switch));
        }
        let fresh = self.form.add(text.as_deref(), &target, version, &mut Default::default());
        let why = if !paths::is_executable(Path::new(&target.program)) {
            format!("it runs {}, which is gone", target.program)
        } else if !same_file(&target.program, &program) {
            format!("it runs another reins, {}", target.program)
        } else if Some(fresh.map_err(|cause| self.refusal(cause))?) != text {
            "it was edited, or written for another version".into()
        } else {
            return Ok(State::Wired { gate: target.gate });
        };
        Ok(State::Stale { gate: target.gate, why })
    }

    /// Wires the agent. With no `gate`, the one that is installed stays.
    pub fn install(&self, paths: &Paths, gate: Option<Gate>, dry_run: bool) -> Result<Rewrite> {
        let (program, real) = (program()?, file::resolve(&self.file));
        let version = self.form.is_versioned().then(|| Version::of(self.command, paths)).flatten();
        let plan = |text: Option<&str>| {
            let reading = self.form.read(text, &program)?;
            let mut receipt =
                if reading.ours.is_some() { Receipt::load(paths, &real)? } else { Receipt::new(&real) };
            let gate = gate.or(reading.ours.as_ref().map(|ours| ours.gate)).unwrap_or_default();
            // A stored link to this binary outlasts an upgrade, and the binary's own path may not.
            let stored = reading.ours.as_ref().map(|ours| &ours.program);
            let link = stored.filter(|stored| file::resolve(Path::new(stored)) == Path::new(&program));
            let target = Target { program: link.unwrap_or(&program).clone(), gate };
            let after = Some(self.form.add(text, &target, version, &mut receipt.empties)?);
            let mut notes =
                Vec::from_iter(reading.switched_off.map(|switch| self.switched_off(switch).to_string()));
            notes.extend(reading.foreign.then(|| self.left_alone()));
            notes.extend(self.version_note(version, gate).filter(|_| after.as_deref() != text));
            notes.extend(self.next_step.filter(|_| after.as_deref() != text).map(String::from));
            Ok((Rewrite { before: text.map(String::from), after, gate: Some(gate), notes }, receipt))
        };
        let (planned, receipt) = plan(self.text()?.as_deref()).map_err(|cause| self.refusal(cause))?;
        if dry_run || planned.after == planned.before {
            return Ok(planned);
        }
        // The receipt goes first, so that dying in between leaves no install without one.
        let earlier = Receipt::load(paths, &real)?;
        receipt.save(paths, &real)?;
        self.rewrite(|text| Ok(plan(text)?.0)).map_err(|cause| {
            let _ = earlier.save(paths, &real);
            Error::new(cause, "to make the change yourself, see install-hooks --dry-run")
        })
    }

    pub fn uninstall(&self, paths: &Paths, dry_run: bool) -> Result<Rewrite> {
        let (program, real) = (program()?, file::resolve(&self.file));
        let receipt = Receipt::load(paths, &real)?;
        let plan = |text: Option<&str>| {
            let after =
                text.map(|text| self.form.remove(text, &program, &receipt.empties)).transpose()?.flatten();
            let after = after.filter(|after| !after.is_empty() || receipt.created == 0 || text == Some(""));
            let notes = Vec::from_iter(self.form.read(text, &program)?.foreign.then(|| self.left_alone()));
            Ok(Rewrite { before: text.map(String::from), after, gate: None, notes })
        };
        let planned = plan(self.text()?.as_deref()).map_err(|cause| self.refusal(cause))?;
        if dry_run {
            return Ok(planned);
        }
        let done = self.rewrite(plan)?;
        Receipt::default().save(paths, &real)?;
        receipt.remove_folders(&real);
        Ok(done)
    }

    fn text(&self) -> Result<Option<String>> {
        file::read_text(&self.file, SETTINGS_BYTES)
    }

    /// Carries out a plan, making it anew from the file as it is at that moment.
    fn rewrite(&self, plan: impl Fn(Option<&str>) -> Result<Rewrite>) -> Result<Rewrite> {
        let mut done = None;
        file::update(&self.file, SETTINGS_BYTES, |bytes| {
            let text =
                bytes.map(str::from_utf8).transpose().map_err(|_| self.refusal("it is not UTF-8".into()))?;
            let planned = done.insert(plan(text).map_err(|cause| self.refusal(cause))?);
            Ok(planned.after.clone().map(String::into_bytes))
        })?;
        Ok(done.expect("an update that succeeds has called its closure"))
    }

    fn refusal(&self, cause: Error) -> Error {
        let remedy = if matches!(self.form, Form::Plugin(_)) { "move it away" } else { "correct it" };
        Error::new(
            format!("{}: {cause}", self.file.display()),
            format!("reins leaves this file alone until you {remedy}"),
        )
    }

    fn switched_off(&self, switch: &str) -> Error {
        Error::new(format!("{} sets {switch}, so no hook runs", self.file.display()), "remove that setting")
    }

    fn left_alone(&self) -> String {
        let what = match self.form {
            Form::Hooks { .. } => {
                "also has a hand-written `reins hook` entry, which stays until you remove it"
            }
            Form::Plugin(_) => "is not a plugin that reins wrote, so it stays",
        };
        format!("{} {what}", self.file.display())
    }

    fn version_note(&self, version: Option<Version>, gate: Gate) -> Option<String> {
        let command = self.command;
        let Some(version) = version else {
            let note = format!(
                "{command} was not found, so its newest events may be missing; run this again once it is on PATH"
            );
            return self.form.is_versioned().then_some(note);
        };
        let unknown = self.form.unknown_to(version, gate).join(", ");
        (!unknown.is_empty()).then(|| {
            format!("{command} {version} is too old for {unknown}; run this again after you upgrade it")
        })
    }
}

fn program() -> Result<String> {
    let path = paths::program()?.into_os_string();
    path.into_string()
        .map_err(|path| Error::new(format!("{path:?} is not UTF-8, so it cannot be stored"), "move reins"))
}

fn same_file(one: &str, other: &str) -> bool {
    file::resolve(Path::new(one)) == file::resolve(Path::new(other))
}

#[cfg(test)]
mod tests;
