//! The demo's stand-in for Claude Code. It runs the real shim, and never the command.

use crate::protocol::limits::SHARED_WAIT;
use crate::sys::paths::{self, Paths};
use crate::sys::{Result, file, process};
use serde::Deserialize;
use serde_json::{Value, json};
use std::process::Command;

/// One session with one request.
#[derive(Deserialize)]
pub struct Sample {
    pub project: String,
    tool: String,
    input: Value,
    /// What the file to edit holds.
    file: Option<String>,
}

pub fn samples() -> Vec<Sample> {
    serde_json::from_str(include_str!("samples.json")).expect("the samples are valid")
}

impl Sample {
    /// Asks, and ends the turn by repeating the answer. Returns that, unless nobody answered.
    pub fn ask(&self, paths: &Paths) -> Result<Option<String>> {
        if let Some((name, text)) = self.input["file_path"].as_str().zip(self.file.as_ref()) {
            file::write(&paths.home.join(&self.project).join(name), text.as_bytes())?;
        }
        let call = json!({ "tool_name": self.tool, "tool_input": self.input });
        let printed: Value =
            serde_json::from_str(&self.hook(paths, "PermissionRequest", call.clone())?).unwrap_or_default();
        let decision = &printed["hookSpecificOutput"]["decision"];
        let heard = match (decision["behavior"].as_str(), decision["updatedInput"]["answers"].as_object()) {
            (Some("allow"), Some(answers)) => format!(
                "You chose: {}.",
                answers.values().filter_map(Value::as_str).collect::<Vec<_>>().join("; ")
            ),
            (Some("allow"), None) => "Allowed. A real agent would go ahead now.".into(),
            (Some(_), _) => {
                format!("Denied. The model would read: {}", decision["message"].as_str().unwrap_or_default())
            }
            (None, _) => return Ok(None),
        };
        if decision["behavior"] == "allow" {
            self.hook(paths, "PostToolUse", call)?;
        }
        self.hook(paths, "Stop", json!({ "last_assistant_message": heard }))?;
        Ok(Some(heard))
    }

    fn hook(&self, paths: &Paths, event: &str, mut payload: Value) -> Result<String> {
        payload["session_id"] = json!(self.project);
        payload["cwd"] = json!(paths.home.join(&self.project).to_string_lossy());
        let mut shim = Command::new(paths::program()?);
        shim.args(["hook", event])
            .env_clear()
            .env("HOME", &paths.home)
            .env("CLAUDE_CODE_SESSION_ATTENDED", "1");
        process::feed(&mut shim, payload.to_string().into(), 2 * SHARED_WAIT)
    }
}
