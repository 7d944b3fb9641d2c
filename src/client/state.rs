//! Folds one machine's events into its present state. Every Rust client uses this fold.

use crate::protocol::api::{Actor, Event, Session, State};
use crate::protocol::history::Entry;
use crate::protocol::message::Message;
use crate::protocol::{MessageId, RequestId, SessionId, limits};
use std::collections::BTreeMap;
use std::time::Duration;

#[derive(Default)]
pub struct MachineState {
    /// Who this client is there.
    pub device: Actor,
    /// The open requests, each with its deadline on this client's clock.
    pub deadlines: BTreeMap<RequestId, Duration>,
    /// The live sessions.
    pub sessions: BTreeMap<SessionId, Session>,
    /// Whether the machine lets devices send and stop.
    pub steering: bool,
    /// The messages that their agents' records do not show.
    pub messages: BTreeMap<MessageId, Message>,
    /// The latest entries, newest first.
    pub history: Vec<Entry>,
}

impl MachineState {
    pub fn apply(&mut self, event: &Event, now: Duration) {
        let after = |left_ms: u64| now + Duration::from_millis(left_ms);
        match event {
            Event::Hello(hello) => {
                (self.device, self.steering) = (hello.device.clone(), hello.steering);
                // The snapshot that follows has every one that is still open.
                self.messages.clear();
            }
            Event::Message(message) if message.state.is_closed() => drop(self.messages.remove(&message.id)),
            Event::Message(message) => drop(self.messages.insert(message.id.clone(), message.clone())),
            Event::Request(request) => {
                self.deadlines.insert(request.id.clone(), after(request.left_ms));
            }
            Event::Deadline { id, left_ms } => {
                self.deadlines.entry(id.clone()).and_modify(|deadline| *deadline = after(*left_ms));
            }
            Event::Resolved(resolved) => _ = self.deadlines.remove(&resolved.id),
            Event::Session(session) if session.state == State::Ended => {
                drop(self.sessions.remove(&session.id))
            }
            Event::Session(session) => drop(self.sessions.insert(session.id.clone(), session.clone())),
            Event::History(entry) => {
                self.history.retain(|old| old.id != entry.id);
                let place = self.history.partition_point(|other| other.at > entry.at);
                self.history.insert(place, entry.clone());
                self.history.truncate(limits::RECENT_ENTRIES);
            }
            _ => {}
        }
    }

    pub fn is_open(&self, id: &RequestId) -> bool {
        self.deadlines.contains_key(id)
    }
}
