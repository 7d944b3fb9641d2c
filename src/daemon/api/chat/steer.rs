//! Sending a message, and stopping a turn. One thing is done to a session at a time, and nothing while
//! a prompt is open there: typed text would answer it.

use crate::agents::steering::{Keyboard, PaneProgram, Recipient, SteeringMethod, SteeringMethods};
use crate::card;
use crate::daemon::http::{Response, RouteCall};
use crate::daemon::state::desks::Desk;
use crate::daemon::state::relays::NO_RELAY;
use crate::daemon::state::{Daemon, intake};
use crate::protocol::SessionId;
use crate::protocol::api::{Refusal, Session, State};
use crate::protocol::chat::{Message, Steering, Stop, Task};
use crate::protocol::history::{Entry, Kind};
use crate::protocol::limits::{EXCERPT_CHARS, MESSAGE_BYTES, SCREEN_TIMEOUT, STEER_TIMEOUT};
use crate::sys::{Error, Result, clock, presence};
use crate::terminal::{panes, paste};
use std::sync::Arc;
use std::time::Duration;

const NOT_RUNNING: &str = "this session is not running, or has not been heard from since reins started";
const PROMPTING: Error = Error::fixed("a prompt is open in this session", "answer it first");

type Pick = fn(SteeringMethods) -> SteeringMethod;
const SEND: Pick = |ways| ways.send;
const STOP: Pick = |ways| ways.stop;

/// The desk's pane, if its agent is the one that would read what is typed there.
fn open_pane(desk: &Desk) -> Result<Box<dyn panes::PaneHandle>> {
    desk.pane().and_then(|(pane, agent)| panes::of(pane, agent))
}

/// The session's desk and the way to it, if that is open just now.
fn reach(daemon: &Daemon, session: &SessionId, pick: Pick) -> Result<(Arc<Desk>, SteeringMethod)> {
    let desk = daemon.hub.with(|state, _| state.desks.get(session).cloned()).ok_or(NOT_RUNNING)?;
    let way = desk.way(pick)?;
    match way {
        _ if desk.process.as_ref().is_some_and(|process| process.again().is_none()) => Err(NOT_RUNNING)?,
        SteeringMethod::Plugin if !daemon.relays.reaches(session) => Err(NO_RELAY)?,
        SteeringMethod::Keys(_) => drop(open_pane(&desk)?),
        _ => {}
    }
    Ok((desk, way))
}

pub fn steering(daemon: &Daemon, session: &SessionId) -> Steering {
    let obstacle = |pick| match daemon.config.steering {
        true => reach(daemon, session, pick).err().map(|cause| intake::reason(&cause)),
        false => Some("this machine runs with --allow-chat-send=false".into()),
    };
    Steering { no_send: obstacle(SEND), no_stop: obstacle(STOP) }
}

/// A session that has been reached.
struct Steered<'a> {
    daemon: &'a Daemon,
    session: &'a SessionId,
    desk: Arc<Desk>,
}

impl Steered<'_> {
    /// The agent's own word counts too: it knows of a dialog before any hook has told us.
    fn refuse_if_prompting(&self) -> Result<()> {
        let is_prompting = self.desk.status(self.session).is_some_and(|status| status.prompting)
            || self.daemon.hub.with(|state, _| state.inbox.is_prompting(self.session));
        if is_prompting { Err(PROMPTING) } else { Ok(()) }
    }

    /// The pane, for one paste or key. Each is checked for afresh.
    fn for_typing(&self) -> Result<Box<dyn panes::PaneHandle>> {
        self.refuse_if_prompting()?;
        open_pane(&self.desk).inspect(|_| presence::note_phone_input())
    }
}

