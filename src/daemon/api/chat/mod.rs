//! Reading a session's chat, and steering it. A client names a session and never a path.

mod follow;
mod recent;
mod steer;

pub use follow::follow;
pub use recent::{ended_sessions, recent};
pub use steer::{send, stop};

use crate::agents;
use crate::agents::transcript::TranscriptFolders;
use crate::card;
use crate::daemon::http::{Response, RouteCall};
use crate::daemon::state::{Daemon, intake};
use crate::protocol::SessionId;
use crate::protocol::api::Refusal;
use crate::protocol::chat::{Earlier, Page, Record, Task};
use crate::protocol::limits::PAGE_MESSAGES;
use crate::sys::{Error, Result};
use std::path::PathBuf;

/// Where a session's chat is kept.
enum ChatSource {
    /// At a path that has yet to be checked.
    File(TranscriptFolders, PathBuf),
    Plugin,
}

fn source(daemon: &Daemon, session: &SessionId) -> Result<ChatSource> {
    let desk = daemon.hub.with(|state, _| state.desks.get(session).cloned());
    match desk
        .as_ref()
        .and_then(|desk| Some((daemon.transcript_folders(desk.agent?), desk.transcript.clone())))
    {
        Some((Some(folders), Some(path))) => return Ok(ChatSource::File(folders, path)),
        Some((None, _)) => return Ok(ChatSource::Plugin),
        _ => {}
    }
    let on = |folders: TranscriptFolders| {
        let (_, path) = folders.list().find(|(id, _)| id == session)?;
        Some(ChatSource::File(folders, path))
    };
    let found = agents::ALL.iter().filter_map(|agent| daemon.transcript_folders(agent)).find_map(on);
    Ok(found.ok_or("no transcript of this session was found")?)
}

/// Asks a plugin for the page that `earlier` names, or else the newest.
fn fetch(daemon: &Daemon, session: &SessionId, earlier: Option<String>) -> Result<Page<Record>> {
    daemon.relays.order(session, Task::Read { earlier, messages: PAGE_MESSAGES })
}

fn shown(page: Page<Record>) -> Page {
    Page { items: page.items.into_iter().map(card::item).collect(), earlier: page.earlier }
}

pub fn earlier(call: &RouteCall) -> Result<Response, Refusal> {
    let Earlier { session, earlier } = call.json()?;
    let page = source(call.daemon, &session).and_then(|source| match source {
        ChatSource::Plugin => fetch(call.daemon, &session, Some(earlier)),
        ChatSource::File(folders, path) => {
            let page = folders.open(&path)?.and_then(|transcript| transcript.earlier(&earlier));
            Ok(page.ok_or(Error::fixed("the transcript has been replaced", "open the chat again"))?)
        }
    });
    Ok(Response::json(&shown(page.map_err(intake::obstacle)?)))
}
