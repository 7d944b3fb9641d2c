//! A chat as a person reads it. No allow depends on it, so unlike a card it may cut long text, and it
//! leaves the joiners in emoji and in scripts unescaped.

use super::text::unmark_ordinary;
use super::{diff, escape, excerpt, line, markdown};
use crate::protocol::attachment::Attachment;
use crate::protocol::card::{Block, Node};
use crate::protocol::chat::{Body, Edit, Item, Record, Said, ToolCall};
use crate::protocol::hook::{Before, Change, FileChange};
use crate::protocol::limits::{
    CHAT_CHARS, EXCERPT_CHARS, MESSAGE_ATTACHMENTS, NAME_BYTES, OUTPUT_CHARS, SUMMARY_CHARS,
};
use serde_json::Value;

/// An excerpt of a message, for a list.
pub fn gist(text: &str, max_chars: usize) -> String {
    unmark_ordinary(&excerpt(text, max_chars))
}

pub fn item(Record { key, said }: Record) -> Item {
    let note = |text: &str, failed| Body::Note { text: gist(text, EXCERPT_CHARS), failed };
    let body = match said {
        Said::User(text) => message(&text),
        Said::Image(_) => Body::Image,
        Said::Agent(text) => Body::Agent { nodes: prose(&text) },
        Said::Call(call) => tool_call(call),
        Said::Result { call, text, failed } => {
            Body::Result { call: line(&call, NAME_BYTES), text: output(&text), failed }
        }
        Said::Note(text) => note(&text, false),
        Said::Failure(text) => note(&text, true),
    };
    Item { key: line(&key, NAME_BYTES), body }
}

/// The user's words, with the attachments in place of their lines.
fn message(text: &str) -> Body {
    let (mut words, mut attachments) = (String::new(), Vec::new());
    for line in text.split_inclusive('\n') {
        match Attachment::from_line(line).filter(|_| attachments.len() < MESSAGE_ATTACHMENTS) {
            Some(attachment) => attachments.push(attachment),
            None => words += line,
        }
    }
    Body::User { nodes: vec![Node::Text(as_typed(&words))], attachments }
}

/// The first `CHAT_CHARS` of `text` as they are, then a count of the rest.
fn cut(text: &str) -> String {
    match text.char_indices().nth(CHAT_CHARS) {
        Some((end, _)) => format!("{}\n{}", &text[..end], excerpt(&text[end..], 0)),
        None => text.to_owned(),
    }
}

fn as_typed(text: &str) -> String {
    unmark_ordinary(&escape(cut(text).replace("\r\n", "\n").trim_end()))
}

fn prose(text: &str) -> Vec<Node> {
    fn unmark(nodes: &mut [Node]) {
        for node in nodes {
            match node {
                Node::Text(text) => *text = unmark_ordinary(text),
                Node::Element(element) => unmark(&mut element.children),
            }
        }
    }
    let mut nodes = markdown(&cut(text).replace("\r\n", "\n"));
    unmark(&mut nodes);
    nodes
}

/// A tool's output, without its colours. Of a long one the end is kept too, since errors come last.
fn output(text: &str) -> String {
    let mut pieces = text.trim_end().split("\x1b[");
    let first = pieces.next().unwrap_or_default().to_owned();
    let plain = pieces.fold(first, |plain, piece| {
        match piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m') {
            Some(rest) => plain + rest,
            None => plain + "\x1b[" + piece,
        }
    });
    let plain = plain.replace("\r\n", "\n");
    let shown = match plain.char_indices().nth_back(OUTPUT_CHARS / 2) {
        Some((end, _)) if plain.chars().nth(OUTPUT_CHARS + 1).is_some() => {
            format!("{}\n{}", excerpt(&plain[..end], OUTPUT_CHARS / 2), escape(&plain[end..]))
        }
        _ => escape(&plain),
    };
    unmark_ordinary(&shown)
}

fn tool_call(ToolCall { id, tool, target, command, plan, edits, details }: ToolCall) -> Body {
    let command = command.map(|command| Block::Command { text: escape(&cut(&command)) });
    let plan = plan.map(|plan| Block::Markdown { text: String::new(), nodes: prose(&plan) });
    let fields = details.iter().map(|(label, value)| Block::Field {
        label: line(label, SUMMARY_CHARS),
        text: match value {
            Value::String(text) => excerpt(text, OUTPUT_CHARS),
            _ => excerpt(&format!("{value:#}"), OUTPUT_CHARS),
        },
    });
    Body::Call {
        call: line(&id, NAME_BYTES),
        tool: line(&tool, SUMMARY_CHARS),
        target: line(&target, SUMMARY_CHARS),
        blocks: command.into_iter().chain(plan).chain(edits.into_iter().map(edit)).chain(fields).collect(),
    }
}

fn edit((path, edit): (String, Edit)) -> Block {
    let lines = |text: &str| cut(text) + if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    let (change, is_placed) = match edit {
        Edit::Replace { old, new } => {
            (Change::Write { before: Before::Text(lines(&old)), content: lines(&new) }, old.is_empty())
        }
        Edit::Patch(patch) => (Change::Patch(cut(&patch)), true),
    };
    let mut diff = diff(&FileChange { path, resolved: Default::default(), change });
    // A note would speak of the whole file, and line numbers would count from the start of the piece.
    diff.note = None;
    diff.hunks.iter_mut().filter(|_| !is_placed).for_each(|hunk| (hunk.old, hunk.new) = (None, None));
    Block::Diff(diff)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn emoji_stay_whole_and_other_hidden_characters_are_spelled_out() {
        let shown = serde_json::to_string(&prose("⚠\u{FE0F} 👩\u{200D}💻 r\u{200D}m é\u{202E}")).unwrap();
        assert!(shown.contains("⚠\u{FE0F} 👩\u{200D}💻 r<U+200D>m é<U+202E>"), "{shown}");
    }

    #[test]
    fn long_output_keeps_both_ends_and_loses_its_colours() {
        assert_eq!(output("\x1b[1;31mno\x1b[0m\r\n\x1b[2J\n"), "no\n<U+001B>[2J");
        let shown = output(&format!("first{}last", "é".repeat(1_000_000)));
        assert!(shown.starts_with("first") && shown.ends_with("last") && shown.contains("more characters"));
        assert!(shown.chars().count() < OUTPUT_CHARS + 50);
    }
}
