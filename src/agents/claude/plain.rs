//! Typing to another program that speaks Claude Code's hooks. It has no input box to look at, so it is
//! typed to only if it is no shell at its prompt, and draws nothing that could be a dialog.

use super::typing::disarmed;
use crate::agents::steering::{ENTER, Keyboard, SendError};
use crate::protocol::limits::{ENTER_PAUSE, TYPED_LINE_BYTES};
use crate::syntax::script::is_shell;
use crate::sys::Error;

pub fn send(keyboard: &dyn Keyboard, arguments: &[String], text: &str) -> Result<(), SendError> {
    if is_prompt(arguments) {
        return Err(
            Error::from("a shell has taken over the session's pane, and would run the message").into()
        );
    }
    if may_be_dialog(&keyboard.screen()?) {
        return Err(Error::fixed("its pane may be showing a dialog", "type to it in the terminal").into());
    }
    // Such a program may take each line for a message of its own.
    let lines: Vec<_> = text.split('\n').map(disarmed).collect();
    if lines.iter().any(|line| line.len() > TYPED_LINE_BYTES) {
        let cause = format!("this program takes lines of {TYPED_LINE_BYTES} bytes at most");
        return Err(SendError::Refused(Error::new(cause, "break it up")));
    }
    keyboard.paste(&lines.join("\n")).map_err(SendError::Unsure)?;
    // Some programs take an Enter that closely follows other input for part of a paste.
    std::thread::sleep(ENTER_PAUSE);
    keyboard.press(ENTER).map_err(SendError::Unsure)
}

/// Whether this is a shell that was given neither a script nor a command.
fn is_prompt(arguments: &[String]) -> bool {
    let name = arguments.first().and_then(|program| program.rsplit(['/', '-']).next());
    name.is_none_or(is_shell) && arguments.get(1).is_none_or(|word| word.starts_with('-') && word != "-c")
}

/// Whether there is a frame, or a pointer at a numbered choice.
fn may_be_dialog(screen: &str) -> bool {
    let is_numbered = |choice: &str| choice.trim_start().starts_with(|c: char| c.is_ascii_digit());
    screen.contains(|c| matches!(c, '\u{2500}'..='\u{257F}'))
        || screen.split(['❯', '›']).skip(1).any(is_numbered)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_at_its_prompt_and_anything_like_a_dialog_are_recognised() {
        let prompts = |line: &str| is_prompt(&line.split(' ').map(String::from).collect::<Vec<_>>());
        assert!(["-bash", "/bin/sh", "bash --rcfile rc", "zsh -i"].into_iter().all(prompts));
        assert!(!["cat", "python3 -u agent.py", "sh agent.sh", "bash -c read"].into_iter().any(prompts));
        assert!(["╭──╮", "› 1. Yes", "❯ 2. No"].into_iter().all(may_be_dialog));
        assert!(!["", "> hello\n1. a list\n❯ "].into_iter().any(may_be_dialog));
    }
}
