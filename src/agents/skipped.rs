//! A record of the events that reins had to pass over, for `reins doctor`. Hooks are silent whatever happens,
//! so without it nobody would learn that an agent's format has changed.
//!
//! It holds names and times, and none of an agent's text.

use crate::protocol::limits::{SKIP_INTERVAL, SKIP_KEPT_FOR, SKIPS};
use crate::sys::paths::Paths;
use crate::sys::{clock, stored};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipReason {
    /// The adapter could not read the payload.
    Unreadable,
    /// The payload, or the request made from it, was past a limit on size.
    TooLarge,
    /// The open requests were at their limit, in number or in bytes.
    TooManyRequests,
}

/// The last time that an agent's event was passed over for a reason.
#[derive(Clone, Serialize, Deserialize)]
pub struct Skip {
    pub agent: String,
    pub event: String,
    pub reason: SkipReason,
    /// Unix time in milliseconds.
    pub at: u64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SkipList {
    skips: Vec<Skip>,
}

pub fn path(paths: &Paths) -> PathBuf {
    paths.state.join("skipped")
}

/// The skips that are recent enough to report, oldest first.
pub fn recent(paths: &Paths) -> Vec<Skip> {
    let mut skips = stored::load::<SkipList>(&path(paths), VERSION).unwrap_or_default().skips;
    skips.retain(|skip| skip.at.abs_diff(clock::unix_ms()) < SKIP_KEPT_FOR.as_millis() as u64);
    skips
}

/// Records a skip. It never fails, and where reins is not set up it writes nothing.
pub fn record(paths: &Paths, agent: &str, event: &str, reason: SkipReason) {
    let name = |text: &str| {
        let is_name =
            text.len() <= 40 && text.bytes().all(|c| c.is_ascii_alphanumeric() || b"._-".contains(&c));
        if is_name { text } else { "unknown" }.to_owned()
    };
    let new = Skip { agent: name(agent), event: name(event), reason, at: clock::unix_ms() };
    let is_same = |old: &Skip| (&old.agent, &old.event, old.reason) == (&new.agent, &new.event, reason);
    // An event that always fails must not cost a write each time.
    let is_fresh = |old: &Skip| is_same(old) && old.at.abs_diff(new.at) < SKIP_INTERVAL.as_millis() as u64;
    if paths.state.exists() && !recent(paths).iter().any(is_fresh) {
        let _ = stored::update(&path(paths), VERSION, |SkipList { skips }| {
            skips.retain(|old| !is_same(old));
            skips.push(new.clone());
            skips.drain(..skips.len().saturating_sub(SKIPS));
        });
    }
}
