//! The wait rules: whether a request opens, how long it stays open, and how it ends.

use super::calls::Unsettled;
use super::desk::Sighting;
use super::sessions::{Prompt, RecordKind, Source, Worker};
use super::{Effect, Inbox, Now, summary};
use crate::protocol::api::{self, Actor, Event, Resolved};
use crate::protocol::card::Card;
use crate::protocol::history::{self, Entry};
use crate::protocol::hook::{Call, Verdict};
use crate::protocol::{Outcome, Question, RequestId, SessionId, Silence, Wait, limits};
use std::sync::Arc;
use std::time::Duration;

const DAEMON_STOPPED: &str = "The daemon stopped.";

/// A request, with its card made.
pub struct NewRequest {
    pub source: Source,
    pub call: Call,
    pub card: Arc<Card>,
    /// What history keeps of it.
    pub text: String,
    /// Its questions as the agent wrote them, before escaping.
    pub questions: Vec<Question>,
    pub wait: Wait,
    pub silence: Silence,
    pub gate: bool,
    /// Roughly the memory that it takes.
    pub bytes: usize,
    pub asker: Asker,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asker {
    Agent,
    /// `reins ask`, with its `--timeout`.
    Script(Option<Duration>),
}

/// What an open request waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// A sign that an attached phone really has it.
    Offered,
    /// A phone that was pushed.
    AwaitingPush,
    /// An answer.
    Answerable,
}

pub struct OpenRequest {
    pub id: RequestId,
    pub seq: u64,
    pub request: NewRequest,
    pub opened: Now,
    /// When the agent made it, as Unix time in milliseconds. That may be before this daemon started.
    pub asked: u64,
    pub phase: Phase,
    /// When the phase ends.
    pub deadline: Duration,
    /// The deadline that clients are told. In `Offered`, it is the one that their ack will earn.
    promised: Duration,
    pub pushed: bool,
    pub sighting: Sighting,
}

/// Who ended a request, and with what.
#[derive(Default)]
pub struct Ending {
    pub by: Option<Actor>,
    pub verdict: Option<Verdict>,
    pub message: Option<String>,
    /// Whether its hook goes on waiting, as a spare for an equal call.
    pub keeps_hook: bool,
}

impl Ending {
    /// For a request that goes to the desk unanswered, though no device has left it there.
    pub fn because(reason: &str) -> Self {
        Self { message: Some(reason.into()), ..Self::default() }
    }
}

impl OpenRequest {
    pub fn view(&self, now: Now) -> api::Request {
        let NewRequest { source, call, card, wait, silence, gate, .. } = &self.request;
        api::Request {
            id: self.id.clone(),
            seq: self.seq,
            session: source.session.clone(),
            agent: source.agent.clone(),
            project: source.project.clone(),
            title: source.title.clone(),
            path: Some(source.path.clone()),
            branch: source.branch.clone(),
            worktree: source.worktree.clone(),
            tool: call.tool.clone(),
            wait: *wait,
            silence: *silence,
            gate: *gate,
            if_unanswered: summary::if_unanswered(*wait, *silence, *gate),
            at: self.asked,
            left_ms: self.promised.saturating_sub(now.clock).as_millis() as u64,
            card: card.clone(),
        }
    }

    pub fn is_question(&self) -> bool {
        self.request.asker != Asker::Agent
    }

    pub fn is_from(&self, session: &SessionId, worker: &Worker) -> bool {
        self.request.source.session.as_ref() == Some(session) && self.request.source.worker.is(worker)
    }

    /// What history is to say of a held prompt if the daemon crashes.
    pub fn entry_after_crash(&self) -> Entry {
        let (id, message) = (self.id.0.clone(), Some(DAEMON_STOPPED.into()));
        Entry { id, message, ..self.request.entry(Outcome::Desk) }
    }

    /// Whether ending it in silence brings up a prompt at the desk.
    pub fn holds_a_prompt(&self) -> bool {
        self.request.wait == Wait::Holding && self.request.silence == Silence::Prompts
    }
}

