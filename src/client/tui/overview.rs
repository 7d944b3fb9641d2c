//! What shows when no card does: links, sessions and history. A machine that is out of reach is never
//! said to have nothing waiting.

use super::chat::is_stuck;
use super::model::{MachineView, Model};
use super::taps::TapTarget;
use super::text::{Row, Style, TextPage, dotted, row};
use super::words;
use crate::client::fleet::LinkState;
use crate::protocol::api::{Session, State};
use crate::protocol::history::Entry;
use crate::sys::clock;

pub fn write(page: &mut TextPage, model: &Model) {
    let is_up = |machine: &&MachineView| machine.link == LinkState::Up;
    let reached = model.machines.iter().filter(is_up).count();
    match model.waiting().count() {
        0 if reached == model.machines.len() => page.prose(Style::Strong, "No request is waiting."),
        0 if reached > 0 => page.prose(Style::Strong, "No request is waiting on the connected machines."),
        0 => page.prose(Style::Strong, "Not connected."),
        count => page.prose(Style::Warning, &words::waiting(count)),
    }
    let selected = model.selected_session();
    for (index, machine) in model.machines.iter().enumerate() {
        page.gap();
        let (style, mark, state) = link(&machine.link);
        page.item(row(style, mark), Style::Strong, &format!("{} · {state}", machine.name));
        if let LinkState::Down(cause) | LinkState::Refused(cause) = &machine.link {
            page.item(row(Style::Plain, "  "), style, &cause.to_string());
        } else if is_up(&machine) && machine.state.sessions.is_empty() {
            page.item(row(Style::Plain, "  "), Style::Faint, "No agent has reported in.");
        }
        let width = column(page, machine.state.sessions.values().map(words::status));
        for id in machine.listed_sessions() {
            let (start, key) = (page.rows.len(), (index, id.clone()));
            let mark = if selected.as_ref() == Some(&key) { ">" } else { " " };
            let mut stuck =
                machine.state.messages.values().filter(|it| it.session == *id && is_stuck(it)).peekable();
            match (machine.state.sessions.get(id), stuck.peek()) {
                (Some(live), _) => session(page, live, mark, width),
                (None, message) => {
                    let name = dotted(message.into_iter().flat_map(|it| [&it.project, &it.agent]));
                    let lead = with_cell(row(Style::Key, mark), Style::Faint, "ended", width, page);
                    page.rows.push(lead.with_start_of(Style::Plain, &name, page.width));
                }
            }
            for message in stuck {
                let words = format!("message {}", words::message(message));
                page.rows.push(row(Style::Plain, "    ").with_start_of(Style::Bad, &words, page.width));
            }
            page.tappable_from(start, TapTarget::Session(key));
        }
    }
    let history = model.history();
    if !history.is_empty() {
        page.gap();
        page.prose(Style::Strong, "Recent");
    }
    let width = column(page, history.iter().map(|(_, each)| words::result(each))).max(10);
    for (machine, each) in history {
        entry(page, each, (model.machines.len() > 1).then_some(&machine.name), width);
    }
}

pub fn link(link: &LinkState) -> (Style, &'static str, &'static str) {
    match link {
        LinkState::Connecting => (Style::Faint, "○ ", "connecting"),
        LinkState::Up => (Style::Good, "● ", "connected"),
        LinkState::Down(_) => (Style::Warning, "○ ", "reconnecting"),
        LinkState::Refused(_) => (Style::Bad, "× ", "refused"),
    }
}

/// The width of a column that holds each of `words`, or the usual width if that would crowd the page.
fn column(page: &TextPage, words: impl Iterator<Item = (Style, String)>) -> usize {
    const USUAL: usize = 9;
    let widest = words.map(|(_, words)| words.chars().count()).fold(USUAL, usize::max);
    if widest <= page.width / 4 { widest } else { USUAL }
}

/// Adds `words` with a space on each side, padded to `width` and cut to fit the page.
fn with_cell(start: Row, style: Style, words: &str, width: usize, page: &TextPage) -> Row {
    let end = start.width() + 1 + width;
    let row = start.with(style, " ").with_start_of(style, words, page.width - 1);
    let padding = " ".repeat(1 + end.saturating_sub(row.width()));
    row.with(style, &padding)
}

fn session(page: &mut TextPage, session: &Session, mark: &str, width: usize) {
    let (style, state) = words::status(session);
    let name = words::name(session);
    page.rows.push(with_cell(row(Style::Key, mark), style, &state, width, page).with_start_of(
        Style::Plain,
        &name,
        page.width,
    ));
    let doing = match session.state {
        State::Running => session.activity.as_ref(),
        _ => session.waiting.as_ref().or(session.message.as_ref()),
    };
    let failing =
        session.failing.iter().map(|run| format!("{} failed {}×: {}", run.tool, run.count, run.error));
    let troubles = failing.chain(session.blocked.iter().map(|cause| format!("blocked: {cause}")));
    let details = doing.map(|text| (Style::Faint, text.clone())).into_iter();
    for (style, text) in details.chain(troubles.map(|text| (Style::Bad, text))) {
        page.rows.push(row(Style::Plain, "    ").with_start_of(style, &text, page.width));
    }
}

fn entry(page: &mut TextPage, entry: &Entry, machine: Option<&String>, width: usize) {
    let (style, word) = words::result(entry);
    let (then, today) = (clock::local(entry.at), clock::local(clock::unix_ms()));
    let when = if then[..10] == today[..10] { &then[11..16] } else { &then[5..10] };
    let lead = with_cell(row(Style::Faint, when), style, &word, width, page);
    let by = entry.by.as_ref().map(|by| format!("by {}", by.name));
    let context = dotted(
        [
            machine,
            Some(&entry.project),
            entry.worktree.as_ref(),
            entry.branch.as_ref(),
            by.as_ref(),
            entry.title.as_ref(),
        ]
        .into_iter()
        .flatten(),
    );
    if page.width >= 80 {
        let tail = Row::default().with_start_of(Style::Faint, &context, page.width / 3);
        let start = lead.with_start_of(Style::Plain, &entry.text, page.width - tail.width() - 2);
        page.rows.push(start.with(Style::Plain, "  ").then(tail));
    } else {
        page.rows.push(lead.with_start_of(Style::Faint, &context, page.width));
        if !entry.text.is_empty() {
            page.rows.push(row(Style::Plain, "      ").with_start_of(Style::Plain, &entry.text, page.width));
        }
    }
}
