//! A multiplexer's pane as a terminal. It is read rather than attached to, so it keeps its size.

use super::emulator::Emulator;
use super::panes::{CLOSED, PaneHandle};
use super::{Backend, ScreenSnapshot};
use crate::protocol::limits::{SCROLLBACK_LINES, TERMINAL_COLUMNS, TERMINAL_ROWS};
use crate::protocol::terminal::{Line, Size};
use crate::sys::{Result, presence};
use std::ops::Range;

pub struct PaneBackend(pub Box<dyn PaneHandle>);

/// Draws captured lines, one to a row.
fn draw(text: &[&str], columns: u16) -> Emulator {
    let mut emulator = Emulator::new(Size { columns: columns.max(2), rows: text.len().max(2) as u16 });
    emulator.print(text.join("\r\n").as_bytes());
    emulator
}

impl PaneBackend {
    fn open(&self) -> Result<&dyn PaneHandle> {
        Ok(self.0.root().again().and(Some(&*self.0)).ok_or(CLOSED)?)
    }

    fn for_typing(&self) -> Result<&dyn PaneHandle> {
        self.open()?.check()?;
        presence::note_phone_input();
        Ok(&*self.0)
    }
}

impl Backend for PaneBackend {
    fn snapshot(&self) -> Result<ScreenSnapshot> {
        let (mut state, text) = self.open()?.capture(0).or_else(|error| self.open().and(Err(error)))?;
        let text: Vec<_> = text.lines().collect();
        let told = Some(state.size.columns).filter(|&columns| columns > 0);
        let drawn =
            draw(&text[text.len().saturating_sub(TERMINAL_ROWS.into())..], told.unwrap_or(TERMINAL_COLUMNS));
        let lines = drawn.snapshot().lines;
        state.size = Size { columns: told.unwrap_or_else(|| drawn.widest()), rows: lines.len() as u16 };
        state.scrollback.0 = state.scrollback.1.saturating_sub(SCROLLBACK_LINES);
        Ok(ScreenSnapshot { state, lines })
    }

    fn read_scrollback(&self, numbers: Range<usize>) -> Result<Vec<Line>> {
        let top = self.open()?.capture(0)?.0.scrollback.1;
        let (state, text) = self.open()?.capture(top.saturating_sub(numbers.start).min(SCROLLBACK_LINES))?;
        let text: Vec<_> = text.lines().collect();
        let (top, above) = (state.scrollback.1, text.len().saturating_sub(state.size.rows.into()));
        let kept = top.saturating_sub(above)..top;
        let drawn = draw(&text[..kept.len().min(numbers.len())], state.size.columns).snapshot().lines;
        let line = |number| kept.contains(&number).then(|| drawn.get(number - kept.start).cloned())?;
        Ok(numbers.map(|number| line(number).unwrap_or_default()).collect())
    }

    fn press(&self, keys: &[u8]) -> Result<()> {
        // With the pane's first process in the foreground, there is no shell behind it to say fg to.
        if keys.contains(&0x1a) && self.0.root().again().is_some_and(|root| root.foreground) {
            return Err("Ctrl-Z would suspend the agent for good, as its pane has no shell".into());
        }
        self.for_typing()?.press(keys)
    }

    fn paste(&self, text: &str) -> Result<()> {
        self.for_typing()?.paste(text)
    }

    fn notifies_changes(&self) -> bool {
        false
    }
}
