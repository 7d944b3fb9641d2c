//! What a phone shows: the lines of `reins connect --json`, folded as reins(1) describes them.

use super::desk::words;
use crate::support::*;
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Picture {
    pub is_connected: bool,
    /// Each of these is by id.
    pub cards: BTreeMap<String, Value>,
    pub sessions: BTreeMap<String, Value>,
    pub messages: BTreeMap<String, Value>,
    pub history: BTreeMap<String, Value>,
    /// Every line since the step began.
    pub lines: Vec<Value>,
}

/// The job that a card or a history entry is about.
pub fn job_of(line: &Value) -> String {
    words(&text_of(&line["text"]), "job").into_iter().next().unwrap_or_default()
}

impl Picture {
    pub fn update(&mut self, phone: &mut Phone) {
        let new = phone.process.stdout.try_iter().map(|line| serde_json::from_str(&line).unwrap());
        for line in phone.unread.drain(..).chain(new) {
            let id = text_of(&line["id"]);
            match line["type"].as_str().unwrap() {
                "ready" => self.is_connected = true,
                "link" => self.is_connected = false,
                "request" => drop(self.cards.insert(id, line.clone())),
                "resolved" => drop(self.cards.remove(&id)),
                "session" => drop(self.sessions.insert(id, line.clone())),
                "message" => drop(self.messages.insert(id, line.clone())),
                "history" => drop(self.history.insert(id, line.clone())),
                _ => {}
            }
            self.lines.push(line);
        }
    }

    /// Its cards, in the order of their jobs.
    pub fn sorted_cards(&self) -> Vec<&Value> {
        let mut cards: Vec<_> = self.cards.values().collect();
        cards.sort_by_key(|card| (job_of(card), card["seq"].as_u64()));
        cards
    }
}
