//! Typing to Claude Code (2.1.358). Its input box is looked at before each step, since the same keys
//! would answer a dialog, join a draft or run in a shell. Enter is pressed once at most.

use super::{host, plain};
use crate::agents::steering::Keyboard;
use crate::protocol::limits::{PASTES, SCREEN_TIMEOUT};
use crate::sys::{Error, Result, clock};
use std::num::NonZero;
use std::time::Duration;

/// A paste with more than this reaches the model wrapped in tags.
const PASTE_BYTES: usize = 700;
const PASTE_BREAKS: usize = 2;
/// Wider than any pane.
const COLUMNS: u16 = 1000;

/// Messages that would end Claude Code.
const EXITS: [&str; 6] = ["exit", "quit", ":q", ":q!", ":wq", ":wq!"];

const NO_BOX: Error =
    Error::fixed("Claude Code shows a dialog or menu in place of its input box", "close that first");
const UNSENT: &str = "the message is in the input box at the desk, and has not been sent";

/// The input box, and the hints above it.
#[derive(Debug, PartialEq)]
struct InputBox {
    /// Whether Enter would run the text as a command.
    shell: bool,
    /// Without white space, and empty if it only shows a suggestion.
    text: String,
    hints: String,
    is_inserting: bool,
}

impl InputBox {
    /// Finds the box: a prompt sign at the left edge, between the screen's last two rules.
    fn on(screen: &str) -> Option<Self> {
        let height = NonZero::<u16>::MIN.saturating_add(screen.lines().count().min(1000) as u16);
        let mut parser = vt100::Parser::new(height, NonZero::new(COLUMNS)?, 0);
        parser.process(screen.replace('\n', "\r\n").as_bytes());
        let screen = parser.screen();
        let rows: Vec<_> = screen.rows(0, COLUMNS).collect();
        let rules = (0..rows.len()).filter(|&row| rows[row].starts_with('─')).collect::<Vec<_>>();
        let (top, bottom) = rules.windows(2).map(|pair| (pair[0], pair[1])).next_back()?;
        let shell = rows[top + 1].starts_with('!');
        // A long text scrolls, and takes the sign out of sight.
        let is_scrolled = rows[top].contains('↑') && rows[top].contains(" more");
        let has_sign = rows[top + 1].starts_with('❯') && !rows[top + 1].starts_with("❯ 1. ");
        if !(shell || has_sign || is_scrolled) {
            return None;
        }
        let cells = (top + 1..bottom).flat_map(|row| (1..COLUMNS).map(move |column| (row as u16, column)));
        let cells = cells.filter_map(|(row, column)| screen.cell(row, column));
        let cells: Vec<_> = cells.filter(|cell| !cell.contents().trim().is_empty()).collect();
        // A suggestion is dim, but for the cursor on its first letter.
        let is_suggestion = cells.len() > 1 && cells[1..].iter().all(|cell| cell.dim());
        let text = cells.iter().filter(|_| !is_suggestion).map(|cell| cell.contents()).collect();
        let is_inserting = rows[bottom..].iter().any(|row| row.contains("-- INSERT --"));
        Some(Self { shell, text, is_inserting, hints: rows[top.saturating_sub(2)..top].concat() })
    }

    fn is_clear(&self) -> bool {
        !self.shell && self.text.is_empty()
    }
}

fn look(keyboard: &dyn Keyboard) -> Result<Option<InputBox>> {
    Ok(InputBox::on(&keyboard.screen()?))
}

/// Looks until the screen is as `wanted` or it is too late, and returns the last look.
fn watch(keyboard: &dyn Keyboard, wanted: impl Fn(Option<&InputBox>) -> bool) -> Result<Option<InputBox>> {
    let deadline = clock::now() + SCREEN_TIMEOUT;
    loop {
        let input = look(keyboard)?;
        if wanted(input.as_ref()) || clock::now() > deadline {
            return Ok(input);
        }
        std::thread::sleep(Duration::from_millis(15));
    }
}

/// Puts a draft in the stash, from which Claude Code brings it back after the next message, and
/// returns that draft.
fn clear(keyboard: &dyn Keyboard) -> Result<String> {
    let found = watch(keyboard, |input| input.is_some())?.ok_or(NO_BOX)?;
    match &found {
        input if input.is_clear() => return Ok(String::new()),
        input if input.text.is_empty() => keyboard.control(b'h')?,
        // The stash holds one draft, and the same key would bring that one back to an empty box.
        input if input.hints.contains("draft stashed") => {
            return Err(Error::fixed(
                "the desk has one draft open and another stashed",
                "send or clear one first",
            ));
        }
        _ => keyboard.control(b's')?,
    }
    let input =
        watch(keyboard, |input| input.is_some_and(|input| input.text != found.text || input.is_clear()))?;
    // Text that stays is a suggestion, on a screen that was read without its colours.
    match input.ok_or(NO_BOX)? {
        input if !input.shell && (input.text.is_empty() || input.text == found.text) => Ok(found.text),
        _ => Err(Error::fixed("the input box at the desk could not be cleared", "try again")),
    }
}