impl Keyboard for Steered<'_> {
    fn program(&self) -> Result<PaneProgram> {
        let arguments = self.desk.pane()?.1.arguments().ok_or(NOT_RUNNING)?;
        Ok(PaneProgram { arguments, has_status: self.desk.status(self.session).is_some() })
    }

    fn screen(&self) -> Result<String> {
        Ok(open_pane(&self.desk)?.capture(0)?.1)
    }

    fn paste(&self, text: &str) -> Result<()> {
        let pane = self.for_typing()?;
        if text.is_empty() { Ok(()) } else { pane.paste(&paste::plain(text)) }
    }

    fn enter(&self) -> Result<()> {
        self.for_typing()?.press(b"\r")
    }

    fn escape(&self) -> Result<()> {
        self.for_typing()?.press(b"\x1b")
    }

    fn control(&self, letter: u8) -> Result<()> {
        self.for_typing()?.press(&[letter & 0x1f])
    }
}

fn shown(daemon: &Daemon, session: &SessionId) -> Option<Session> {
    daemon.hub.with(|state, _| state.inbox.session(session).cloned())
}

/// Sends `text`, or with none stops the turn. Returns the session as it was.
fn deliver(daemon: &Daemon, session: &SessionId, text: Option<&str>) -> Result<Session> {
    let busy = Error::fixed("another message is still being sent", "try again");
    let _guard = daemon.steering.lock(session.clone(), STEER_TIMEOUT).ok_or(busy)?;
    let (desk, way) = reach(daemon, session, if text.is_some() { SEND } else { STOP })?;
    let steered = Steered { daemon, session, desk };
    steered.refuse_if_prompting()?;
    let before = shown(daemon, session).ok_or(NOT_RUNNING)?;
    let is_working = || {
        steered.desk.status(session).is_none_or(|status| !status.idle)
            && shown(daemon, session).is_some_and(|now| now.state == State::Running)
    };
    if text.is_none() && !is_working() {
        return Err("no turn is under way in this session".into());
    }
    match way {
        SteeringMethod::Plugin => {
            daemon.relays.order(session, text.map_or(Task::Stop, |text| Task::Send { text: text.into() }))?;
        }
        SteeringMethod::Keys(type_it) => type_it(&steered, text.unwrap_or_default())?,
        SteeringMethod::Command(run) => {
            let to =
                Recipient { paths: &daemon.paths, session, transcript: steered.desk.transcript.as_deref() };
            run(&to, text.unwrap_or_default())?
        }
    }
    // A second Escape would mean something else to an agent that has stopped, so it waits its turn.
    if text.is_none() {
        clock::wait_until(SCREEN_TIMEOUT, Duration::from_millis(20), || !is_working());
    }
    Ok(before)
}

fn steer(call: &RouteCall, session: &SessionId, text: Option<&str>) -> Result<Response, Refusal> {
    let by = Some(call.actor()?);
    let Session { agent, project, .. } = deliver(call.daemon, session, text).map_err(intake::obstacle)?;
    let kind = if text.is_some() { Kind::Sent } else { Kind::Stopped };
    let (session, text) = (Some(session.clone()), card::excerpt(text.unwrap_or_default(), EXCERPT_CHARS));
    let entry = Entry { kind, session, agent, project, text, by, ..Entry::default() };
    call.daemon.hub.with(|state, now| state.inbox.note(entry, now));
    Ok(Response::done())
}

pub fn send(call: &RouteCall) -> Result<Response, Refusal> {
    let Message { session, text } = call.json()?;
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if text.len() > MESSAGE_BYTES {
        return Err(Refusal::too_large("a message", MESSAGE_BYTES));
    }
    if let Some(key) = text.chars().find(|&c| paste::is_key(c)).map(u32::from) {
        return Err(Refusal::invalid(format!(
            "the message holds the control character U+{key:04X}; take it out"
        )));
    }
    if text.trim().is_empty() {
        return Err(Refusal::invalid("the message is empty"));
    }
    steer(call, &session, Some(&text))
}

pub fn stop(call: &RouteCall) -> Result<Response, Refusal> {
    steer(call, &call.json::<Stop>()?.session, None)
}
