//! What Codex's hooks can see and the daemon cannot.

use crate::sys::paths::Paths;
use crate::sys::stored;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// The values of `CODEX_HOME` that 0.1.0 recorded.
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

    pub fn record_program(paths: &Paths, program: Option<PathBuf>) {
        if program.is_some() && Self::load(paths).program != program {
            let _ = stored::update(&path(paths), VERSION, |notes: &mut Self| notes.program = program.clone());
        }
    }
}
