//! Lays out one screen: a bar that says whose card it is, a body that scrolls, and the keys that work now.

use super::model::{CardId, Mode, Model, OpenCard};
use super::text::{Row, Style, TextPage, dotted, row};
use super::{card, overview};
use crate::client::fleet::LinkState;
use crate::protocol::Silence;
use crate::protocol::api::Request;
use crate::protocol::card::Kind;
use crate::sys::clock;
use std::time::Duration;

/// Below this a card would be cut off at the side.
const NARROWEST: usize = 24;

/// Keeps the rows of the card on show, since a large diff is slow to wrap.
#[derive(Default)]
pub struct FrameBuilder {
    wrapped: Option<((CardId, usize), Vec<Row>)>,
}

impl FrameBuilder {
    /// Also notes in the model how far the card has been read.
    pub fn frame(&mut self, model: &mut Model, (width, height): (usize, usize), now: Duration) -> Vec<Row> {
        let shown = model.shown();
        let (mut top, mut bottom) = (TextPage::new(width), TextPage::new(width));
        bar(&mut top, model, now);
        footer(&mut bottom, model, now, height);
        model.window = height.saturating_sub(top.rows.len() + bottom.rows.len() + 1);
        if width < NARROWEST || model.window == 0 {
            model.window = 0;
            let mut page = TextPage::new(width);
            page.prose(Style::Warning, "The window is too small.");
            page.rows.resize(height, Row::default());
            return page.rows;
        }

        let (mut page, mut focus) = (TextPage::new(width), None);
        let (body, scroll) = match shown.map(|shown| &mut model.cards[shown]) {
            None => {
                overview::write(&mut page, model);
                (&page.rows, &mut model.overview_scroll)
            }
            Some(OpenCard { request, form: Some(form), scroll, .. }) => {
                card::write(&mut page, request);
                focus = Some(form.write(&mut page)).filter(|_| std::mem::take(&mut model.follow));
                (&page.rows, scroll)
            }
            Some(open) => {
                let key = (open.id.clone(), width);
                self.wrapped.take_if(|(old, _)| *old != key);
                let (_, rows) = self.wrapped.get_or_insert_with(|| {
                    card::write(&mut page, &open.request);
                    (key, page.rows)
                });
                (&*rows, &mut open.scroll)
            }
        };
        if let Some(focus) = focus {
            *scroll = focus.end.saturating_sub(model.window).max(*scroll).min(focus.start);
        }
        *scroll = body.len().saturating_sub(model.window).min(*scroll);
        let (above, below) = (*scroll, body.len().saturating_sub(*scroll + model.window));
        let mut rows = top.rows;
        rows.extend_from_slice(&body[above..body.len() - below]);
        rows.resize(height - bottom.rows.len() - 1, Row::default());
        rows.push(rule(above, below, width));
        rows.extend(bottom.rows);
        if let Some(shown) = shown {
            model.cards[shown].read |= below == 0;
        }
        rows
    }
}

/// When the screen will next change by itself.
pub fn next_change(model: &Model, now: Duration) -> Option<Duration> {
    let left = model.deadline(&model.cards[model.shown()?]).saturating_sub(now);
    let unit = if left < Duration::from_secs(121) { 1000 } else { 60_000 };
    let tick = (!left.is_zero()).then(|| now + Duration::from_millis(left.as_millis() as u64 % unit + 1));
    tick.into_iter().chain(model.guard.opens().filter(|opens| *opens > now)).min()
}

fn bar(page: &mut TextPage, model: &Model, now: Duration) {
    let (mut left, mut right) = (String::from("reins"), String::new());
    if let Some(open) = model.shown().map(|shown| &model.cards[shown]) {
        let Request { agent, project, worktree, branch, title, .. } = &open.request;
        let names = [&model.machines[open.id.0].name, agent, project];
        left = dotted(names.into_iter().chain([worktree, branch, title].into_iter().flatten()));
        let place = model.waiting().position(|other| other.id == open.id).unwrap_or(0) + 1;
        right = format!("{} left ", clock::roughly(model.deadline(open).saturating_sub(now)));
        if let count @ 2.. = model.waiting().count() {
            right = format!("{place} of {count} · {right}");
        }
    }
    page.item(row(Style::Bar, " "), Style::Bar, &left);
    page.rows.truncate(3);
    let right = row(Style::Bar, &right);
    if page.rows.last().is_some_and(|last| last.width() + 2 + right.width() > page.width) && right.width() > 0
    {
        page.rows.push(Row::default());
    }
    let last = page.rows.len() - 1;
    for (index, line) in page.rows.iter_mut().enumerate() {
        let end = if index == last { right.clone() } else { Row::default() };
        let padding = " ".repeat(page.width.saturating_sub(line.width() + end.width()));
        *line = std::mem::take(line).with(Style::Bar, &padding).then(end).styled(Style::Bar);
    }
}

