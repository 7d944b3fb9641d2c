//! `reins log`, and the history that the phone has.

use super::Difference;
use crate::scenarios::picture::job_of;
use crate::scenarios::rig::Rig;
use crate::scenarios::story::{End, Place, Stage, Turn};
use crate::support::*;
use reins::protocol::limits::RECENT_ENTRIES;
use serde_json::Value;
use std::ops::RangeInclusive;

/// That the number of `entries` which are `what` is in `range`.
fn has(
    entries: &[&Value],
    what: &str,
    range: RangeInclusive<usize>,
    is_it: impl Fn(&Value) -> bool,
) -> Result<(), Difference> {
    let count = entries.iter().filter(|entry| is_it(entry)).count();
    require!(
        range.contains(&count),
        "{count} entries are {what}, not {range:?}: {}",
        Value::from_iter(entries.iter().copied().cloned())
    );
    Ok(())
}

impl Rig {
    pub(super) fn check_history(&self) -> Result<(), Difference> {
        let log = self.home.log();
        for (index, turn) in self.story.turns.iter().enumerate() {
            let next = self.story.turns.get(index + 1).map_or(u64::MAX, |next| next.began);
            let is_during = |entry: &&Value| (turn.began..next).contains(&entry["at"].as_u64().unwrap());
            let entries: Vec<_> = log.iter().filter(is_during).collect();
            self.check_ends(turn, &entries)
                .map_err(|difference| format!("in {}, {difference}", turn.word()))?;
            for job in turn.calls.iter().map(|call| &call.job) {
                let is_about = |entry: &&Value| entry["kind"] == "request" && job_of(entry) == *job;
                let entries: Vec<_> = log.iter().filter(is_about).collect();
                self.check_verdicts(turn, job, &entries)
                    .map_err(|difference| format!("of {job}, {difference}"))?;
            }
        }
        if self.story.outage.is_some() {
            return Ok(());
        }
        for entry in log.iter().rev().take(RECENT_ENTRIES / 2) {
            let shown = self.picture.history.get(&text_of(&entry["id"]));
            require!(
                shown.is_some_and(|shown| shown["revision"] == entry["revision"]),
                "the phone lacks {entry}"
            );
        }
        Ok(())
    }

    /// Each end of a turn, each message and each Stop is there once.
    fn check_ends(&self, turn: &Turn, entries: &[&Value]) -> Result<(), Difference> {
        let interjections = usize::from(turn.interjection.is_some());
        for (kind, end) in [("finished", End::Finished), ("failed", End::Failed)] {
            let ends = usize::from(turn.end == Some(end));
            // An agent can answer a message in a turn of its own.
            let range = if turn.has_gap { 0 } else { ends }
                ..=ends * if turn.stopped_at.is_some() { 1 } else { 1 + interjections };
            has(entries, kind, range, |entry| entry["kind"] == kind)?;
        }
        let stops = usize::from(turn.stopped_at == Some(Place::Phone));
        has(entries, "stopped", stops..=stops, |entry| entry["kind"] == "stopped")?;
        let messages = usize::from(turn.is_from_phone) + interjections;
        has(entries, "sent", messages..=messages, |entry| entry["kind"] == "sent")?;
        let Some(session) = &self.story.sessions[turn.conversation] else { return Ok(()) };
        for entry in entries.iter().filter(|entry| entry["kind"] == "request" || entry["kind"] == "finished")
        {
            require!(entry["session"] == *session, "the session is {session}: {entry}");
            self.check_names(entry, turn)?;
        }
        Ok(())
    }

    fn check_verdicts(&self, turn: &Turn, job: &str, entries: &[&Value]) -> Result<(), Difference> {
        let verdicts = [("allowed", Stage::Allowed(Place::Phone)), ("denied", Stage::Denied(Place::Phone))];
        for (outcome, given) in verdicts {
            let count = turn.count(job, |stage| stage == given);
            has(entries, outcome, count..=count, |entry| entry["outcome"] == outcome)?;
            if turn.end == Some(End::Finished) && !turn.has_gap {
                let is_confirmed = |entry: &Value| entry["outcome"] == outcome && entry["confirmed"] == true;
                has(entries, "confirmed", count..=count, is_confirmed)?;
            }
        }
        let answered = turn
            .count(job, |stage| matches!(stage, Stage::Allowed(Place::Desk) | Stage::Denied(Place::Desk)));
        if !turn.has_gap {
            has(entries, "the desk's", answered..=usize::MAX, |entry| entry["outcome"] == "desk")?;
        }
        // A no at the desk can be an answer to all its prompts.
        let most = answered + turn.count(job, |stage| stage == Stage::Dropped(Place::Desk));
        let words =
            |entry: &Value| self.picture.history.get(&text_of(&entry["id"])).map(|shown| &shown["result"]);
        has(entries, "answered at the desk", 0..=most, |entry| {
            words(entry).is_some_and(|words| words == "Answered at the desk")
        })?;
        has(entries, "expired", 0..=0, |entry| entry["outcome"] == "expired")
    }
}
