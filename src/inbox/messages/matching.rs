//! Recognises a message in an agent's record.
//!
//! Agents change white space, drop invisible characters, join queued messages and put lines of their own
//! in front, and reins changes a sign that would make a command. So whole lines are compared, by their
//! letters and digits.

/// How many times `recorded` has `message` in it.
pub fn occurrences(message: &str, recorded: &str) -> usize {
    let has_letters = message.chars().any(char::is_alphanumeric);
    let counts = |c: &char| if has_letters { c.is_alphanumeric() } else { !c.is_whitespace() && *c != '\\' };
    let lines = |text: &str| {
        let lines = text.split(['\n', '\r', '\u{2028}', '\u{2029}']);
        let lines = lines.map(|line| line.chars().filter(counts).collect::<String>());
        lines.filter(|line| !line.is_empty()).map(|line| format!("\n{line}\t")).collect::<String>()
    };
    lines(recorded).matches(&lines(message)).count()
}
