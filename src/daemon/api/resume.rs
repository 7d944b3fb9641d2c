//! Resumes a past session in a new run. Two processes would fork its conversation, so one that may be open
//! anywhere is refused.

use super::chat::{self, send};
use super::start::{self, Launch};
use crate::agents::{self, Agent};
use crate::daemon::http::{Response, RouteCall};
use crate::daemon::state::{Daemon, intake, probes};
use crate::protocol::SessionId;
use crate::protocol::api::{Code, Refusal, Turn};
use crate::protocol::controls::Resume;
use crate::protocol::limits::{FIRST_MESSAGE_BYTES, FOLDER_TIMEOUT};
use crate::sys::process::{self, Process};
use crate::sys::{self, Error, Result, file};
use std::path::{Path, PathBuf};

const OPEN: Error = Error::fixed("this session is open already", "write to it there");

/// What is needed to resume a session.
pub struct PastSession {
    agent: &'static Agent,
    folder: PathBuf,
    title: Option<String>,
    transcript: Option<PathBuf>,
}

impl PastSession {
    /// The session, if its agent can resume it and the daemon does not know it to be open.
    pub fn find(daemon: &Daemon, id: &SessionId) -> Result<Self> {
        let (is_open, ended) = daemon.hub.with(|state, _| {
            let is_open = state.desks.get(id).is_some() || state.inbox.is_resuming(id);
            (is_open, state.inbox.ended_sessions().find(|session| session.id == *id).cloned())
        });
        if is_open {
            return Err(OPEN);
        }
        let in_transcript = chat::find_transcript(daemon, id).and_then(|(agent, folders, path)| {
            let transcript = folders.open(&path).ok()??;
            transcript.page(transcript.end(), 1).items.first()?;
            let title = chat::recorded_title(agent, id, &path, &folders);
            Some(Self { agent, folder: transcript.cwd()?.into(), title, transcript: Some(path) })
        });
        // An agent with no transcripts keeps its sessions itself.
        let in_agent = || {
            let ended = ended.filter(|session| session.turn != Turn::None)?;
            let agent = agents::ALL.iter().find(|it| it.label == ended.agent && it.transcript.is_none())?;
            Some(Self { agent, folder: ended.path.into(), title: ended.title, transcript: None })
        };
        let past = in_transcript.or_else(in_agent).ok_or("no conversation of this session was found")?;
        past.agent.launch.resume_arguments(id, past.transcript.as_deref()).and(Ok(past))
    }

    /// Whether an agent has it open that no hook has told of.
    fn is_open_unheard(&self, daemon: &Daemon, id: &SessionId) -> bool {
        let transcript = self.transcript.as_deref().map(file::resolve);
        let is_its_file = |path: &PathBuf| {
            Some(path) == transcript.as_ref() || path.file_stem().is_some_and(|name| *name == *id.0)
        };
        let has_it = |process: Process| {
            let arguments = process.arguments().unwrap_or_default();
            let is_program = |word: &String| Path::new(word).ends_with(self.agent.command);
            let is_agent =
                process.name.starts_with(self.agent.command) || arguments.iter().take(2).any(is_program);
            // An agent that announces its sessions may have left the one that it was started with.
            let is_heard = || {
                daemon
                    .hub
                    .with(|state, _| state.desks.iter().any(|(_, desk)| desk.pid() == Some(process.pid)))
            };
            let is_named = || arguments.iter().any(|word| word.contains(&id.0)) && !is_heard();
            let is_held = || process.open_files().into_iter().flatten().any(|path| is_its_file(&path));
            is_agent && (is_named() || is_held())
        };
        (self.agent.running)(&daemon.paths).iter().any(|origin| origin.session.as_ref() == Some(id))
            || process::all().any(has_it)
    }

    /// The config folder that its transcript is in.
    fn profile(&self, daemon: &Daemon) -> Option<PathBuf> {
        let (path, format) = self.transcript.as_ref().zip(self.agent.transcript)?;
        self.agent.config_dirs(&daemon.paths).into_iter().find(|it| path.starts_with(it.join(format.folder)))
    }
}

fn prepare(daemon: &Daemon, id: &SessionId) -> Result<Launch> {
    // The watcher may not have noticed yet that its agent has exited.
    probes::look(daemon, true);
    let past = PastSession::find(daemon, id)?;
    if past.is_open_unheard(daemon, id) {
        return Err(OPEN);
    }
    let gone = || Error::new(format!("its folder {} is gone", past.folder.display()), "start a new session");
    let folder = sys::folder::open(&past.folder, FOLDER_TIMEOUT)?.filter(|_| past.folder.is_absolute());
    Ok(Launch {
        agent: past.agent,
        folder: folder.ok_or_else(gone)?,
        arguments: past.agent.launch.resume_arguments(id, past.transcript.as_deref())?,
        profile: past.profile(daemon),
        resumes: Some(id.clone()),
        title: past.title,
        makes_worktree: false,
    })
}

pub fn resume(call: &RouteCall) -> Result<Response, Refusal> {
    let (daemon, Resume { id, session, message }) = (call.daemon, call.json()?);
    let text = send::checked_text(message.trim(), FIRST_MESSAGE_BYTES)?;
    let digest = send::digest(&[&session.0, &text]);
    start::once(call, id, digest, |tracked| {
        // Held until the run is listed, so that a second device finds it open.
        let busy = |_| Refusal::new(Code::Busy, "this session is being resumed; try again");
        let _guard = send::lock_session(daemon, &session).map_err(busy)?;
        start::begin(call, tracked, prepare(daemon, &session).map_err(intake::obstacle)?, text)
    })
}
