//! What the phone says of each message, against what the model received.

use super::Difference;
use crate::scenarios::rig::Rig;
use crate::scenarios::story::{End, Turn};

impl Rig {
    pub(super) fn check_messages(&self) -> Result<(), Difference> {
        for turn in &self.story.turns {
            if turn.is_from_phone {
                self.check_prompt(turn)?;
            }
            let Some(word) = &turn.interjection else { continue };
            let states: &[&str] = match turn.end {
                // An agent can put a message in its record before the model has it.
                None => &["sent", "delivered"],
                Some(End::Stopped) => &["returned"],
                Some(_) => &["delivered"],
            };
            require!(states.contains(&self.state(word)), "{word} is {}, not {states:?}", self.state(word));
            if turn.end == Some(End::Stopped) {
                require!(self.desk.heard(word).is_none(), "{word} was returned, and the model received it");
            }
        }
        let Some(Turn { end: Some(End::Stopped), interjection: Some(word), .. }) = self.story.turn() else {
            return Ok(());
        };
        require!(
            !self.desk.terminal.screen().contains(word),
            "{word} was returned, and is still at the desk"
        );
        Ok(())
    }

    /// A stop can take a prompt back out of the conversation. No later turn may then have it.
    fn check_prompt(&self, turn: &Turn) -> Result<(), Difference> {
        let word = turn.word();
        let is_dropped = turn.stopped_at.is_some()
            && self.desk.heard(&word).is_some_and(|newest| newest.words.last() == Some(&word));
        let state = self.state(&word);
        require!(state == "delivered" || (state == "returned" && is_dropped), "{word} is {state}");
        Ok(())
    }

    fn state(&self, word: &str) -> &str {
        self.picture.messages.get(word).and_then(|message| message["state"].as_str()).unwrap_or("not shown")
    }
}
