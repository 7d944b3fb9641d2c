//! Steers Codex. A message goes to the thread's queue through an app server, since `codex queue` would
//! show it in `ps`. After an interrupt Codex reads no queue until a turn has started, so then the shared
//! daemon is told to start one, or the message is typed.

use super::notes::Notes;
use super::screen::{self, INPUT};
use super::server::AppServer;
use super::{CODEX, transcript};
use crate::agents::install::program;
use crate::agents::steering::{ESCAPE, Outgoing, Recipient, SendError, SteeringSteps};
use crate::agents::transcript::content::list;
use crate::protocol::limits::{SCREEN_TIMEOUT, STEER_TIMEOUT, VERSION_TIMEOUT};
use crate::sys::wire::Wire;
use crate::sys::{Context, Error, Result, clock, process};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

pub const STEPS: SteeringSteps = SteeringSteps { send, stop, recall };

const SILENT: &str = "Codex did not answer";

/// Under the shared daemon, a session could not be told from the others as this run's.
pub fn start_arguments(mut codex: Command) -> &'static [&'static str] {
    let help = process::output(codex.arg("--help"), VERSION_TIMEOUT);
    if help.is_ok_and(|help| help.contains("--no-daemon")) { &["--no-daemon"] } else { &[] }
}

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

/// The shared daemon, unless the session has a TUI of its own.
fn shared_daemon(to: &Recipient) -> Result<Option<AppServer>> {
    let socket = home(to)?.join("app-server-control/app-server-control.sock");
    let wire = to.pane.is_none().then(|| Wire::connect(&socket).ok()).flatten();
    wire.map(|wire| AppServer::connect(wire, STEER_TIMEOUT)).transpose().context(SILENT)
}

/// A server that can reach the session's queue.
fn server(to: &Recipient) -> Result<AppServer> {
    if let Some(shared) = shared_daemon(to)? {
        return Ok(shared);
    }
    // A service's `PATH` may have neither Codex nor the Node that starts it.
    let noted = Notes::load(to.paths).program.filter(|program| program.exists());
    let program = noted.or_else(|| program::all(&CODEX, to.paths).next());
    let mut codex =
        Command::new(program.ok_or(Error::fixed("codex was not found", "put it on the daemon's PATH"))?);
    codex.env("CODEX_HOME", home(to)?).current_dir(&to.paths.home);
    AppServer::spawn(&mut codex, STEER_TIMEOUT).context(SILENT)
}

fn is_interrupted(to: &Recipient) -> bool {
    to.transcript.is_some_and(|path| transcript::is_interrupted(to.paths, path))
}

fn call(server: &mut AppServer, method: &str, params: Value) -> Result<Value> {
    server.call(method, params).context(SILENT)?.context("Codex refused")
}

fn send(to: &Recipient, message: Outgoing) -> Result<(), SendError> {
    const PAUSED: Error =
        Error::fixed("after a stop, this Codex reads only what is typed to it", "type the message there");
    let is_paused = is_interrupted(to);
    if is_paused && to.pane.is_some() {
        screen::check_shown(to)?;
        return INPUT.send(to, message.text);
    }
    let mut server = server(to)?;
    if is_paused && !server.is_shared() {
        return Err(PAUSED.into());
    }
    let input = json!([{"type": "text", "text": message.text}]);
    let add = json!({"threadId": to.session, "clientUserMessageId": message.id, "input": input});
    let added = server.call("thread/queue/add", add).context(SILENT).map_err(SendError::Unsure)?;
    let added = added.context("Codex refused").map_err(SendError::Refused)?;
    if is_paused {
        // If this fails, either a turn has started or the message is recalled.
        let start = json!({"threadId": to.session, "queuedSubmissionId": added["queuedSubmission"]["id"]});
        let _ = server.call("thread/queue/start", start);
    }
    Ok(())
}

fn stop(to: &Recipient) -> Result<()> {
    if let Some(keyboard) = to.pane {
        screen::check_shown(to)?;
        keyboard.press(ESCAPE)?;
    } else {
        let none =
            Error::fixed("this Codex is in no pane and has no shared daemon", "start it with reins run");
        // An empty id means whichever turn is under way.
        let turn = json!({"threadId": to.session, "turnId": ""});
        call(&mut shared_daemon(to)?.ok_or(none)?, "turn/interrupt", turn)?;
    }
    // The next message goes by what the transcript says.
    clock::wait_until(SCREEN_TIMEOUT, Duration::from_millis(20), || is_interrupted(to));
    Ok(())
}

fn recall(to: &Recipient, message: Outgoing, is_overdue: bool) -> Result<bool> {
    if !is_overdue && !is_interrupted(to) {
        return Ok(false);
    }
    let mut server = server(to)?;
    let queue = call(&mut server, "thread/queue/list", json!({"threadId": to.session, "limit": 100}))?;
    match list(&queue["data"]).iter().find(|queued| queued["clientUserMessageId"] == *message.id.0) {
        Some(queued) => {
            let delete = json!({"threadId": to.session, "queuedSubmissionId": queued["id"]});
            Ok(call(&mut server, "thread/queue/delete", delete)?["deleted"] == true)
        }
        None => to.pane.map_or(Ok(false), |keyboard| INPUT.recall(keyboard, message.text)),
    }
}