impl NewRequest {
    fn entry(&self, outcome: Outcome) -> Entry {
        Entry {
            tool: Some(self.call.tool.clone()),
            outcome: Some(outcome),
            confirmed: Some(true),
            ..self.source.entry(history::Kind::Request, self.text.clone())
        }
    }

    pub(super) fn prompt(&self, since: u64) -> Prompt {
        let message = format!("Waiting at the desk: {}", self.card.summary);
        Prompt { call: Some(self.call.clone()), ..Prompt::new(message, &self.source.worker, since) }
    }

    /// Whether a verdict has counted as soon as its shim has it. While a hook holds a call the desk cannot
    /// answer first and nothing overrules a deny, but a rule or another hook can overrule an allow.
    fn is_decided_by(&self, outcome: Outcome) -> bool {
        (self.wait == Wait::Holding && outcome == Outcome::Denied)
            || (self.has_no_evidence() && !self.changes_files())
    }

    /// Whether nothing but its shim will tell if an allow counted.
    pub fn has_no_evidence(&self) -> bool {
        self.wait == Wait::Holding && self.source.record == RecordKind::None
    }
}

impl Inbox {
    pub fn has_room(&self, request: &NewRequest) -> bool {
        self.requests.len() < limits::OPEN_REQUESTS && self.open_bytes + request.bytes <= limits::OPEN_BYTES
    }

    /// Opens a request, unless the rules say to return at once.
    pub fn open(&mut self, mut request: NewRequest, now: Now) -> Option<RequestId> {
        let held_before = self.track(&request.source, now).is_some_and(|session| {
            request.source.title = session.own.title.clone();
            session.asks(&request, now)
        });
        self.check_input(&request.source, &request.call);
        let has_room = self.has_room(&request);
        let attached = self.any_attached(now);
        // The clients that an earlier daemon showed it to are on their way back.
        let has_audience = self.paired || attached || request.source.first_said.is_some();
        let own_timeout = if let Asker::Script(timeout) = request.asker { timeout } else { None };
        let timeout = own_timeout.unwrap_or(self.timeout);
        let (phase, first_wait, whole_wait) = match request.wait {
            _ if !has_room || !has_audience => return self.pass(request, now),
            Wait::Shared => (Phase::Answerable, limits::SHARED_WAIT, limits::SHARED_WAIT),
            Wait::Holding if held_before => return self.pass(request, now),
            Wait::Holding if attached => {
                (Phase::Offered, self.ack_wait(request.bytes, now).min(timeout), timeout)
            }
            Wait::Holding if own_timeout.is_some() => (Phase::Answerable, timeout, timeout),
            Wait::Holding if self.may_await_push(&request, now) => {
                (Phase::AwaitingPush, limits::PUSH_HOLD, limits::PUSH_HOLD)
            }
            Wait::Holding => return self.pass(request, now),
        };
        let (seq, id) = self.next_id();
        let id = RequestId(id);
        if let Some(session) = self.session_mut(&request.source) {
            session.holds(&request);
        }
        let source = request.source.session.clone();
        self.open_bytes += request.bytes;
        self.note_card_sent(seq, request.bytes, now);
        let (deadline, promised) = (now.clock + first_wait, now.clock + whole_wait);
        let open = OpenRequest {
            id: id.clone(),
            seq,
            asked: request.source.first_said.unwrap_or(now.unix_ms),
            request,
            opened: now,
            phase,
            deadline,
            promised,
            pushed: false,
            sighting: Sighting::default(),
        };
        self.effects.push(Effect::Grant(id.clone(), deadline));
        self.broadcast(Event::Request(open.view(now)));
        self.requests.insert(seq, open);
        if phase == Phase::AwaitingPush || (own_timeout.is_some() && !attached) {
            self.push_for_hold(seq, now);
        }
        self.publish(source.as_ref(), now);
        Some(id)
    }

