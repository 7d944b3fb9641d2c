//! What one hook knows and a later one needs. PermissionRequest has no call id, names the wrong folder
//! for a patch, and comes even after a gate has allowed the call.
//!
//! Notes are in the state folder and not in the daemon, because a sandboxed agent can send the daemon
//! any request, and so could get an allow noted for a call that no card showed. It cannot write here.

use super::CODEX;
use crate::sys::paths::Paths;
use crate::sys::{Result, stored};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const VERSION: u32 = 1;
/// How many calls, and how many homes, are kept. Codex has far fewer calls under way at once.
const KEPT: usize = 64;

/// Whether the gate has held a call, and what came of that.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GateState {
    Ungated,
    Unanswered,
    Allowed,
}

/// A call that has started.
#[derive(Clone, Serialize, Deserialize)]
pub struct StartedCall {
    /// Its `tool_use_id`.
    pub id: String,
    /// A digest of its turn, tool and input.
    pub digest: String,
    /// Where it acts.
    pub folder: PathBuf,
    #[serde(rename = "passage")]
    pub gate: GateState,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    pub calls: Vec<StartedCall>,
    /// Values of `CODEX_HOME`, which a daemon that runs as a service does not inherit.
    pub homes: Vec<PathBuf>,
    /// The Codex that last ran a hook.
    pub program: Option<PathBuf>,
}

fn path(paths: &Paths) -> PathBuf {
    paths.state.join("codex-notes")
}

impl Notes {
    /// Notes that cannot be read count as none.
    pub fn load(paths: &Paths) -> Self {
        stored::load(&path(paths), VERSION).unwrap_or_default()
    }

    pub fn update<R>(paths: &Paths, mut change: impl FnMut(&mut Self) -> R) -> Result<R> {
        stored::update(&path(paths), VERSION, |notes: &mut Self| {
            let result = change(notes);
            notes.calls.drain(..notes.calls.len().saturating_sub(KEPT));
            notes.homes.drain(..notes.homes.len().saturating_sub(KEPT));
            result
        })
    }

    /// Stores Codex's home and program, which the daemon cannot see in its own environment.
    pub fn record_environment(paths: &Paths, program: Option<PathBuf>) {
        let notes = Self::load(paths);
        let is_new = |home: &PathBuf| *home != CODEX.default_config_dir(paths) && !notes.homes.contains(home);
        let home = Some(CODEX.config_dir(paths)).filter(is_new);
        let program = program.filter(|program| notes.program.as_ref() != Some(program));
        if home.is_some() || program.is_some() {
            let _ = Self::update(paths, |notes| {
                notes.homes.extend(home.clone());
                notes.program = program.clone().or(notes.program.take());
            });
        }
    }

    pub fn call(&self, id: &str) -> Option<&StartedCall> {
        self.calls.iter().find(|note| note.id == id)
    }

    /// Forgets calls that are over. Most were never noted, and cost no write.
    pub fn forget(paths: &Paths, is_over: impl Fn(&StartedCall) -> bool) {
        if Self::load(paths).calls.iter().any(&is_over) {
            let _ = Self::update(paths, |notes| notes.calls.retain(|note| !is_over(note)));
        }
    }
}
