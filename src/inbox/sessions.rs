//! What is known of each session. Its state is derived, so it cannot disagree with the open requests.

use super::requests::NewRequest;
use super::{Inbox, Now, summary};
use crate::protocol::api::{Event, Session, State};
use crate::protocol::history::{self, Entry};
use crate::protocol::hook::Call;
use crate::protocol::{RequestId, SessionId, Wait, Wake, limits};
use std::time::Duration;

/// Calls remembered for one session, of each kind. Agents make far fewer at once.
const REMEMBERED: usize = 64;

/// Where a request or report comes from.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub session: Option<SessionId>,
    pub parent: Option<SessionId>,
    pub subagent: Option<String>,
    pub agent: String,
    pub project: String,
    pub path: String,
    pub headless: bool,
}

impl Source {
    pub(super) fn entry(&self, kind: history::Kind, text: String) -> Entry {
        let (session, agent, project) = (self.session.clone(), self.agent.clone(), self.project.clone());
        Entry { kind, text, session, agent, project, ..Entry::default() }
    }
}

/// Something that only the desk can answer.
pub struct Prompt {
    pub message: String,
    /// False if the agent merely waits for its next message.
    pub dialog: bool,
    pub subagent: Option<String>,
    pub call: Option<Call>,
    pub since: Duration,
}

/// A shared request that has ended, while the agent has yet to show what became of its call.
pub struct Unsettled {
    pub subagent: Option<String>,
    pub call: Call,
    pub entry: Entry,
}

impl Unsettled {
    pub fn id(&self) -> RequestId {
        self.entry.id.as_str().into()
    }
}

#[derive(Default)]
pub struct Tracked {
    /// What clients were last told, if anything.
    pub shown: Option<Session>,
    /// The same as it is now, but with the state of the turn alone.
    pub own: Session,
    pub headless: bool,
    /// Whether a turn of its can fail with no hook to say so.
    pub fails_silently: bool,
    /// Its open requests.
    pub open: usize,
    pub prompt: Option<Prompt>,
    /// Calls that a gate has held already.
    pub gated: Vec<(Option<String>, Call)>,
    pub unsettled: Vec<Unsettled>,
    /// A push that it is owed, and since when.
    pub owed: Option<(Wake, Duration)>,
    /// When anything last happened in it.
    pub active: Duration,
    /// When a person last typed at its desk, and when we last looked.
    pub typed: Option<Duration>,
    pub typing_checked: Option<Duration>,
    pub status_checked: Duration,
}

impl Tracked {
    /// Notes that the agent makes a request. Returns whether a gate has held the same call already.
    pub fn asks(&mut self, request: &NewRequest) -> bool {
        if request.source.subagent.is_none() {
            self.works();
        }
        self.own.activity = Some(activity(&request.call));
        let earlier = self
            .gated
            .iter()
            .position(|(subagent, call)| *subagent == request.source.subagent && call.is(&request.call));
        earlier.map(|index| self.gated.remove(index)).is_some() && !request.gate
    }

    /// Notes that the request was opened.
    pub fn holds(&mut self, request: &NewRequest) {
        self.open += 1;
        if request.gate {
            push_bounded(&mut self.gated, (request.source.subagent.clone(), request.call.clone()));
        } else if request.wait == Wait::Shared {
            // The card stands for the desk's prompt now.
            self.end_prompt(|prompt| prompt.call.as_ref().is_none_or(|call| call.is(&request.call)));
        }
    }

    pub fn lets_go(&mut self, now: Now) {
        self.open -= 1;
        self.active = now.clock;
    }

    pub fn remember(&mut self, unsettled: Unsettled) {
        push_bounded(&mut self.unsettled, unsettled);
    }

    /// The main agent is at work, so news of its last turn is stale.
    pub fn works(&mut self) {
        self.own.state = State::Running;
        self.end_prompt(|prompt| !prompt.dialog);
        self.forget_last_turn();
    }