/// `text` as it must be typed to be taken for a message.
pub fn disarmed(text: &str) -> String {
    // Claude Code would take these out itself, and then wait for a second Enter.
    let is_dropped = |c| {
        matches!(c, '\u{AD}' | '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}'
            | '\u{2060}'..='\u{2069}' | '\u{FEFF}' | '\u{E0000}'..='\u{E007F}')
    };
    let text = text.replace(is_dropped, "").replace(['\u{2028}', '\u{2029}'], "\n");
    let name = text.trim_start().strip_prefix('/').and_then(|rest| rest.split(char::is_whitespace).next());
    match name {
        Some(name) if !name.contains('/') => format!("\\{}", text.trim_start()),
        _ if text.starts_with('!') => format!(" {text}"),
        _ if EXITS.contains(&text.trim().to_lowercase().as_str()) => format!("{}.", text.trim()),
        _ => text,
    }
}

fn pastes(text: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut breaks) = (Vec::new(), 0, 0);
    for (at, c) in text.char_indices() {
        // A piece that starts with a mark would be drawn apart from its letter.
        let is_full = at - start >= PASTE_BYTES + if c.is_ascii() { 0 } else { 60 };
        if is_full || (c == '\n' && breaks == PASTE_BREAKS) {
            pieces.push(&text[start..at]);
            (start, breaks) = (at, 0);
        }
        breaks += usize::from(c == '\n');
    }
    pieces.push(&text[start..]);
    if pieces.len() > PASTES { vec![text] } else { pieces }
}

pub fn send(keyboard: &dyn Keyboard, text: &str) -> Result<()> {
    let reader = keyboard.program()?;
    if !(reader.has_status || host::is_claude(&reader.arguments) || look(keyboard)?.is_some()) {
        return plain::send(keyboard, &reader.arguments, text);
    }
    let draft = clear(keyboard)?;
    // The space at the end is not kept. It closes any list of completions, and makes a last `\` plain.
    let text = disarmed(text) + " ";
    let pieces = pastes(&text);
    keyboard.paste(pieces[0])?;
    let unsent = |cause| format!("{cause}; {UNSENT}");
    pieces[1..].iter().try_for_each(|piece| keyboard.paste(piece)).map_err(unsent)?;

    let ending =
        |text: &str| text.chars().rev().filter(char::is_ascii_alphanumeric).take(12).collect::<String>();
    let holds_it = |input: &InputBox| {
        let is_folded = input.text.starts_with("[Pastedtext");
        !input.text.is_empty() && (is_folded || ending(&input.text) == ending(&text))
    };
    let typed = watch(keyboard, |input| input.is_some_and(holds_it)).map_err(unsent)?;
    if typed.is_none_or(|input| input.shell || input.text.is_empty()) {
        return Err(Error::fixed(
            "Claude Code did not take the text",
            "look at its screen before you send it again",
        ));
    }
    keyboard.enter().map_err(unsent)?;
    let is_taken =
        |input: Option<&InputBox>| input.is_none_or(|input| !holds_it(input) || input.text == draft);
    // The message may well have ended the agent, or closed its pane.
    match watch(keyboard, is_taken) {
        Ok(input) if !is_taken(input.as_ref()) => Err(UNSENT.into()),
        _ => Ok(()),
    }
}

pub fn stop(keyboard: &dyn Keyboard) -> Result<()> {
    // With vim's keys, the first Escape only leaves that mode.
    if look(keyboard)?.ok_or(NO_BOX)?.is_inserting {
        keyboard.escape()?;
        watch(keyboard, |input| input.is_none_or(|input| !input.is_inserting))?.ok_or(NO_BOX)?;
    }
    keyboard.escape()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_input_box_is_taken_for_it_and_a_suggestion_is_no_draft() {
        let read = |inside: &str| InputBox::on(&format!("❯ old\n\n────\n{inside}\n────\n  hint\n"));
        assert!(read("❯\u{A0}").unwrap().is_clear());
        assert!(read("❯\u{A0}\x1b[7mT\x1b[0;2mry this\x1b[0m").unwrap().is_clear());
        assert_eq!(read("❯\u{A0}1. a\n  ──── b").unwrap().text, "1.a────b");
        assert!(read("!\u{A0}").unwrap().shell);
        assert_eq!([read(" Which one?\n❯ 1. This"), read("❯ 1. Yes"), InputBox::on("")], [None, None, None]);
    }

    #[test]
    fn nothing_is_typed_as_a_command() {
        for (text, typed) in [
            ("!ls", " !ls"),
            ("\u{200B} /clear", "\\/clear"),
            ("/etc/hosts", "/etc/hosts"),
            ("a\\", "a\\"),
            ("exit", "exit."),
        ] {
            assert_eq!(disarmed(text), typed);
        }
    }

    #[test]
    fn pastes_are_small_and_add_up_to_the_text() {
        let text = "é漢\n".repeat(20) + &"漢".repeat(900);
        let pieces = pastes(&text);
        assert_eq!(pieces.concat(), text);
        assert!(pieces.iter().all(|piece| piece.len() < 800 && piece.matches('\n').count() < 3));
    }
}