    /// Lets a request go by unopened. A gate's is not worth a trace: the agent's own rules come next.
    fn pass(&mut self, request: NewRequest, now: Now) -> Option<RequestId> {
        let prompts = request.silence == Silence::Prompts;
        if !request.gate && self.paired {
            let entry = request.entry(if prompts { Outcome::Desk } else { Outcome::Expired });
            self.note(Entry { message: prompts.then(|| "No phone was asked.".into()), ..entry }, now);
        }
        let worth_a_push = !self.pushes.is_cooling(now);
        if let Some(session) = self.session_mut(&request.source).filter(|_| prompts && !request.gate) {
            session.add_prompt(request.prompt(now.unix_ms), worth_a_push, now);
        }
        self.publish(request.source.session.as_ref(), now);
        None
    }

    /// A person is looking at every request up to `seen`, so holds on those get their full time.
    pub(super) fn attend(&mut self, seen: u64, now: Now) {
        let waiting = self
            .requests
            .range(..=seen)
            .filter(|(_, open)| open.phase != Phase::Answerable && now.clock < open.deadline);
        for (seq, phase, promised) in
            waiting.map(|(&seq, open)| (seq, open.phase, open.promised)).collect::<Vec<_>>()
        {
            let deadline = if phase == Phase::Offered { promised } else { now.clock + self.timeout };
            self.extend(seq, Phase::Answerable, deadline, now);
        }
    }

    fn extend(&mut self, seq: u64, phase: Phase, deadline: Duration, now: Now) {
        let Some(open) = self.requests.get_mut(&seq) else { return };
        let promised = std::mem::replace(&mut open.promised, deadline);
        (open.phase, open.deadline) = (phase, deadline);
        let id = open.id.clone();
        self.effects.push(Effect::Grant(id.clone(), deadline));
        if promised != deadline {
            self.broadcast(Event::Deadline {
                id,
                left_ms: deadline.saturating_sub(now.clock).as_millis() as u64,
            });
        }
    }

    pub(super) fn expire(&mut self, now: Now) {
        for seq in self.select(|open| open.deadline <= now.clock) {
            let open = &self.requests[&seq];
            let (opened, hold_until) = (open.opened.clock, open.opened.clock + limits::PUSH_HOLD);
            match open.phase {
                Phase::Offered
                    if matches!(open.request.asker, Asker::Script(Some(_))) && now.clock < open.promised =>
                {
                    self.extend(seq, Phase::Answerable, open.promised, now);
                    self.doubt_phones(opened);
                    self.push_for_hold(seq, now);
                    continue;
                }
                Phase::Offered if opened + limits::ACK_WAIT < open.promised => {
                    let awaits_push = now.clock < hold_until && self.may_await_push(&open.request, now);
                    self.doubt_phones(opened);
                    if awaits_push {
                        self.extend(seq, Phase::AwaitingPush, hold_until, now);
                        self.push_for_hold(seq, now);
                        continue;
                    }
                }
                Phase::AwaitingPush if !self.every_push_fails() => self.pushes.cool_down(now),
                _ => {}
            }
            self.close(seq, Outcome::Expired, Ending::default(), now);
        }
    }

    /// Ends every hold that keeps a prompt from the desk.
    pub fn release(&mut self, now: Now) -> Vec<RequestId> {
        let held = self.select(OpenRequest::holds_a_prompt);
        held.into_iter()
            .filter_map(|seq| self.close(seq, Outcome::Desk, Ending::because("It was released."), now))
            .map(|unsettled| RequestId(unsettled.entry.id))
            .collect()
    }

    /// Ends a request whose shim has gone.
    pub fn withdraw(&mut self, id: &RequestId, now: Now) {
        self.drop_spare_hook(id);
        if let Some(seq) = self.find(id) {
            self.close_unsettled(seq, Outcome::Withdrawn, Ending::default(), now);
        }
    }

    /// Ends every request, because the daemon is stopping.
    pub fn withdraw_all(&mut self, now: Now) {
        for seq in self.select(|open| !open.holds_a_prompt()) {
            self.close(seq, Outcome::Withdrawn, Ending::default(), now);
        }
        for seq in self.select(|_| true) {
            self.close(seq, Outcome::Desk, Ending::because(DAEMON_STOPPED), now);
        }
    }

