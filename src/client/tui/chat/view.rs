//! A chat as rows.

use super::{OpenChat, is_stuck};
use crate::client::tui::model::{MachineView, Model};
use crate::client::tui::text::{Row, Style, TextPage, dotted, row};
use crate::client::tui::{card, words};
use crate::protocol::SessionId;
use crate::protocol::card::Node;
use crate::protocol::chat::{Body, Item};

/// The rows of a chat's items, kept since a long chat is slow to wrap.
#[derive(Default)]
pub struct ChatRows {
    /// The chat's serial and revision, and the width.
    made_for: (usize, usize, usize),
    rows: Vec<Row>,
}

impl ChatRows {
    /// The rows in the model's window, and how many are above and below it.
    pub fn window(&mut self, model: &mut Model, width: usize) -> Option<(Vec<Row>, usize, usize)> {
        let mut tail = TextPage::new(width);
        for message in model.open_messages(&model.chat.as_ref()?.key) {
            tail.rows.push(Row::default());
            tail.item(row(Style::Faint, "> "), Style::Plain, &message.text);
            let style = if is_stuck(message) { Style::Bad } else { Style::Faint };
            tail.item(row(style, "  "), style, &words::message(message));
        }
        let chat = model.chat.as_mut()?;
        if self.made_for != (chat.serial, chat.revision, width) {
            let (mut page, before) = (TextPage::new(width), self.rows.len());
            write(&mut page, chat);
            // Whoever has scrolled back keeps their place.
            if chat.below > 0 && !chat.has_grown_above {
                chat.below = chat.below.saturating_add(page.rows.len().saturating_sub(before));
            }
            *self = Self { made_for: (chat.serial, chat.revision, width), rows: page.rows };
        }
        let hidden = (self.rows.len() + tail.rows.len()).saturating_sub(model.window);
        chat.below = chat.below.min(hidden);
        let above = hidden - chat.below;
        chat.is_at_top = above == 0;
        Some((
            self.rows.iter().chain(&tail.rows).skip(above).take(model.window).cloned().collect(),
            above,
            chat.below,
        ))
    }
}

pub fn title(machine: &MachineView, id: &SessionId) -> String {
    dotted([machine.name.clone(), machine.state.sessions.get(id).map(words::name).unwrap_or_default()])
}

/// The two ends of the bar.
pub fn bar(model: &Model, chat: &OpenChat) -> (String, String) {
    match model.live_session(&chat.key) {
        Some(session) => {
            (title(&model.machines[chat.key.0], &chat.key.1), format!("{} ", words::status(session).1))
        }
        None => (chat.title.clone(), "ended ".into()),
    }
}

/// Writes what is in the way. Returns the draft, and the keys that work.
pub fn footer<'a>(
    page: &mut TextPage,
    model: &'a Model,
    chat: &OpenChat,
) -> (&'a str, Vec<(&'static str, &'static str)>) {
    let (obstacle, waiting) = (model.send_obstacle(chat), model.waiting().count());
    if waiting > 0 {
        page.prose(Style::Warning, &words::waiting(waiting));
    }
    obstacle.iter().for_each(|obstacle| page.prose(Style::Warning, obstacle));
    let keys = [
        (obstacle.is_none(), ("Enter", "send")),
        (true, ("Esc", "back")),
        (true, ("^O", "details")),
        (model.can_stop(chat), ("^X", "stop")),
        (model.recallable(&chat.key).is_some(), ("^E", "take back")),
        (waiting > 0, ("Tab", "requests")),
    ];
    let draft = model.drafts.get(&chat.key).map_or("", |draft| &draft.text);
    (draft, keys.into_iter().filter_map(|(works, key)| works.then_some(key)).collect())
}

fn write(page: &mut TextPage, chat: &OpenChat) {
    match (&chat.items, &chat.earlier) {
        _ if chat.missing.is_some() => {}
        (None, _) => page.prose(Style::Faint, "Loading…"),
        (_, Some(_)) => page.prose(Style::Faint, "Scroll up for more."),
        (Some(items), None) if items.is_empty() => page.prose(Style::Faint, "Nothing has been said yet."),
        _ => {}
    }
    chat.items.iter().flatten().for_each(|each| item(page, each, chat.shows_details));
    if let Some(reason) = &chat.missing {
        page.gap();
        page.prose(Style::Warning, &format!("The chat cannot be read: {reason}"));
    }
}

fn item(page: &mut TextPage, item: &Item, shows_details: bool) {
    let tone = |failed: &bool| if *failed { Style::Bad } else { Style::Faint };
    if !matches!(item.body, Body::Result { .. }) {
        page.gap();
    }
    match &item.body {
        Body::User { nodes, attachments } => {
            page.item(row(Style::Key, "> "), Style::Strong, text_of(nodes).trim_end());
            attachments.iter().for_each(|file| page.prose(Style::Faint, &format!("Attached: {}", file.name)));
        }
        Body::Image => page.prose(Style::Faint, "An image, which the app shows"),
        Body::Agent { nodes } => card::markdown(page, &text_of(nodes)),
        Body::Call { tool, target, blocks, .. } => {
            let start = row(Style::Good, "● ")
                .with_start_of(Style::Strong, tool, page.width - 1)
                .with(Style::Plain, " ");
            page.rows.push(start.with_start_of(Style::Plain, target, page.width));
            if shows_details {
                card::blocks(page, blocks);
            }
        }
        Body::Result { text, failed, .. } if shows_details => {
            text.lines().for_each(|line| page.code(row(Style::Faint, "  "), tone(failed), line))
        }
        Body::Result { text, failed, .. } => {
            let lead = row(tone(failed), if *failed { "  failed: " } else { "  " });
            page.rows.push(lead.with_start_of(tone(failed), text, page.width));
        }
        Body::Note { text, failed } => page.prose(tone(failed), text),
    }
}

/// Nodes as plain text, with Markdown's signs for headings, lists and quotes.
fn text_of(nodes: &[Node]) -> String {
    let hang = |first: &str, rest: &str, text: &str| {
        format!("{first}{}\n", text.trim_end().replace('\n', &format!("\n{rest}")))
    };
    let mut text = String::new();
    for node in nodes {
        let element = match node {
            Node::Text(words) => {
                text += words;
                continue;
            }
            Node::Element(element) => element,
        };
        let (inner, each) = (|| text_of(&element.children), || element.children.chunks(1).map(text_of));
        let block = match element.tag.as_str() {
            "p" | "table" => hang("", "", &inner()),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => hang("# ", "", &inner()),
            "pre" => hang("  ", "  ", &inner()),
            "blockquote" => hang("│ ", "│ ", &inner()),
            "ul" => each().map(|item| hang("- ", "  ", &item)).collect(),
            "ol" => {
                let number = |place: usize| element.start.unwrap_or(1).saturating_add(place as u64);
                each()
                    .enumerate()
                    .map(|(place, item)| hang(&format!("{}. ", number(place)), "   ", &item))
                    .collect()
            }
            "hr" => "───\n".into(),
            inline => {
                text += &match inline {
                    "tr" => each().collect::<Vec<_>>().join(" │ ") + "\n",
                    "br" => "\n".into(),
                    "code" => format!("`{}`", inner()),
                    "del" => format!("~~{}~~", inner()),
                    _ => inner(),
                };
                continue;
            }
        };
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text += &(block + "\n");
    }
    text
}
