//! Sessions that are known only by their transcripts. Those are listed when a client asks, and only the
//! newest few are opened.

use super::transcript_folders;
use crate::agents::transcript::TranscriptFolders;
use crate::agents::{self, Agent};
use crate::card;
use crate::daemon::http::{Response, RouteCall};
use crate::daemon::state::{Daemon, intake};
use crate::inbox::summary;
use crate::protocol::SessionId;
use crate::protocol::api::{Refusal, Session, State};
use crate::protocol::chat::{Recent, Said};
use crate::protocol::hook::Origin;
use crate::protocol::limits::{RECENT_SESSIONS, SUMMARY_CHARS};
use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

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
        agents::ALL.iter().filter_map(|&agent| Some((agent, transcript_folders(daemon, agent)?))).collect();
    let mut files = Vec::new();
    for (agent, folders) in &all_folders {
        let dated = |(id, path): (SessionId, PathBuf)| {
            let written = path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
            Some(TranscriptFile { id, path, written: written.as_millis() as u64, agent, folders })
        };
        files.extend(folders.list().filter_map(dated));
    }
    files.sort_by_key(|file| Reverse(file.written));
    let mut known: HashSet<_> = daemon.hub.with(|state, _| state.desks.keys().cloned().collect());
    let ended = files.into_iter().filter(|file| known.insert(file.id.clone()));
    ended.take(4 * RECENT_SESSIONS).filter_map(describe).take(RECENT_SESSIONS).collect()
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
        state: State::Ended,
        since: written,
        message,
        ..Session::default()
    };
    Some(summary::summarise(session, false))
}