    /// Corrects a verdict that never reached its shim.
    pub fn undelivered(&mut self, id: &RequestId) {
        let is_its_verdict = |entry: &&Entry| {
            entry.id == id.0 && matches!(entry.outcome, Some(Outcome::Allowed | Outcome::Denied))
        };
        if let Some(entry) = self.recent.iter().rfind(is_its_verdict).cloned() {
            self.sessions.values_mut().for_each(|session| session.calls.forget(id));
            self.revise(entry, Outcome::Withdrawn, None);
        }
    }

    pub(super) fn find(&self, id: &RequestId) -> Option<u64> {
        let seq = id.0.rsplit_once('-')?.1.parse().ok()?;
        self.requests.get(&seq).filter(|open| open.id == *id).map(|_| seq)
    }

    pub(super) fn select(&self, wanted: impl Fn(&OpenRequest) -> bool) -> Vec<u64> {
        self.requests.values().filter(|open| wanted(open)).map(|open| open.seq).collect()
    }

    /// Ends a request. If the desk shows it or it has a verdict, it is remembered until the agent shows what
    /// became of its call.
    pub(super) fn close_unsettled(&mut self, seq: u64, outcome: Outcome, ending: Ending, now: Now) {
        let has_verdict = ending.verdict.is_some();
        let is_in_doubt = |ended: &Unsettled| match ended.wait {
            Wait::Shared => true,
            Wait::Holding => has_verdict && (ended.entry.confirmed == Some(false) || !ended.gate),
        };
        if let Some(ended) = self.close(seq, outcome, ending, now).filter(is_in_doubt)
            && let Some(session) = ended.entry.session.as_ref().and_then(|id| self.sessions.get_mut(id))
        {
            session.calls.remember(ended);
        }
    }

    /// The one place where a request ends.
    pub(super) fn close(
        &mut self,
        seq: u64,
        outcome: Outcome,
        ending: Ending,
        now: Now,
    ) -> Option<Unsettled> {
        let open = self.requests.remove(&seq)?;
        let request = &open.request;
        self.open_bytes -= request.bytes;
        let confirmed = ending.verdict.is_none() || request.is_decided_by(outcome);
        if outcome == Outcome::Allowed {
            self.note_allow(&open.id, request);
        }
        let left_by_a_phone = outcome == Outcome::Desk && ending.by.is_some();
        let goes_to_the_desk = outcome == Outcome::Expired
            || left_by_a_phone
            || (outcome == Outcome::Desk && open.holds_a_prompt());
        if let Some(session) = self.session_mut(&request.source) {
            session.lets_go(&request.source.worker, now);
            if goes_to_the_desk && request.silence == Silence::Prompts {
                session.add_prompt(
                    request.prompt(now.unix_ms),
                    outcome == Outcome::Expired && !open.pushed,
                    now,
                );
            }
        }
        let Ending { by, verdict, message, keeps_hook } = ending;
        let entry = Entry {
            id: open.id.0.clone(),
            at: now.unix_ms,
            confirmed: Some(confirmed),
            by: by.clone(),
            message,
            ..request.entry(outcome)
        };
        let result = summary::result(&entry).phrase.into();
        self.broadcast(Event::Resolved(Resolved { id: open.id.clone(), outcome, confirmed, by, result }));
        self.record(entry.clone());
        if !keeps_hook {
            self.end_hooks(&open, verdict);
        }
        self.publish(entry.session.as_ref(), now);
        let NewRequest { source, call, wait, gate, .. } = open.request;
        Some(Unsettled { worker: source.worker, call, entry, wait, gate, from: open.asked, until: None })
    }

    /// Confirms or corrects how a request ended, for the phones and in history.
    pub(super) fn revise(&mut self, mut entry: Entry, outcome: Outcome, why: Option<&str>) {
        if entry.outcome != Some(outcome) {
            (entry.by, entry.message) = (None, why.map(String::from));
        } else if entry.confirmed == Some(true) {
            return;
        }
        (entry.outcome, entry.confirmed, entry.revision) = (Some(outcome), Some(true), entry.revision + 1);
        self.broadcast(Event::Resolved(Resolved {
            id: entry.id.as_str().into(),
            outcome,
            confirmed: true,
            by: entry.by.clone(),
            result: summary::result(&entry).phrase.into(),
        }));
        self.record(entry);
    }
}
