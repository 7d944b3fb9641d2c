//! Styled rows that fit the screen. All text reaches the terminal through [`Row::with`], which spells
//! out control characters, and wrapping never drops one.

use super::taps::{TapArea, TapTarget};
use crate::client::plain::printable;
use unicode_width::UnicodeWidthChar;

/// Past this, the eye loses its line.
const PROSE_COLUMNS: usize = 110;

/// Colour only ever repeats what the words or signs say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Strong,
    Faint,
    Bar,
    Key,
    Good,
    Bad,
    Warning,
    Alarm,
}

impl Style {
    fn code(self, colour: bool) -> &'static str {
        let (coloured, plain) = match self {
            Self::Plain => ("", ""),
            Self::Strong => ("1", "1"),
            Self::Faint => ("2", "2"),
            Self::Bar => ("7", "7"),
            Self::Key => ("1;36", "1"),
            Self::Good => ("32", ""),
            Self::Bad => ("31", ""),
            Self::Warning => ("33", "1"),
            Self::Alarm => ("1;31", "1"),
        };
        if colour { coloured } else { plain }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row(Vec<(Style, String)>);

pub fn row(style: Style, text: &str) -> Row {
    Row::default().with(style, text)
}

/// The parts that are not empty, with a dot between each two.
pub fn dotted(parts: impl IntoIterator<Item = impl Into<String>>) -> String {
    let mut parts: Vec<String> = parts.into_iter().map(Into::into).filter(|part| !part.is_empty()).collect();
    parts.dedup();
    parts.join(" · ")
}

fn columns(text: &str) -> usize {
    text.chars().map(|c| c.width().unwrap_or(0)).sum()
}

impl Row {
    pub fn with(mut self, style: Style, text: &str) -> Self {
        self.0.push((style, printable(text)));
        self
    }

    pub fn then(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn styled(self, style: Style) -> Self {
        Self(vec![(style, self.text())])
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|(_, text)| text.as_str()).collect()
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| columns(text)).sum()
    }

    /// Adds as much of `text` as fits in `width`, on one line. For summaries only.
    pub fn with_start_of(self, style: Style, text: &str, width: usize) -> Self {
        let room = width.saturating_sub(self.width());
        let text = printable(&text.split_whitespace().collect::<Vec<_>>().join(" "));
        match room {
            _ if columns(&text) <= room => self.with(style, &text),
            ..3 => self,
            _ => self.with(style, &text[..fitting(&text, room - 1)]).with(style, "…"),
        }
    }

    pub fn ansi(&self, colour: bool) -> String {
        self.0.iter().map(|(style, text)| format!("\x1b[{}m{text}\x1b[m", style.code(colour))).collect()
    }
}

/// Rows of one width, built from the top.
pub struct TextPage {
    pub width: usize,
    pub rows: Vec<Row>,
    pub taps: Vec<TapArea>,
}

impl TextPage {
    pub fn new(width: usize) -> Self {
        Self { width, rows: Vec::new(), taps: Vec::new() }
    }

    pub fn gap(&mut self) {
        if self.rows.last().is_some_and(|last| last.width() > 0) {
            self.rows.push(Row::default());
        }
    }

    pub fn prose(&mut self, style: Style, text: &str) {
        self.item(Row::default(), style, text);
    }

    /// Prose that hangs from `lead`.
    pub fn item(&mut self, mut lead: Row, style: Style, text: &str) {
        let indent = row(Style::Plain, &" ".repeat(lead.width()));
        for line in text.split('\n') {
            let lead = std::mem::replace(&mut lead, indent.clone());
            self.wrap(lead, &indent, style, &line.replace('\t', "    "), self.width.min(PROSE_COLUMNS));
        }
    }

    /// One line in which every character matters. Marks tell a wrap from a line feed, and a tab from spaces.
    pub fn code(&mut self, lead: Row, style: Style, line: &str) {
        let indent = row(Style::Faint, &format!("{:>1$}", "↪ ", lead.width()));
        self.wrap(lead, &indent, style, &line.replace('\t', "→   "), self.width);
    }

    /// Makes a tap on the rows from `start` on mean `target`.
    pub fn tappable_from(&mut self, start: usize, target: TapTarget) {
        self.taps.push(TapArea::across(start..self.rows.len(), target));
    }

    /// Fills rows with pieces that are kept whole.
    pub fn flow(&mut self, pieces: impl IntoIterator<Item = (Row, Option<TapTarget>)>) {
        let mut line = Row::default();
        for (piece, target) in pieces {
            let width = piece.width();
            line = match line.width() {
                0 => piece,
                used if used + 2 + piece.width() <= self.width => line.with(Style::Plain, "  ").then(piece),
                _ => {
                    self.rows.push(line);
                    piece
                }
            };
            let (rows, columns) = (self.rows.len()..self.rows.len() + 1, line.width() - width..line.width());
            self.taps.extend(target.map(|target| TapArea { rows, columns, target }));
        }
        self.rows.push(line);
    }

    fn wrap(&mut self, mut lead: Row, indent: &Row, style: Style, line: &str, width: usize) {
        let line = printable(line);
        let mut rest = line.as_str();
        loop {
            let mut end = fitting(rest, width.saturating_sub(lead.width()).max(2));
            if end < rest.len() {
                end = rest[..end].rfind(' ').filter(|&space| space > end / 3).map_or(end, |space| space + 1);
            }
            self.rows.push(lead.with(style, &rest[..end]));
            (rest, lead) = (&rest[end..], indent.clone());
            if rest.is_empty() {
                return;
            }
        }
    }
}

/// How many bytes of `text` fit in `room` columns.
fn fitting(text: &str, room: usize) -> usize {
    let mut used = 0;
    let overflow = text.char_indices().find(|(_, c)| {
        used += c.width().unwrap_or(0);
        used > room
    });
    overflow.map_or(text.len(), |(at, _)| at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_keeps_every_character_within_the_width() {
        let line =
            "rm -rf  日本語のファイル名 e\u{301}e\u{301} 🙂🙂 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa \x1b[2J ";
        for width in 4..60 {
            let mut page = TextPage::new(width);
            page.code(row(Style::Faint, "$ "), Style::Plain, line);
            assert!(page.rows.iter().all(|row| row.width() <= width), "{width}");
            let shown: String = page.rows.iter().map(|row| row.0[1].1.as_str()).collect();
            assert_eq!(shown, line.replace('\x1b', "<U+001B>"));
        }
    }
}
