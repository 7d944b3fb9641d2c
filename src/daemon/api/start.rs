//! The routes that start an agent from a phone, as `reins run --detach` would at the desk.

use super::chat;
use crate::agents::install::program;
use crate::agents::{self, Agent};
use crate::card;
use crate::daemon::http::{Response, RouteCall};
use crate::daemon::state::{Daemon, intake};
use crate::protocol::SessionId;
use crate::protocol::api::Refusal;
use crate::protocol::history::{Entry, Kind};
use crate::protocol::hook::Pane;
use crate::protocol::limits::{
    EXCERPT_CHARS, FIRST_MESSAGE_BYTES, FOLDER_TIMEOUT, RECENT_FOLDERS, RUN_TIMEOUT, SUMMARY_CHARS,
};
use crate::protocol::terminal::{AgentChoice, Choices, Start, Started};
use crate::sys::{self, Result, clock, login};
use crate::terminal::runs::{self, Run};
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Columns and rows, until a desk attaches. A phone can show this many columns.
const SIZE: (usize, usize) = (60, 30);

pub fn choices(call: &RouteCall) -> Result<Response, Refusal> {
    let (daemon, paths) = (call.daemon, &call.daemon.paths);
    let mut commands = HashSet::new();
    let installed = agents::ALL
        .iter()
        .filter(|agent| commands.insert(agent.command) && program::find(agent, paths).is_ok());
    let agents: Vec<_> =
        installed.map(|agent| AgentChoice { name: agent.name.into(), label: agent.label.into() }).collect();
    let obstacle = match login::find("tmux") {
        None => Some(sys::tmux::MISSING.to_string()),
        Some(_) => {
            agents.is_empty().then(|| "no agent is installed; reins agents lists those it knows".into())
        }
    };
    let live =
        daemon.hub.with(|state, _| state.inbox.sessions()).into_iter().rev().map(|session| session.path);
    let running = runs::list(paths).into_iter().rev().map(|run| card::line(&run.folder, EXCERPT_CHARS));
    let ended = chat::ended_sessions(daemon).into_iter().map(|session| session.path);
    let mut seen = HashSet::new();
    let known: Vec<_> = live.chain(running).chain(ended).filter(|path| seen.insert(path.clone())).collect();
    let candidates = known.clone();
    let existing = move || candidates.into_iter().filter(|path| Path::new(path).is_dir()).collect();
    let folders = sys::folder::within(FOLDER_TIMEOUT, existing).unwrap_or(known).into_iter();
    let from_home = |path: String| match Path::new(&path).strip_prefix(&paths.home) {
        Ok(rest) => Path::new("~").join(rest).display().to_string(),
        Err(_) => path,
    };
    let folders = folders.take(RECENT_FOLDERS).map(from_home).collect();
    Ok(Response::json(&Choices { agents, folders, obstacle }))
}

fn folder(daemon: &Daemon, given: &str) -> Result<PathBuf, Refusal> {
    let given = Path::new(given.trim());
    let path = given.strip_prefix("~").map_or(given.into(), |rest| daemon.paths.home.join(rest));
    let opened = if path.is_absolute() { sys::folder::open(&path, FOLDER_TIMEOUT) } else { Ok(None) };
    let real = opened.map_err(intake::obstacle)?;
    let shown = card::line(&given.to_string_lossy(), SUMMARY_CHARS);
    real.ok_or_else(|| {
        Refusal::invalid(format!("there is no folder \"{shown}\"; give its whole path, from / or ~"))
    })
}

fn launch(daemon: &Daemon, agent: &'static Agent, folder: &Path, message: &str) -> Result<Run> {
    let mut words = vec![program::find(agent, &daemon.paths)?.into_os_string()];
    if !message.is_empty() {
        words.extend((agent.first_message)(message).into_iter().map(OsString::from));
    }
    let environment = login::environment();
    Run::start(&daemon.paths, agent.name, &words, SIZE, |tmux| {
        tmux.env_clear().envs(environment).current_dir(folder).env("PWD", folder);
    })
}

/// Waits for the agent to announce its session, or to fail.
fn settle(daemon: &Daemon, run: &Run) -> Result<Option<SessionId>> {
    let is_ours =
        |pane: &Option<Pane>| matches!(pane, Some(Pane::Tmux { socket, .. }) if *socket == run.socket);
    let announced = || {
        daemon.hub.with(|state, _| {
            state.desks.iter().find(|(_, desk)| is_ours(&desk.pane)).map(|(id, _)| id.clone())
        })
    };
    clock::wait_until(RUN_TIMEOUT, Duration::from_millis(50), || announced().is_some() || !run.is_running());
    if run.is_running() {
        return Ok(announced());
    }
    let ending = run.take_ending().map(|(status, screen)| format!(", with status {status}:\n{screen}"));
    Err(format!("the agent exited at once{}", ending.unwrap_or_default()).into())
}

pub fn start(call: &RouteCall) -> Result<Response, Refusal> {
    let (daemon, start, by): (_, Start, _) = (call.daemon, call.json()?, call.actor()?);
    let agent = agents::named(&start.agent).ok_or_else(|| Refusal::invalid("reins knows no such agent"))?;
    let (folder, message) = (folder(daemon, &start.folder)?, start.message.trim());
    if message.len() > FIRST_MESSAGE_BYTES || message.contains('\0') {
        return Err(Refusal::invalid(format!(
            "a first message takes at most {FIRST_MESSAGE_BYTES} bytes, and no U+0000"
        )));
    }
    let run = launch(daemon, agent, &folder, message).map_err(intake::obstacle)?;
    let entry = Entry {
        kind: Kind::Started,
        agent: agent.label.into(),
        project: card::line(&folder.file_name().unwrap_or_default().to_string_lossy(), SUMMARY_CHARS),
        text: card::excerpt(message, EXCERPT_CHARS),
        by: Some(by),
        ..Entry::default()
    };
    daemon.hub.with(|state, now| state.inbox.note(entry, now));
    let session = settle(daemon, &run).map_err(intake::obstacle)?;
    Ok(Response::json(&Started { run: run.name, session }))
}