fn rule(above: usize, below: usize, width: usize) -> Row {
    let lines = |count| if count == 1 { "1 line".to_owned() } else { format!("{count} lines") };
    let label = match (above, below) {
        (0, 0) => Row::default(),
        (_, 0) => row(Style::Faint, &format!(" ↑ {} above ", lines(above))),
        _ => row(Style::Warning, &format!(" ↓ {} below ", lines(below))),
    };
    let rest = "─".repeat(width.saturating_sub(label.width() + 2));
    row(Style::Faint, "──").then(label).with(Style::Faint, &rest)
}

fn footer(page: &mut TextPage, model: &Model, now: Duration, height: usize) {
    let open = model.shown().map(|shown| &model.cards[shown]);
    let mut unreached = model.machines.iter().filter(|machine| machine.link != LinkState::Up);
    if let Some(first) = unreached.next().filter(|_| open.is_some()) {
        let (style, mark, state) = overview::link(&first.link);
        let text = match unreached.count() {
            0 => format!("{} · {state}", first.name),
            others => format!("{} machines are not connected", others + 1),
        };
        page.rows.push(row(style, mark).with_start_of(style, &text, page.width));
    }
    if model.guard.key_rejected {
        let advice = if model.guard.is_open(now) { "Press it again now." } else { "Wait a moment." };
        page.prose(Style::Warning, &format!("Too soon. {advice}"));
    } else if let Some((style, text)) = &model.notice {
        // An alarm is a cause to be read whole. Other notices end in a summary that can be cut.
        let room = if *style == Style::Alarm { 3 * page.width } else { page.width };
        page.prose(*style, &Row::default().with_start_of(*style, text, room).text());
    }
    let keys = match (&model.mode, open) {
        (Mode::Interrupted, _) => {
            page.prose(Style::Warning, "That request ended while you typed. Your text was not sent.");
            vec![("Enter", "go on")]
        }
        (Mode::Explaining(text), _) => {
            prompt(page, "Tell the agent why, or what to do:", text, height);
            vec![("Enter", "deny"), ("Esc", "back")]
        }
        (Mode::Replying(text), _) => {
            prompt(page, "Your answer:", text, height);
            vec![("Enter", "done"), ("Esc", "back")]
        }
        (Mode::Confirming, Some(open)) => {
            let flags = match &open.request.card.risks[..] {
                [] => None,
                [only] => Some(format!("Flagged: {}.", only.label)),
                several => Some(format!("Flagged {} times: see each ! above.", several.len())),
            };
            let doubts: Vec<_> =
                flags.into_iter().chain((!open.read).then(|| "You have not seen the end.".into())).collect();
            page.prose(Style::Alarm, &doubts.join(" "));
            vec![("c", "confirm allow"), ("Esc", "back")]
        }
        (_, Some(open)) => card_keys(open, model.waiting().count() > 1),
        (_, None) if model.current.is_some() => vec![("s", "requests"), ("↑↓", "scroll"), ("q", "quit")],
        (_, None) => vec![("↑↓", "scroll"), ("q", "quit")],
    };
    // Keys look greyed out for as long as the guard would not admit them.
    let is_delayed = open.is_some() && model.mode == Mode::Reading && !model.guard.is_open(now);
    let (key_style, style) =
        if is_delayed { (Style::Faint, Style::Faint) } else { (Style::Key, Style::Plain) };
    page.flow(keys.into_iter().map(|(key, job)| row(key_style, key).with(style, " ").with(style, job)));
}

fn prompt(page: &mut TextPage, question: &str, text: &str, height: usize) {
    page.prose(Style::Strong, question);
    let mut typed = TextPage::new(page.width);
    typed.item(row(Style::Key, "> "), Style::Plain, &format!("{text}▏"));
    let hidden = typed.rows.len().saturating_sub((height / 4).max(1));
    page.rows.extend(typed.rows.drain(hidden..));
}

fn card_keys(open: &OpenCard, several: bool) -> Vec<(&'static str, &'static str)> {
    let mut keys = match open.form.as_ref().map(|form| form.question()) {
        None if !open.request.card.is_understood() => vec![("n", "deny"), ("m", "deny+message")],
        None if open.request.card.kind == Kind::Plan => {
            vec![("y", "approve"), ("n", "reject"), ("m", "reject+note")]
        }
        None => vec![("y", "allow"), ("n", "deny"), ("m", "deny+message")],
        Some(None) => vec![("y", "send")],
        Some(Some(question)) if question.multiple => vec![("1-9", "tick"), ("Enter", "done")],
        Some(Some(_)) => vec![("1-9", "choose")],
    };
    if let Some(form) = &open.form {
        keys.extend(form.can_go_back().then_some(("b", "back")));
        keys.push(("n", "decline"));
    }
    keys.extend((open.request.silence == Silence::Prompts).then_some(("d", "leave to desk")));
    keys.extend(several.then_some(("←→", "cards")));
    keys.extend([("s", "sessions"), ("q", "quit")]);
    keys
}
