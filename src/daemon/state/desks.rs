//! Where each session runs, and looking there.
//!
//! A sandboxed agent can send any hook, so a pane is believed only from a descendant of the process
//! that it is claimed for.

use super::hub::{self, State};
use super::{Daemon, intake};
use crate::agents::steering::{SteeringMethod, SteeringMethods};
use crate::agents::{self, Agent};
use crate::inbox::{Now, Observation, Probe, Source};
use crate::protocol::hook::{Event, Origin, Pane};
use crate::protocol::{DeskStatus, SessionId};
use crate::sys::process::{self, Process};
use crate::sys::{Error, Result, presence};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

/// What is known of a session's surroundings.
#[derive(Clone)]
pub struct Desk {
    pub agent: Option<&'static Agent>,
    pub process: Option<Process>,
    pub pane: Option<Pane>,
    pub headless: bool,
    /// The project's root, unescaped.
    pub folder: PathBuf,
    status_file: Option<PathBuf>,
    /// As a hook claimed. Whoever reads it checks where it is.
    pub transcript: Option<PathBuf>,
}

/// The desk of the session that a hook, sent by the process `peer`, speaks for.
pub fn find(daemon: &Daemon, origin: &Origin, peer: Option<u32>) -> Option<Arc<Desk>> {
    let session = origin.session.as_ref()?;
    // Over TCP, or from another pid namespace, a pid means nothing here.
    let pid = peer.and(origin.pid);
    let vouched_pane = || {
        let is_ancestor = |peer| process::lineage(peer).any(|ancestor| Some(ancestor.pid) == pid);
        origin.pane.clone().filter(|_| !origin.headless && pid.and(peer).is_some_and(is_ancestor))
    };
    let is_same =
        |known: &Arc<Desk>| pid.is_none() || known.process.as_ref().map(|process| process.pid) == pid;
    let Some(mut known) = daemon.hub.with(|state, _| state.desks.get(session).cloned()).filter(is_same)
    else {
        return Some(Arc::new(Desk {
            agent: agents::named(&origin.agent),
            process: pid.and_then(Process::find),
            pane: vouched_pane(),
            headless: origin.headless,
            folder: origin.project.clone(),
            status_file: origin.status_file.clone(),
            transcript: origin.transcript.clone(),
        }));
    };
    // The first hook that we heard may have been a subagent's, which names none. And one can move.
    if origin.transcript.is_some() && origin.transcript != known.transcript {
        Arc::make_mut(&mut known).transcript = origin.transcript.clone();
    }
    // On a busy machine, the first hook may have gone before its ancestors were looked at.
    if known.pane.is_none()
        && let Some(pane) = vouched_pane()
    {
        Arc::make_mut(&mut known).pane = Some(pane);
    }
    Some(known)
}

/// Remembers a session's desk. The hub forgets it when the session ends.
pub fn remember(state: &mut State, source: &Source, desk: Option<Arc<Desk>>, now: Now) {
    let Some((session, desk)) = source.session.clone().zip(desk) else { return };
    let fails_silently =
        desk.transcript.is_some() && desk.agent.is_some_and(|agent| agent.silent_failure.is_some());
    let no_send = desk.way(|ways| ways.send).err().map(|cause| intake::reason(&cause));
    state.inbox.describe(source, no_send, fails_silently, now);
    state.desks.insert(session, desk);
}

/// Looks at the desks that are due it, or with `all` at every one, and tells the inbox.
pub fn look(daemon: &Daemon, all: bool) {
    let due: Vec<_> = daemon.hub.with(|state, now| {
        let with_desk = |probe: Probe| Some((state.desks.get(&probe.session)?.clone(), probe));
        state.inbox.probes(all, now).into_iter().filter_map(with_desk).collect()
    });
    due.iter().for_each(|(_, probe)| look_for_failure(daemon, &probe.session, all));
    let mut inputs = HashMap::new();
    let seen = due
        .into_iter()
        .map(|(desk, probe)| (probe.session.clone(), desk.observe(&probe, &mut inputs)))
        .collect();
    daemon.hub.with(|state, now| state.inbox.observe(&seen, now));
}

/// A headless run that fails ends at once, so its last turn is looked at before it is forgotten.
pub fn look_before_ending(daemon: &Daemon, source: &Source) {
    source.session.iter().for_each(|session| look_for_failure(daemon, session, true));
}

fn look_for_failure(daemon: &Daemon, session: &SessionId, regardless: bool) {
    let (desk, at) = daemon.hub.with(|state, now| {
        (state.desks.get(session).filter(|_| state.inbox.suspects_failure(session, regardless)).cloned(), now)
    });
    let cause = desk.and_then(|desk| desk.agent?.silent_failure?(&daemon.paths, desk.transcript.as_ref()?));
    if let Some(failure) = cause.map(|cause| intake::event(Event::Failed { cause })) {
        daemon.hub.with(|state, now| state.inbox.found_failure(session, failure, at, now));
    }
}

/// Nobody who is typing at the desk is kept waiting for a push, so that must be known first.
pub fn look_before_holding(daemon: &Daemon, source: &Source, desk: Option<&Arc<Desk>>) {
    let Some((session, desk)) = source.session.clone().zip(desk) else { return };
    if daemon.hub.with(|state, now| state.inbox.would_await_push(source, now)) {
        let probe = Probe { session, typing: true };
        let observation = desk.observe(&probe, &mut HashMap::new());
        let seen: HashMap<SessionId, _> = [(probe.session, observation)].into();
        daemon.hub.with(|state, now| state.inbox.observe(&seen, now));
    }
}

impl Desk {
    /// The pane that it is in, and its agent.
    pub fn pane(&self) -> Result<(&Pane, &Process)> {
        const NO_PANE: Error = Error::fixed(
            "it is not in a tmux, zellij or herdr pane that reins knows",
            "start it with reins run",
        );
        self.pane.as_ref().zip(self.process.as_ref()).ok_or(NO_PANE)
    }

    /// The way to send to it or to stop it, as far as can be told with no I/O.
    pub fn way(&self, pick: fn(SteeringMethods) -> SteeringMethod) -> Result<SteeringMethod> {
        let way = pick((self.agent.ok_or("reins does not know this agent")?.steering)(self.pane.is_some()));
        match way {
            _ if self.headless => Err("it runs without a desk, and takes no input".into()),
            SteeringMethod::Keys(_) => self.pane().and(Ok(way)),
            _ => Ok(way),
        }
    }

    /// What the agent itself says of its screen.
    pub fn status(&self, session: &SessionId) -> Option<DeskStatus> {
        (self.agent?.desk_status)(self.status_file.as_ref()?, session)
    }

    /// `inputs` lets sessions under one tmux server share one question to it.
    fn observe(&self, probe: &Probe, inputs: &mut HashMap<PathBuf, Option<u64>>) -> Observation {
        let at = hub::now();
        let process = self.process.as_ref().map(Process::again);
        let status = self.status(&probe.session);
        let mut last_input = || {
            let process = process.as_ref()?.as_ref()?;
            match &self.pane {
                Some(Pane::Tmux { socket, .. }) => *inputs
                    .entry(socket.clone())
                    .or_insert_with(|| presence::last_input(process, Some(socket))),
                _ => presence::last_input(process, None),
            }
        };
        Observation { at, alive: process != Some(None), status, typed: probe.typing.then(&mut last_input) }
    }
}
