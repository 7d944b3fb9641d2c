//! Turns a terminal's bytes into keys, however they are split. No part of an escape sequence or of a
//! bracketed paste ever comes out as a key.

use crate::protocol::limits;
use std::time::Duration;

const ESCAPE: u8 = 0x1b;
const PASTE_END: &[u8] = b"\x1b[201~";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    Char(char),
    /// A letter with Control.
    Control(char),
    Enter,
    Escape,
    Backspace,
    Tab,
    BackTab,
    Up,
    Down,
    Left,
    Right,
    PageUp,
    PageDown,
    Home,
    End,
    Paste(String),
    /// The terminal's report of the cursor's column.
    Echo(usize),
    /// A click, or a tap that a phone sends as one. Cells count from 0.
    Tap {
        column: usize,
        row: usize,
    },
    /// Rows to scroll down by.
    Wheel(isize),
}

#[derive(Default)]
pub struct Decoder {
    pending: Vec<u8>,
    paste: Option<Vec<u8>>,
    /// Where the left button went down.
    pressed: Option<(usize, usize)>,
}

impl Decoder {
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Key> {
        let mut keys = Vec::new();
        for &byte in bytes {
            if self.paste.is_some() {
                keys.extend(self.pasted(byte));
            } else {
                if byte == ESCAPE {
                    keys.extend(self.give_up());
                }
                self.pending.push(byte);
                keys.extend(self.decode());
            }
        }
        keys
    }

    /// How long to wait for the rest of something that has begun.
    pub fn timeout(&self) -> Option<Duration> {
        match self.pending[..] {
            _ if self.paste.is_some() => Some(limits::LINK_SILENCE),
            [ESCAPE] => Some(Duration::from_millis(50)),
            _ => None,
        }
    }

    /// Ends the wait.
    pub fn give_up(&mut self) -> Option<Key> {
        let is_escape = std::mem::take(&mut self.pending) == [ESCAPE];
        let paste = self.paste.take().map(|text| Key::Paste(String::from_utf8_lossy(&text).into_owned()));
        paste.or(is_escape.then_some(Key::Escape))
    }

    fn pasted(&mut self, byte: u8) -> Option<Key> {
        self.pending.push(byte);
        while !PASTE_END.starts_with(&self.pending) {
            let byte = self.pending.remove(0);
            // One byte over the limit is enough for it to be refused.
            if let Some(text) = self.paste.as_mut().filter(|text| text.len() <= limits::TYPED_BYTES) {
                text.push(byte);
            }
        }
        if self.pending == PASTE_END { self.give_up() } else { None }
    }

    fn decode(&mut self) -> Option<Key> {
        let key = match &self.pending[..] {
            [ESCAPE] | [ESCAPE, b'[' | b'O'] => return None,
            [ESCAPE, b'[', b'2', b'0', b'0', b'~'] => {
                self.paste = Some(Vec::new());
                None
            }
            // A terminal without the SGR form sends three raw bytes, any of which may look like a letter.
            &[ESCAPE, b'[', b'M', button, column, row] => {
                let [button, column, row] =
                    [button, column, row].map(|byte| usize::from(byte.saturating_sub(32)));
                self.mouse(button, (column, row), button == 3)
            }
            [ESCAPE, b'[', b'M', ..] => return None,
            [ESCAPE, b'[', b'<', numbers @ .., last @ (b'M' | b'm')] => {
                let numbers = String::from_utf8_lossy(numbers);
                match numbers.split(';').map_while(|number| number.parse().ok()).collect::<Vec<_>>()[..] {
                    [button, column, row] => self.mouse(button, (column, row), *last == b'm'),
                    _ => None,
                }
            }
            [ESCAPE, b'[', rest @ .., 0x20..0x40] if rest.len() < 64 => return None,
            [ESCAPE, b'[' | b'O', parameters @ .., last] => sequence(parameters, *last),
            // A key with Alt.
            [ESCAPE, ..] => None,
            [b'\r' | b'\n'] => Some(Key::Enter),
            [b'\t'] => Some(Key::Tab),
            [0x7f | 0x08] => Some(Key::Backspace),
            [byte @ ..0x20] => Some(Key::Control((byte | 0x60).into())),
            bytes => match str::from_utf8(bytes) {
                Err(error) if error.error_len().is_none() => return None,
                text => text.ok().and_then(|text| text.chars().next()).map(Key::Char),
            },
        };
        self.pending.clear();
        key
    }

    /// A finger that moves between press and release was scrolling, and has not tapped.
    fn mouse(&mut self, button: usize, (column, row): (usize, usize), is_release: bool) -> Option<Key> {
        let was_pressed_here = self.pressed.take() == Some((column, row));
        match button {
            _ if is_release && was_pressed_here => {
                Some(Key::Tap { column: column.checked_sub(1)?, row: row.checked_sub(1)? })
            }
            _ if is_release => None,
            0 => self.pressed.replace((column, row)).and(None),
            64 => Some(Key::Wheel(-2)),
            65 => Some(Key::Wheel(2)),
            _ => None,
        }
    }
}

fn sequence(parameters: &[u8], last: u8) -> Option<Key> {
    Some(match (parameters, last) {
        (_, b'A') => Key::Up,
        (_, b'B') => Key::Down,
        (_, b'C') => Key::Right,
        (_, b'D') => Key::Left,
        (_, b'Z') => Key::BackTab,
        (_, b'H') | (b"1" | b"7", b'~') => Key::Home,
        (_, b'F') | (b"4" | b"8", b'~') => Key::End,
        (b"5", b'~') => Key::PageUp,
        (b"6", b'~') => Key::PageDown,
        (_, b'R') => Key::Echo(str::from_utf8(parameters).ok()?.split_once(';')?.1.parse().ok()?),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_press_and_release_on_one_cell_is_a_tap_and_no_report_is_a_letter() {
        let tap = |column, row| vec![Key::Tap { column, row }];
        let feed = |bytes: &str| Decoder::default().feed(bytes.as_bytes());
        assert_eq!(feed("\x1b[<0;5;9M\x1b[<0;5;9m"), tap(4, 8));
        assert_eq!(feed("\x1b[M yn\x1b[M#yn"), tap(88, 77));
        assert_eq!(feed("\x1b[<0;5;9M\x1b[<0;5;3m\x1b[<2;5;9M\x1b[<2;5;9m\x1b[<65;1;1M"), [Key::Wheel(2)]);
    }

    #[test]
    fn keys_are_the_same_wherever_the_bytes_are_split() {
        let bytes = "é\x1b[A\x1b[200~y\r\x1b[2n\x1b[201~\x1by\x1b[?1;2c\x1b[1;7R\x1bOB\x03".as_bytes();
        let paste = Key::Paste("y\r\x1b[2n".into());
        let expected = [Key::Char('é'), Key::Up, paste, Key::Echo(7), Key::Down, Key::Control('c')];
        for at in 0..bytes.len() {
            let mut decoder = Decoder::default();
            assert_eq!([decoder.feed(&bytes[..at]), decoder.feed(&bytes[at..])].concat(), expected, "{at}");
        }
    }
}
