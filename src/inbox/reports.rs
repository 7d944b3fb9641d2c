//! What an agent's events mean: for its session, for cards that the desk answered, and for verdicts
//! that may have come second.
//!
//! An event speaks only for its own session and subagent, and for the call that it names.

use super::requests::{Ending, Open};
use super::sessions::{Prompt, Source, activity};
use super::{Inbox, Now};
use crate::protocol::api::{self, Failing, Session, State};
use crate::protocol::history::{Entry, Kind};
use crate::protocol::hook::{Call, Event};
use crate::protocol::{Outcome, SessionId, Wait, Wake};

impl Inbox {
    pub fn report(&mut self, source: &Source, event: Event, now: Now) {
        let Some(id) = &source.session else { return };
        self.track(source, now);
        match &event {
            Event::Ended => return self.end_session(id, now),
            Event::ToolFinished(call) | Event::ToolFailed { call, .. } => {
                self.call_ended(source, call, true, now)
            }
            Event::ToolBlocked { call, .. } => self.call_ended(source, call, false, now),
            Event::Answered { call, allowed } => self.call_ended(source, call, *allowed, now),
            Event::CallsEnded(calls) => {
                calls.iter().for_each(|call| self.call_ended(source, call, false, now))
            }
            Event::Interrupted { refusing } => self.turn_ended(source, *refusing, now),
            Event::Finished { .. } | Event::Failed { .. } => self.turn_ended(source, false, now),
            Event::SubagentEnded if source.subagent.is_some() => self.turn_ended(source, false, now),
            _ => {}
        }
        if let Some(entry) = self.update_session(source, event, now) {
            self.note(entry, now);
        }
        self.publish(Some(id), now);
    }

    /// Returns the line of history that the event deserves.
    fn update_session(&mut self, source: &Source, event: Event, now: Now) -> Option<Entry> {
        let session = self.session_mut(source)?;
        let is_main = source.subagent.is_none();
        let shows_work = matches!(
            event,
            Event::Working
                | Event::ToolStarted(_)
                | Event::ToolFinished(_)
                | Event::ToolFailed { .. }
                | Event::ToolBlocked { .. }
        );
        if shows_work {
            session.end_prompt(|prompt| prompt.subagent == source.subagent && prompt.call.is_none());
            if is_main {
                session.works();
            }
        }
        let own = &mut session.own;
        let (state, wake, kind, text) = match event {
            Event::Finished { message } if is_main => (State::Idle, Wake::Finished, Kind::Finished, message),
            Event::Failed { cause } if is_main => (State::Failed, Wake::Stuck, Kind::Failed, cause),
            Event::ToolBlocked { call, reason } => {
                (own.activity, own.blocked) = (None, Some(format!("{} ({reason})", activity(&call))));
                return Some(Entry {
                    tool: Some(call.tool),
                    message: Some(reason),
                    ..source.entry(Kind::Blocked, call.target)
                });
            }
            // A card or a fuller message says it already; and a failed turn is not merely waiting.
            Event::NeedsYou { message, dialog } => {
                let is_news =
                    session.open == 0 && (dialog || own.state != State::Failed) && !session.has_dialog();
                if is_news {
                    session.prompts(
                        Prompt {
                            message,
                            dialog,
                            subagent: source.subagent.clone(),
                            call: None,
                            since: now.clock,
                        },
                        dialog,
                    );
                }
                return None;
            }
            other => {
                follow_work(own, other, is_main);
                return None;
            }
        };
        (own.state, own.activity, own.message) =
            (state, None, Some(text.clone()).filter(|text| !text.is_empty()));
        if own.parent.is_some() {
            return None;
        }
        session.owed.get_or_insert((wake, now.clock));
        Some(source.entry(kind, text))
    }

