//! Whether the user has trusted our hooks. Codex keeps hashes of its own making, so Codex is asked.

use super::{CODEX, server};
use crate::agents::install::{Trust, program};
use crate::protocol::limits::TRUST_TIMEOUT;
use crate::sys::file;
use crate::sys::paths::Paths;
use crate::sys::wire::Wire;
use serde_json::{Value, json};
use std::path::Path;
use std::process::{Command, Stdio};

/// `None` if Codex does not say, or lists no hook of ours.
pub fn ask(paths: &Paths) -> Option<Trust> {
    let wiring = CODEX.wiring(paths);
    // Codex would make its folder, only to list nothing.
    let ours = wiring.file.exists().then(|| file::resolve(&wiring.file))?;
    let mut codex = Command::new(program::all(&CODEX, paths).next()?)
        .arg("app-server")
        .current_dir(&paths.home)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let mut stdout = Wire::new(codex.stdout.take()?);
    stdout.set_timeout(TRUST_TIMEOUT);
    let listing = server::call_on_pipes(codex.stdin.take()?, stdout, "hooks/list", json!({}));
    // Its stdin is closed by now, which also ends a server behind a wrapper script.
    let _ = codex.kill();
    let _ = codex.wait();
    let is_ours = |hook: &&Value| {
        hook["sourcePath"].as_str().is_some_and(|source| file::resolve(Path::new(source)) == ours)
            && hook["command"].as_str().is_some_and(|command| command.contains(" --agent codex"))
    };
    listing?["result"]["data"][0]["hooks"].as_array()?.iter().filter(is_ours).map(trust).max()
}

fn trust(hook: &Value) -> Trust {
    match hook["trustStatus"].as_str() {
        Some("modified") => Trust::Modified,
        Some("untrusted") => Trust::Untrusted,
        _ if hook["enabled"] == false => Trust::Untrusted,
        Some("trusted" | "managed") => Trust::Trusted,
        _ => Trust::Unknown,
    }
}
