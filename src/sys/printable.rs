//! Text from elsewhere, made safe for a terminal.

/// `text` with each control character spelt out. Cards come escaped; names and errors do not, and
/// a terminal should not have to trust a daemon anyway.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown += &format!("<U+{:04X}>", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}
