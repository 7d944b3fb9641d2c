//! Wraps a screen and its scrollback for a new width. `vt100` alone would cut the lines.

use super::emulator::feed_sequence;
use std::num::NonZeroU16;
use vt100::capture::BasicFormattedCaptureRange;
use vt100::{Cell, Parser, Screen};

/// Characters that no program prints, one column wide and two. One stands in the cursor's cell while
/// the text is wrapped.
const CURSOR_MARKS: [&str; 2] = ["\u{10FFFD}", "\u{3FFFD}"];

/// Changes the size by printing all the text again on an empty screen.
pub fn reflow(screen: &mut Screen, rows: NonZeroU16, columns: NonZeroU16) {
    let hide_cursor = if screen.hide_cursor() { "\x1b[?25l" } else { "" };
    let modes = screen.input_mode_formatted() + &screen.attributes_formatted() + hide_cursor;
    // A full-screen program draws itself again, so only the screen behind it is wrapped.
    let mut full_screen = String::new();
    if screen.alternate_screen() {
        let mut cut = screen.clone();
        cut.set_size(rows, columns);
        full_screen = format!("\x1b[?1049h{}", cut.contents_formatted());
        feed_sequence(screen, "\x1b[?1049l");
    }

    let (row, column) = screen.cursor_position();
    let cell = screen.cell(row, column).filter(|cell| cell.has_contents());
    let mark = CURSOR_MARKS[usize::from(cell.is_some_and(Cell::is_wide))];
    let covered = cell.map_or(" ", Cell::contents).to_owned();
    feed_sequence(screen, mark);
    let mut text = String::new();
    let all = BasicFormattedCaptureRange::Full(&mut Default::default());
    screen.write_contents_formatted_basic(&mut text, all).expect("a String takes any text");

    let mut parser = Parser::new(rows, columns, screen.scrollback_capacity());
    parser.process(text.trim_end_matches('\n').replace('\n', "\r\n").as_bytes());
    let mut cells = (0..rows.get()).flat_map(|row| (0..columns.get()).map(move |column| (row, column)));
    let is_marked =
        |&(row, column): &_| parser.screen().cell(row, column).is_some_and(|c| c.contents() == mark);
    if let Some((row, column)) = cells.rfind(is_marked) {
        let go_there = format!("\x1b[{};{}H", row + 1, column + 1);
        parser.process(format!("\x1b[m{go_there}{covered}{go_there}").as_bytes());
    }
    parser.process((full_screen + &modes).as_bytes());
    std::mem::swap(screen, parser.screen_mut());
}
