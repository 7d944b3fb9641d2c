//! The shim when nobody is asked, which is what every tool call pays.

use crate::stopwatch::{Race, time};
use crate::support::{ATTENDED, Home, in_tests, payload};
use serde_json::Value;
use std::process::Command;

/// A hook as Claude Code's TUI would run it, with this process standing for the agent.
pub struct Hook {
    pub command: Command,
    pub input: Vec<u8>,
}

impl Hook {
    pub fn new(home: &Home, payload: &Value) -> Self {
        let mut command = home.reins(&["hook", payload["hook_event_name"].as_str().unwrap()]);
        command.envs(ATTENDED.iter().copied()).env("CLAUDE_PID", std::process::id().to_string());
        let mut payload = payload.clone();
        payload["cwd"] = home.join("project").to_str().into();
        Self { command, input: payload.to_string().into() }
    }

    /// Times a hook that gets no verdict.
    pub fn time(&mut self) -> f64 {
        let (ms, output) = time(&mut self.command, &self.input, || ());
        assert_eq!(output, "");
        ms
    }
}

pub fn run() {
    let home = Home::new();
    let (build, most) = if cfg!(feature = "bundled-openssl") { ("", 2.5) } else { (", distro build", 3.5) };
    let race = |name, recording| {
        let mut hook = Hook::new(&home, &payload(recording));
        Race::run(&home, 2000, |_| hook.time()).report(&format!("{name}{build}"), Some(most));
    };
    race("shim, no daemon", "PermissionRequest.Bash");
    let _daemon = home.serve(&[]);
    race("shim, one-way event", "PostToolUse.Bash");
    let mut node = home.program(in_tests(".tools/bin/node"));
    node.args(["-e", ""]);
    Race::run(&home, 100, |_| time(&mut node, b"", || ()).0).report("  for scale, Node doing nothing", None);
}
