//! The routes of terminals. A terminal is one device's, and ends when that device is removed.
//!
//! History records that one was opened, and never what was typed or shown.

use super::http::Response;
use super::routes::Call;
use super::sink::Sink;
use super::{Daemon, intake, lock};
use crate::pairing::random_text;
use crate::protocol::api::{Code, Refusal};
use crate::protocol::history::{Entry, Kind};
use crate::protocol::terminal::{Close, Input, Open, Opened, Place, Recall, Update};
use crate::protocol::{DeviceId, limits};
use crate::sys::Result;
use crate::terminal::runs::Run;
use crate::terminal::{Terminal, View, panes};
use std::sync::{Arc, Mutex, MutexGuard};

struct Held {
    id: String,
    /// Absent for the owner.
    device: Option<DeviceId>,
    place: Place,
    terminal: Arc<Terminal>,
}

#[derive(Default)]
pub struct Terminals {
    held: Mutex<Vec<Held>>,
    /// Held while one is made, so that a double tap makes one.
    opening: Mutex<()>,
}

impl Terminals {
    /// Those that have not ended. The others are let go of, and their screens with them.
    fn live(&self) -> MutexGuard<'_, Vec<Held>> {
        let mut held = lock(&self.held);
        held.retain(|held| !held.terminal.has_ended());
        held
    }
}

/// The caller's terminal that `fits`, and its id.
fn find(call: &Call, fits: impl Fn(&Held) -> bool) -> Result<(String, Arc<Terminal>), Refusal> {
    let device = call.actor()?.id;
    let held = lock(&call.daemon.terminals.held);
    let found = held.iter().find(|held| held.device == device && fits(held));
    found
        .map(|held| (held.id.clone(), held.terminal.clone()))
        .ok_or_else(|| Refusal::gone("this terminal has ended"))
}

/// Makes a terminal, and says in `entry` what it is.
fn make(daemon: &Arc<Daemon>, Open { place, size }: &Open, entry: &mut Entry) -> Result<Terminal> {
    let idle_limit = daemon.config.terminal_idle;
    let shell = |folder| {
        let daemon = daemon.clone();
        Terminal::shell(folder, *size, idle_limit, move || drop(daemon.terminals.live()))
    };
    let id = match place {
        Place::Home => {
            entry.text = "A shell in the home folder".into();
            return shell(&daemon.paths.home);
        }
        Place::Run(name) => {
            let pane = Run::named(&daemon.paths, name)?.pane()?;
            entry.text = format!("The pane of run {name}");
            return Ok(Terminal::pane(pane, idle_limit));
        }
        Place::Folder(id) | Place::Pane(id) => id,
    };
    let found =
        daemon.hub.with(|state, _| state.inbox.session(id).cloned().zip(state.desks.get(id).cloned()));
    let (session, desk) = found.ok_or("that session has ended")?;
    (entry.session, entry.agent, entry.project) = (Some(session.id), session.agent, session.project);
    if matches!(place, Place::Folder(_)) {
        entry.text = format!("A shell in {}", session.path);
        let folder = Some(&desk.folder).filter(|folder| folder.is_dir());
        return shell(folder.ok_or("that session's folder is gone")?);
    }
    let (pane, agent) = desk.pane()?;
    entry.text = "The session's pane".into();
    Ok(Terminal::pane(panes::of(pane, agent)?, idle_limit))
}

/// Whether there is room for another. Panes give way, since letting go of one loses nothing.
fn make_room(daemon: &Daemon, device: &Option<DeviceId>, place: &Place) -> bool {
    let mut held = daemon.terminals.live();
    let is_pane = |held: &Held| matches!(held.place, Place::Pane(_) | Place::Run(_));
    // A session may have been resumed in another pane, so the one for this place is found afresh.
    let same = held.iter().position(|held| is_pane(held) && held.device == *device && held.place == *place);
    if let Some(index) = same {
        held.remove(index).terminal.end(View::TAKEN);
    } else if let Some(index) = held.iter().position(is_pane).filter(|_| held.len() >= limits::TERMINALS) {
        held.remove(index).terminal.end("too many terminals are open");
    }
    held.len() < limits::TERMINALS
}

pub fn open(call: &Call) -> Result<Response, Refusal> {
    let (daemon, open, actor): (_, Open, _) = (call.daemon, call.json()?, call.actor()?);
    let opening = lock(&daemon.terminals.opening);
    let is_full = !make_room(daemon, &actor.id, &open.place);
    let (id, terminal) = match find(call, |held| held.place == open.place) {
        Ok(found) => found,
        Err(_) if is_full => {
            let advice = format!("{} terminals are open already; close one", limits::TERMINALS);
            return Err(Refusal::new(Code::Busy, advice));
        }
        Err(_) => {
            let mut entry = Entry { kind: Kind::Terminal, by: Some(actor.clone()), ..Entry::default() };
            let id = random_text(12).map_err(Refusal::fault)?;
            let terminal = Arc::new(make(daemon, &open, &mut entry).map_err(intake::obstacle)?);
            daemon.hub.with(|state, now| state.inbox.note(entry, now));
            let held =
                Held { id: id.clone(), device: actor.id, place: open.place, terminal: terminal.clone() };
            lock(&daemon.terminals.held).push(held);
            // The device may have been removed meanwhile.
            recheck(daemon);
            (id, terminal)
        }
    };
    drop(opening);
    terminal.visit(open.size);
    Ok(Response::json(&Opened { id }))
}

pub fn follow(call: &Call, mut sink: Sink) {
    let (daemon, id) = (call.daemon, call.head.parameter("id").unwrap_or_default());
    let terminal = match find(call, |held| held.id == id) {
        Ok((_, terminal)) => terminal,
        Err(refusal) => return drop(sink.send([Update::Ended { reason: refusal.message }])),
    };
    let _ = sink.send([Update::Ready { number: terminal.number() }]);
    let mut view = View::new(terminal);
    while !sink.wire().has_hung_up() {
        let mut update = view.next(sink.until_ping());
        if update.is_none() && sink.owes_ping() {
            update = Some(Update::Ping);
            daemon.reload(false);
        }
        // Checked after the screen is read, so nothing printed since a lock or a removal is shown.
        if let Err(refusal) = call.caller.actor(daemon, &daemon.registry.last()) {
            update = Some(Update::Ended { reason: refusal.message });
        }
        let is_last = matches!(update, Some(Update::Ended { .. }));
        if sink.send(update).is_err() || is_last {
            return;
        }
    }
}

pub fn input(call: &Call) -> Result<Response, Refusal> {
    let input: Input = call.json()?;
    find(call, |held| held.id == input.id)?.1.input(&input).map_err(intake::obstacle)?;
    Ok(Response::done())
}

pub fn scrollback(call: &Call) -> Result<Response, Refusal> {
    let Recall { id, from, count } = call.json()?;
    Ok(Response::json(&find(call, |held| held.id == id)?.1.recall(from, count).map_err(intake::obstacle)?))
}

pub fn close(call: &Call) -> Result<Response, Refusal> {
    let Close { id } = call.json()?;
    find(call, |held| held.id == id)?.1.end("it was closed");
    Ok(Response::done())
}

/// Ends the terminals of devices that are gone, and has each stream check its caller again.
pub fn recheck(daemon: &Daemon) {
    let held = daemon.terminals.live();
    let paired = daemon.registry.last();
    for Held { device, terminal, .. } in held.iter() {
        match device {
            Some(device) if paired.hosts.device(device).is_none() => terminal.end("its device was removed"),
            _ => terminal.wake(),
        }
    }
}
