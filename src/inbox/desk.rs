//! What no hook reports and must be looked at: whether an agent lives, whether its desk shows a
//! prompt, whether a person is typing there, and whether a turn has failed without a word. The inbox
//! says where to look, and is told what was seen.

use super::requests::{Ending, Open};
use super::sessions::{Prompt, Source, Tracked};
use super::{Inbox, Now};
use crate::protocol::api::State;
use crate::protocol::hook::Event;
use crate::protocol::{Away, DeskStatus, Outcome, SessionId, Wait, limits};
use std::collections::HashMap;
use std::time::Duration;

/// How often a desk that shows a shared request is looked at.
const QUICK: Duration = Duration::from_millis(100);
/// How often anything else is.
const SLOW: Duration = Duration::from_secs(1);
/// Longer than the gap between two consecutive dialogs, which is about 100 ms.
const DIALOG_GAP: Duration = Duration::from_millis(250);
/// Longer than a dialog takes to appear after its hook has started.
const DIALOG_DELAY: Duration = Duration::from_secs(2);

/// A session to look at.
#[derive(Debug, PartialEq)]
pub struct Probe {
    pub session: SessionId,
    /// Whether typing matters now. It is the costly part.
    pub typing: bool,
}

/// What was seen, starting at `at`.
#[derive(Clone, Copy, Debug)]
pub struct Observation {
    pub at: Now,
    pub alive: bool,
    pub status: Option<DeskStatus>,
    /// If it was asked for: the Unix time of the last input, where there is any telling.
    pub typed: Option<Option<u64>>,
}

/// What the desk has shown while a shared request was open.
#[derive(Default)]
pub struct Sighting {
    prompted: bool,
    clear_since: Option<Duration>,
}

impl Sighting {
    /// Whether the desk has answered the request that was `opened` then.
    fn is_answered(&mut self, opened: Now, status: DeskStatus, now: Now) -> bool {
        if status.prompting {
            *self = Self { prompted: true, clear_since: None };
            return false;
        }
        // The dialog may have come and gone between two looks.
        let came = self.prompted || status.since.is_some_and(|since| since > opened.unix_ms);
        let clear_for = now.clock - *self.clear_since.get_or_insert(now.clock);
        clear_for >= DIALOG_GAP && (came || now.clock >= opened.clock + DIALOG_DELAY)
    }
}

impl Inbox {
    /// How soon there is something to look at or a deadline to apply. `None` lets the daemon sleep.
    pub fn pace(&self) -> Option<Duration> {
        let has_news = |session: &Tracked| session.owed.is_some() || may_fail_silently(session);
        let may_push = || self.pushes.is_on() && self.sessions.values().any(has_news);
        let is_watched = !self.phones.is_empty() && !self.sessions.is_empty();
        if self.requests.is_empty() {
            (is_watched || may_push() || self.has_push_retries()).then_some(SLOW)
        } else {
            Some(QUICK)
        }
    }

    /// The sessions that are due a look, or with `all` every one.
    pub fn probes(&self, all: bool, now: Now) -> Vec<Probe> {
        let mut needs: HashMap<&SessionId, (bool, bool)> = HashMap::new();
        for open in self.requests.values() {
            if let Some(id) = &open.request.source.session {
                let (quick, typing) = needs.entry(id).or_default();
                *quick |= open.request.wait == Wait::Shared;
                *typing |= open.holds_a_prompt() || self.awaits_push(open, now);
            }
        }
        let probe = |(id, session): (&SessionId, &Tracked)| {
            let (quick, typing) = needs.get(id).copied().unwrap_or_default();
            let owed = session.owed.filter(|_| self.pushes.is_on()).map(|(_, since)| since);
            let stale =
                session.typing_checked.is_none_or(|then| then + SLOW <= now.clock || Some(then) < owed);
            let typing = (typing || owed.is_some()) && stale && !session.headless;
            (all || quick || typing || session.status_checked + SLOW <= now.clock)
                .then(|| Probe { session: id.clone(), typing })
        };
        self.sessions.iter().filter_map(probe).collect()
    }

    /// Whether to look for a failure that no hook reports: it could have happened, and someone would hear of it.
    pub fn suspects_failure(&self, id: &SessionId, regardless: bool) -> bool {
        let is_heard = regardless || !self.phones.is_empty() || self.pushes.is_on();
        is_heard && self.sessions.get(id).is_some_and(may_fail_silently)
    }

