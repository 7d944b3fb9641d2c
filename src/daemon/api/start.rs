//! The routes that start an agent from a phone, as `reins run --detach` would at the desk.

use super::chat::{self, delivery, send};
use crate::agents::install::program;
use crate::agents::{self, Agent};
use crate::card;
use crate::daemon::http::{Response, RouteCall};
use crate::daemon::state::{Daemon, intake};
use crate::inbox::{Source, TrackedStart};
use crate::protocol::api::{Code, Refusal, Session};
use crate::protocol::history::{Entry, Kind};
use crate::protocol::hook::Origin;
use crate::protocol::limits::{
    EXCERPT_CHARS, FIRST_MESSAGE_BYTES, FOLDER_TIMEOUT, RECENT_FOLDERS, RUN_TIMEOUT, SUMMARY_CHARS,
};
use crate::protocol::message::MessageState;
use crate::protocol::terminal::{AgentChoice, Choices, Start, Started};
use crate::protocol::{MessageId, SessionId};
use crate::shim::checkout;
use crate::sys::{self, Error, Result, clock, login};
use crate::terminal::runs::{self, Run};
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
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

fn launch(daemon: &Daemon, agent: &'static Agent, folder: &Path) -> Result<Run> {
    let (program, environment) = (program::find(agent, &daemon.paths)?, login::environment());
    let mut command = Command::new(&program);
    command.envs(&environment);
    let arguments = (agent.start_arguments)(command).iter().map(OsString::from);
    let words: Vec<_> = [program.into_os_string()].into_iter().chain(arguments).collect();
    Run::start(&daemon.paths, agent.name, &words, SIZE, |tmux| {
        tmux.env_clear().envs(environment).current_dir(folder).env("PWD", folder);
    })
}

/// Starts the agent and lists it. Its first message waits like any other, so it is in no command line.
fn begin(call: &RouteCall, tracked: TrackedStart, folder: &Path, text: String) -> Result<(), Refusal> {
    let (daemon, id, by) = (call.daemon, &tracked.id.clone(), Some(call.actor()?));
    let agent = agents::named(&tracked.agent).ok_or_else(|| Refusal::invalid("reins knows no such agent"))?;
    let (label, cwd) = (agent.label.into(), folder.to_owned());
    let mut origin = Origin { label, project: cwd.clone(), cwd, ..Origin::default() };
    checkout::describe(&mut origin);
    let source = Source { title: intake::title(&text), ..intake::source(&origin).map_err(Refusal::fault)? };
    let Source { agent: label, project, path, branch, worktree, title, .. } = source.clone();
    let session = Session {
        id: SessionId(format!("start-{}", sys::random_hex::<6>().map_err(Refusal::fault)?)),
        agent: label,
        project,
        path,
        branch,
        worktree,
        title,
        since: clock::unix_ms(),
        ..Session::default()
    };
    let mut first = send::new_message(call, id.clone(), session.clone(), text)?;
    (first.agent, first.message.state) = (agent.name.into(), MessageState::Waiting);
    let entry = Entry { by, ..source.entry(Kind::Started, first.excerpt.clone()) };
    daemon.change_messages(|inbox, now| inbox.add_start(tracked, first, now))?;
    let run = launch(daemon, agent, folder).inspect_err(|cause| {
        daemon.change_messages(|inbox, now| inbox.forget_start(id, intake::reason(cause), now))
    });
    let run = Some(run.map_err(intake::obstacle)?.name);
    daemon.change_messages(|inbox, now| {
        inbox.list_start(id, Session { run, ..session.clone() });
        inbox.note(entry, now);
    });
    delivery::track(daemon, &session.id);
    Ok(())
}

/// Waits for the agent to announce its session, or to fail. Only a first call says that it exited.
fn settle(daemon: &Daemon, id: &MessageId, is_first: bool) -> Result<Started> {
    const LOST: Error = Error::fixed("reins stopped while starting this agent", "see reins run --list");
    let current = || daemon.hub.with(|state, _| state.inbox.start(id).cloned());
    let is_settled = || current().is_none_or(|start| start.listed.is_none());
    clock::wait_until(RUN_TIMEOUT, Duration::from_millis(50), is_settled);
    let TrackedStart { run, listed, session, .. } = current().ok_or(LOST)?;
    let run = Run::named(&daemon.paths, &run.ok_or(LOST)?)?;
    match session.clone().or(listed.map(|listed| listed.id)) {
        Some(listed) => Ok(Started { run: run.name, listed, session }),
        None if !is_first => Err("this agent was started, and has exited".into()),
        None => {
            let ending =
                run.take_ending().map(|(status, screen)| format!(", with status {status}:\n{screen}"));
            let cause = Error::from(format!("the agent exited at once{}", ending.unwrap_or_default()));
            daemon.change_messages(|inbox, now| inbox.forget_start(id, intake::reason(&cause), now));
            Err(cause)
        }
    }
}

pub fn start(call: &RouteCall) -> Result<Response, Refusal> {
    let (daemon, start): (_, Start) = (call.daemon, call.json()?);
    let id = send::checked_id(start.id.clone())?;
    let text = send::checked_text(start.message.trim(), FIRST_MESSAGE_BYTES)?;
    let folder = folder(daemon, &start.folder)?;
    let digest = send::digest(&[&start.agent, &folder.to_string_lossy(), &text]);
    let busy = || Refusal::new(Code::Busy, "this agent is still being started; try again");
    let _guard = daemon.starting.lock(id.clone(), 4 * RUN_TIMEOUT).ok_or_else(busy)?;
    let known = daemon.hub.with(|state, _| state.inbox.start(&id).map(|known| known.digest == digest));
    match known {
        Some(false) => {
            return Err(Refusal::invalid(
                "this start was made already, with other choices; see the sessions",
            ));
        }
        Some(true) => {}
        None => {
            let tracked = TrackedStart { id: id.clone(), digest, agent: start.agent, ..Default::default() };
            begin(call, tracked, &folder, text)?
        }
    }
    Ok(Response::json(&settle(daemon, &id, known.is_none()).map_err(intake::obstacle)?))
}
