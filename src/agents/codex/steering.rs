//! Steers Codex: `codex queue` for a message, and its shared daemon's socket for a stop.

use super::notes::Notes;
use super::{CODEX, server, transcript};
use crate::agents::install::program;
use crate::agents::steering::Recipient;
use crate::protocol::limits::STEER_TIMEOUT;
use crate::sys::wire::Wire;
use crate::sys::{Context, Error, Result, process};
use serde_json::json;
use std::path::PathBuf;
use std::process::Command;

/// The `CODEX_HOME` that the session's transcript is in.
fn home(to: &Recipient) -> Result<PathBuf> {
    const UNKNOWN: &str = "Codex keeps no record of this session";
    let folders = transcript::folders(to.paths);
    let (path, root) = folders.locate(to.transcript.ok_or(UNKNOWN)?)?;
    // Codex also takes a session's name for its id, so a made-up id could stand for another session.
    let is_its_own =
        transcript::session_in(&path.with_extension("").to_string_lossy()) == Some(&to.session.0);
    Ok(root.parent().filter(|_| is_its_own).ok_or(UNKNOWN)?.into())
}

pub fn send(to: &Recipient, text: &str) -> Result<()> {
    // A service's `PATH` may have neither Codex nor the Node that starts it.
    let noted = Notes::load(to.paths).program.filter(|program| program.exists());
    let program = noted.or_else(|| program::all(&CODEX, to.paths).next());
    let mut codex =
        Command::new(program.ok_or(Error::fixed("codex was not found", "put it on the daemon's PATH"))?);
    codex.args(["queue", &format!("--thread={}", to.session), &format!("--message={text}")]);
    process::output(codex.env("CODEX_HOME", home(to)?).current_dir(&to.paths.home), STEER_TIMEOUT).map(drop)
}

/// For a session that is in no pane of its own.
pub fn interrupt(to: &Recipient, _: &str) -> Result<()> {
    let socket = home(to)?.join("app-server-control/app-server-control.sock");
    let mut wire = Wire::connect(&socket).map_err(|_| {
        Error::fixed("this Codex is in no pane and has no shared daemon", "start it with reins run")
    })?;
    wire.set_timeout(STEER_TIMEOUT);
    // An empty id means whichever turn is under way.
    let turn = json!({"threadId": to.session, "turnId": ""});
    let answer =
        server::call_on_socket(wire, "turn/interrupt", turn).context("Codex's daemon did not answer")?;
    answer["error"]["message"]
        .as_str()
        .map_or(Ok(()), |cause| Err(cause.to_owned()).context("Codex did not stop"))
}