    /// Reports the failure that a look begun `at` has found, unless the session has moved on since.
    pub fn found_failure(&mut self, id: &SessionId, failure: Event, at: Now, now: Now) {
        let is_current = |session: &&Tracked| may_fail_silently(session) && session.active <= at.clock;
        let Some(Tracked { own, headless, .. }) = self.sessions.get(id).filter(is_current) else { return };
        let source = Source {
            session: Some(id.clone()),
            agent: own.agent.clone(),
            project: own.project.clone(),
            headless: *headless,
            ..Source::default()
        };
        self.report(&source, failure, now);
    }

    /// Whether a holding request from `source` would be held for a push, so that typing must be looked
    /// at first. The session begins now if it is new.
    pub fn would_await_push(&mut self, source: &Source, now: Now) -> bool {
        let has_desk = self.track(source, now).is_some_and(|session| !session.headless);
        has_desk && self.pushes.is_on() && !self.pushes.is_cooling(now) && !self.any_attached(now)
    }

    /// Takes note of what was seen of several sessions.
    pub fn observe(&mut self, seen: &HashMap<SessionId, Observation>, now: Now) {
        for (id, observation) in seen {
            self.observe_session(id, observation, now);
        }
        let mut answered = Vec::new();
        for open in self.requests.values_mut() {
            let Some(id) = &open.request.source.session else { continue };
            let Some(observation) = seen.get(id).filter(|seen| open.opened.clock <= seen.at.clock) else {
                continue;
            };
            let typed =
                self.sessions.get(id).and_then(|session| session.typed).filter(|_| self.away != Away::On);
            if desk_took_over(open, observation, typed) {
                answered.push(open.seq);
            }
        }
        for seq in answered {
            self.close_unsettled(seq, Outcome::Desk, Ending::default(), now);
        }
    }

    fn observe_session(&mut self, id: &SessionId, seen: &Observation, now: Now) {
        if !seen.alive {
            return self.end_session(id, now);
        }
        let Some(session) = self.sessions.get_mut(id) else { return };
        session.status_checked = seen.at.clock;
        if let Some(typed) = seen.typed {
            // A time in the future is a clock that has jumped, and tells nothing.
            let ago = typed.and_then(|typed| now.unix_ms.checked_sub(typed)).map(Duration::from_millis);
            (session.typed, session.typing_checked) =
                (ago.and_then(|ago| now.clock.checked_sub(ago)), Some(seen.at.clock));
        }
        let Some(status) = seen.status else { return };
        // Not every agent has a hook for a turn that the desk cuts short.
        if status.idle
            && session.own.state == State::Running
            && session.active + DIALOG_DELAY <= seen.at.clock
        {
            (session.own.state, session.own.activity) = (State::Idle, None);
        }
        if !status.prompting {
            session.end_prompt(|prompt| prompt.dialog && prompt.since + DIALOG_DELAY <= seen.at.clock);
        } else if session.open == 0
            && session.prompt.is_none()
            && session.own.state == State::Running
            && session.active + DIALOG_DELAY <= seen.at.clock
        {
            let message = "A prompt is open at the desk".into();
            session.prompts(
                Prompt { message, dialog: true, subagent: None, call: None, since: now.clock },
                true,
            );
        }
        self.publish(Some(id), now);
    }

    /// Whether the user is at this session's desk. Scripts and headless runs have none.
    pub(super) fn is_at_desk(&self, id: Option<&SessionId>, now: Now) -> bool {
        let session = id.and_then(|id| self.sessions.get(id)).filter(|session| !session.headless);
        session.is_some_and(|session| match self.away {
            Away::On => false,
            Away::Off => true,
            Away::Auto => session.typed.is_some_and(|typed| now.clock < typed + limits::PRESENCE),
        })
    }
}

fn may_fail_silently(session: &Tracked) -> bool {
    session.fails_silently && session.own.state == State::Running
}

/// Whether the desk has answered a shared request, or a person has come back to a held one.
fn desk_took_over(open: &mut Open, seen: &Observation, typed: Option<Duration>) -> bool {
    match open.request.wait {
        Wait::Shared => {
            seen.status.is_some_and(|status| open.sighting.is_answered(open.opened, status, seen.at))
        }
        Wait::Holding => open.holds_a_prompt() && typed.is_some_and(|typed| typed > open.opened.clock),
    }
}
