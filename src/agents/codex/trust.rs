//! Whether the user has trusted our hooks. Codex keeps hashes of its own making, so Codex is asked.

use super::CODEX;
use super::server::AppServer;
use crate::agents::install::{Trust, program};
use crate::protocol::limits::TRUST_TIMEOUT;
use crate::sys::file;
use crate::sys::paths::Paths;
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

/// `None` if Codex does not say, or lists no hook of ours.
pub fn ask(paths: &Paths) -> Option<Trust> {
    let wiring = CODEX.wiring(paths);
    // Codex would make its folder, only to list nothing.
    let ours = wiring.file.exists().then(|| file::resolve(&wiring.file))?;
    let mut codex = Command::new(program::all(&CODEX, paths).next()?);
    let mut server = AppServer::spawn(codex.current_dir(&paths.home), TRUST_TIMEOUT).ok()?;
    let listing = server.call("hooks/list", json!({})).ok()?.ok()?;
    let is_ours = |hook: &&Value| {
        hook["sourcePath"].as_str().is_some_and(|source| file::resolve(Path::new(source)) == ours)
            && hook["command"].as_str().is_some_and(|command| command.contains(" --agent codex"))
    };
    listing["data"][0]["hooks"].as_array()?.iter().filter(is_ours).map(trust).max()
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
