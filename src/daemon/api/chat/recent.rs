//! Sessions that are not running: those that the daemon saw end, and those known only by their transcripts.
//! Transcripts are listed when a client asks, and only the newest few are opened.

use crate::agents::transcript::TranscriptFolders;
use crate::agents::{self, Agent};
use crate::card;
use crate::daemon::http::{Response, RouteCall};
use crate::daemon::state::{Daemon, intake};
use crate::inbox::summary;
use crate::protocol::SessionId;
use crate::protocol::api::{Refusal, Session, State, Turn};
use crate::protocol::chat::{Recent, Said};
use crate::protocol::hook::Origin;
use crate::protocol::limits::{RECENT_SESSIONS, SUMMARY_CHARS};
use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

/// How long after its session has ended an agent may still add to a transcript, in milliseconds.
const LAST_WRITE_MS: u64 = 10_000;

/// A transcript that has yet to be opened.
struct TranscriptFile<'a> {
    id: SessionId,
    path: PathBuf,
    /// Unix time in milliseconds.
    written: u64,
    agent: &'static Agent,
    folders: &'a TranscriptFolders,
}

pub fn recent(call: &RouteCall) -> Result<Response, Refusal> {
    Ok(Response::json(&Recent { sessions: ended_sessions(call.daemon) }))
}

/// The latest first.
pub fn ended_sessions(daemon: &Daemon) -> Vec<Session> {
    let all_folders: Vec<_> =
        agents::ALL.iter().filter_map(|&agent| Some((agent, daemon.transcript_folders(agent)?))).collect();
    let mut files = Vec::new();
    for (agent, folders) in &all_folders {
        let dated = |(id, path): (SessionId, PathBuf)| {
            let written = path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
            Some(TranscriptFile { id, path, written: written.as_millis() as u64, agent, folders })
        };
        files.extend(folders.list().filter_map(dated));
    }
    files.sort_by_key(|file| Reverse(file.written));
    let (mut known, mut sessions): (HashSet<_>, Vec<_>) = daemon.hub.with(|state, _| {
        (
            state.desks.iter().map(|(id, _)| id.clone()).collect(),
            state.inbox.ended_sessions().cloned().collect(),
        )
    });
    // The transcript has the last word if the daemon saw no turn, or if it has grown since.
    let is_current = |session: &Session| {
        files.iter().all(|file| file.id != session.id || file.written <= session.since + LAST_WRITE_MS)
    };
    sessions.retain(|session| !matches!(session.turn, Turn::None | Turn::Unknown) && is_current(session));
    known.extend(sessions.iter().map(|session| session.id.clone()));
    let others = files.into_iter().filter(|file| known.insert(file.id.clone()));
    sessions.extend(others.take(4 * RECENT_SESSIONS).filter_map(describe).take(RECENT_SESSIONS));
    sessions.sort_by_key(|session| Reverse(session.since));
    sessions.truncate(RECENT_SESSIONS);
    sessions
}

/// `None` if nothing was said in it.
fn describe(TranscriptFile { id, path, written, agent, folders }: TranscriptFile) -> Option<Session> {
    let transcript = folders.open(&path).ok()??;
    let newest = transcript.page(transcript.end(), 6).items;
    newest.first()?;
    let message = newest.iter().rev().find_map(|record| match &record.said {
        Said::User(text) | Said::Agent(text) | Said::Failure(text) => Some(card::gist(text, SUMMARY_CHARS)),
        _ => None,
    });
    let project = transcript.cwd().unwrap_or_default().into();
    let origin =
        Origin { session: Some(id.clone()), label: agent.label.into(), project, ..Origin::default() };
    let source = intake::source(&origin).ok()?;
    let (agent, project, path) = (source.agent, source.project, source.path);
    let session = Session {
        id,
        agent,
        project,
        path,
        title: transcript.first_message().as_deref().and_then(intake::title),
        state: State::Ended,
        since: written,
        message,
        ..Session::default()
    };
    Some(summary::summarise(session, false))
}