    /// One call is over, and either `ran` or was refused. Of equal calls, the oldest is meant.
    fn call_ended(&mut self, source: &Source, call: &Call, ran: bool, now: Now) {
        let Some(session) = self.session_mut(source) else { return };
        let is_it = |subagent: &Option<String>, other: &Call| *subagent == source.subagent && other.is(call);
        session.gated.retain(|(subagent, gated)| !is_it(subagent, gated));
        let has_open = session.open > 0;
        if let Some(index) = session.unsettled.iter().position(|ended| is_it(&ended.subagent, &ended.call)) {
            let entry = session.unsettled.remove(index).entry;
            let outcome = match (entry.outcome, ran) {
                (Some(Outcome::Allowed), true) => Outcome::Allowed,
                (Some(Outcome::Denied), false) => Outcome::Denied,
                _ => Outcome::Desk,
            };
            self.revise(entry, outcome);
        } else if has_open
            && let Some(&seq) =
                self.select(|open| is_from(open, source) && open.request.call.is(call)).first()
        {
            self.overtaken(seq, now);
        }
        if let Some(session) = self.session_mut(source) {
            session.end_prompt(|prompt| {
                prompt.call.as_ref().is_some_and(|other| is_it(&prompt.subagent, other))
            });
        }
    }

    /// All calls of one agent or subagent are over, perhaps because the desk was `refusing` the last.
    fn turn_ended(&mut self, source: &Source, refusing: bool, now: Now) {
        let open = self.select(|open| is_from(open, source));
        let Some(session) = self.session_mut(source) else { return };
        session.gated.retain(|(subagent, _)| *subagent != source.subagent);
        session.end_prompt(|prompt| prompt.subagent == source.subagent);
        let ended: Vec<_> =
            session.unsettled.extract_if(.., |ended| ended.subagent == source.subagent).collect();
        let refused = ended.len().checked_sub(1).filter(|_| refusing && open.is_empty());
        for (index, ended) in ended.into_iter().enumerate() {
            let outcome = ended.entry.outcome.filter(|_| refused != Some(index));
            self.revise(ended.entry, outcome.unwrap_or(Outcome::Desk));
        }
        open.into_iter().for_each(|seq| self.overtaken(seq, now));
    }

    /// Ends a request that the agent has moved past. If the desk showed it, the desk answered it.
    fn overtaken(&mut self, seq: u64, now: Now) {
        let shared = self.requests[&seq].request.wait == Wait::Shared;
        self.close(seq, if shared { Outcome::Desk } else { Outcome::Withdrawn }, Ending::default(), now);
    }

    pub(super) fn end_session(&mut self, id: &SessionId, now: Now) {
        let Some(session) = self.sessions.remove(id) else { return };
        for seq in self.select(|open| open.request.source.session.as_ref() == Some(id)) {
            self.close(seq, Outcome::Withdrawn, Ending::default(), now);
        }
        // A headless run ends within moments of its last turn, and the news must outlive it.
        if let Some((wake, _)) = session.owed.filter(|(wake, _)| session.headless && *wake != Wake::NeedsYou)
        {
            self.push(wake, now);
        }
        let last =
            Session { state: State::Ended, since: now.unix_ms, activity: None, waiting: None, ..session.own };
        self.broadcast(api::Event::Session(super::summary::summarise(last, false)));
    }
}

fn is_from(open: &Open, source: &Source) -> bool {
    open.request.source.session == source.session && open.request.source.subagent == source.subagent
}

/// Keeps up with what a session is doing within a turn.
fn follow_work(own: &mut Session, event: Event, is_main: bool) {
    match event {
        Event::Working => own.blocked = None,
        Event::ToolStarted(call) => own.activity = Some(activity(&call)),
        Event::ToolFinished(call) => {
            (own.activity, own.blocked) = (None, None);
            own.failing.take_if(|failing| failing.tool == call.tool);
        }
        Event::ToolFailed { call, error } => {
            let before = own
                .failing
                .take()
                .filter(|failing| failing.tool == call.tool)
                .map_or(0, |failing| failing.count);
            (own.activity, own.failing) = (None, Some(Failing { tool: call.tool, count: before + 1, error }));
        }
        Event::CallsEnded(_) | Event::SubagentEnded => own.activity = None,
        Event::Interrupted { .. } if is_main => (own.state, own.activity) = (State::Idle, None),
        _ => {}
    }
}