    /// Lets go of the push that a finished or failed turn is owed.
    pub fn forget_last_turn(&mut self) {
        self.owed.take_if(|(wake, _)| *wake != Wake::NeedsYou);
    }

    /// The desk is prompting. The same prompt is never owed a second push.
    pub fn prompts(&mut self, prompt: Prompt, worth_a_push: bool) {
        if worth_a_push && !self.has_dialog() {
            self.owed = Some((Wake::NeedsYou, prompt.since));
        }
        self.prompt = Some(prompt);
    }

    fn is_prompting(&self) -> bool {
        self.open > 0 || self.has_dialog()
    }

    pub fn has_dialog(&self) -> bool {
        self.prompt.as_ref().is_some_and(|prompt| prompt.dialog)
    }

    pub fn end_prompt(&mut self, is_over: impl FnOnce(&Prompt) -> bool) {
        if self.prompt.take_if(|prompt| is_over(prompt)).is_some() {
            self.owed.take_if(|(wake, _)| *wake == Wake::NeedsYou);
        }
    }
}

fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    if list.len() == REMEMBERED {
        list.remove(0);
    }
    list.push(item);
}

/// A call in a few words.
pub fn activity(call: &Call) -> String {
    if call.target.is_empty() { call.tool.clone() } else { format!("{}: {}", call.tool, call.target) }
}

impl Inbox {
    /// The session that `source` names, which begins now if it is new to us.
    pub(super) fn track(&mut self, source: &Source, now: Now) -> Option<&mut Tracked> {
        let id = source.session.as_ref()?;
        if self.sessions.len() >= limits::SESSIONS && !self.sessions.contains_key(id) {
            let quietest =
                self.sessions.iter().min_by_key(|(_, session)| (session.open > 0, session.active))?.0.clone();
            self.end_session(&quietest, now);
        }
        let session = self.sessions.entry(id.clone()).or_insert_with(|| {
            let Source { agent, project, path, .. } = source.clone();
            Tracked {
                own: Session { id: id.clone(), agent, project, path, ..Session::default() },
                ..Tracked::default()
            }
        });
        session.own.parent = source.parent.clone().or(session.own.parent.take());
        (session.headless, session.active) = (source.headless, now.clock);
        Some(session)
    }

    pub(super) fn session_mut(&mut self, source: &Source) -> Option<&mut Tracked> {
        self.sessions.get_mut(source.session.as_ref()?)
    }

    /// A live session, as clients know it.
    pub fn session(&self, id: &SessionId) -> Option<&Session> {
        self.sessions.get(id)?.shown.as_ref()
    }

    /// Says why no message can be sent to a session, if none can, and whether a turn of its can fail with
    /// no hook to report it. Clients hear with its next change.
    pub fn describe(&mut self, source: &Source, no_send: Option<String>, fails_silently: bool, now: Now) {
        if let Some(session) = self.track(source, now) {
            session.own.no_send = no_send;
            session.fails_silently |= fails_silently;
        }
    }

    /// Whether a card or a dialog is open in this session, so that typing there could answer it.
    pub fn is_prompting(&self, id: &SessionId) -> bool {
        self.sessions.get(id).is_some_and(Tracked::is_prompting)
    }

    /// Tells clients of a session, if it has changed.
    pub(super) fn publish(&mut self, id: Option<&SessionId>, now: Now) {
        let Some(session) = id.and_then(|id| self.sessions.get_mut(id)) else { return };
        let mut current = session.own.clone();
        current.waiting = session.prompt.as_ref().map(|prompt| prompt.message.clone());
        current.prompting = session.is_prompting();
        if session.open > 0 || session.prompt.is_some() {
            current.state = State::NeedsYou;
        }
        let in_same_state = session.shown.as_ref().filter(|shown| shown.state == current.state);
        current.since = in_same_state.map_or(now.unix_ms, |shown| shown.since);
        let current = summary::summarise(current, session.open > 0);
        if session.shown.as_ref() != Some(&current) {
            session.shown = Some(current.clone());
            self.broadcast(Event::Session(current));
        }
    }
}
