//! Keeps a key that was meant for one card from answering the next.
//!
//! A new card takes answers only after it has been on the screen for a moment in which no key came, so
//! a held key or a run of typing keeps restarting the delay. Over SSH, "on the screen" can be long after we drew
//! it. So each new card comes with a request for the cursor's position, from a column that names the
//! card, and keys that arrive before the reply were pressed before the card showed.

use crate::protocol::limits;
use std::time::Duration;

/// How many columns are used as names.
const NAMES: usize = 16;

#[derive(Default)]
pub struct Guard {
    changes: usize,
    /// Whether this terminal reports its cursor at all.
    echoes: bool,
    drawn: bool,
    echoed: bool,
    opens: Duration,
    /// Whether the last key for this card did not count.
    pub key_rejected: bool,
}

impl Guard {
    pub fn card_changed(&mut self) {
        *self = Self { changes: self.changes + 1, echoes: self.echoes, ..Self::default() };
    }

    /// Notes that a frame is going out. Returns whether it needs [`Self::query`] after it.
    pub fn drawn(&mut self, now: Duration) -> bool {
        let is_first = !std::mem::replace(&mut self.drawn, true);
        if is_first {
            self.restart_delay(now);
        }
        is_first
    }

    pub fn query(&self) -> String {
        format!("\x1b[1;{}H\x1b[6n", self.column())
    }

    pub fn echo(&mut self, column: usize, now: Duration) {
        self.echoes = true;
        if self.drawn && column == self.column() && !std::mem::replace(&mut self.echoed, true) {
            self.restart_delay(now);
        }
    }

    pub fn echoes(&self) -> bool {
        self.echoes
    }

    pub fn restart_delay(&mut self, now: Duration) {
        self.opens = now + limits::KEY_GUARD;
    }

    /// When the passing of time alone will open it.
    pub fn opens(&self) -> Option<Duration> {
        (self.drawn && (self.echoed || !self.echoes)).then_some(self.opens)
    }

    pub fn is_open(&self, now: Duration) -> bool {
        self.opens().is_some_and(|opens| now >= opens)
    }

    /// Whether a key counts. One that does not starts the wait again.
    pub fn accepts_key(&mut self, now: Duration) -> bool {
        let is_open = self.is_open(now);
        self.key_rejected = !is_open;
        if !is_open {
            self.restart_delay(now);
        }
        is_open
    }

    fn column(&self) -> usize {
        self.changes % NAMES + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn ms(ms: u64) -> Duration {
        Duration::from_millis(ms)
    }

    #[test]
    fn a_held_key_never_counts_for_a_new_card() {
        let mut guard = Guard::default();
        guard.drawn(ms(0));
        assert!((660..5000).step_by(40).all(|now| !guard.accepts_key(ms(now))));
        assert!(guard.accepts_key(ms(5800)));
    }

    #[test]
    fn a_key_that_was_pressed_before_a_stalled_link_showed_the_card_does_not_count() {
        let mut guard = Guard::default();
        guard.drawn(ms(0));
        let old = guard.column();
        guard.echo(old, ms(1));
        guard.card_changed();
        guard.drawn(ms(1000));
        guard.echo(old, ms(4000));
        assert!(!guard.accepts_key(ms(9000)));
        guard.echo(guard.column(), ms(9100));
        assert!(!guard.is_open(ms(9800)) && guard.is_open(ms(9900)));
    }
}
