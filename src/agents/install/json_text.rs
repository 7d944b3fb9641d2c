//! Strict JSON, edited as text. Bytes outside an edit never change, what is added follows the file's
//! own layout, and removing what was appended gives back the bytes from before.
//!
//! jsonc-parser only parses here. Its own editing (0.35) reformats: `{"a":1}` comes back on three lines.

use crate::sys::{Error, Result};
use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::ser::{PrettyFormatter, Serializer};
use std::ops::Range;

pub const BYTE_ORDER_MARK: char = '\u{FEFF}';

/// A value and where it is. It is out of date once the text has been edited.
pub struct JsonNode {
    /// Its name, in an object.
    pub name: Option<String>,
    /// Where it starts, counting its name.
    start: usize,
    value: Range<usize>,
    pub members: Vec<JsonNode>,
}

impl JsonNode {
    fn new(name: Option<String>, start: usize, value: &Value) -> Self {
        let members = match value {
            Value::Object(object) => (object.properties.iter())
                .map(|member| {
                    Self::new(Some(member.name.as_str().into()), member.name.start(), &member.value)
                })
                .collect(),
            Value::Array(array) => {
                array.elements.iter().map(|item| Self::new(None, item.start(), item)).collect()
            }
            _ => Vec::new(),
        };
        Self { name, start, value: value.start()..value.end(), members }
    }

    /// The index of the member with this name: the last, since that is the one that parsers keep.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.members.iter().rposition(|member| member.name.as_deref() == Some(name))
    }

    pub fn get(&self, name: &str) -> Option<&JsonNode> {
        self.position(name).map(|index| &self.members[index])
    }

    /// The node that these member indices lead to.
    pub fn at(&self, path: &[usize]) -> &JsonNode {
        path.iter().fold(self, |node, &index| &node.members[index])
    }

    fn inside(&self) -> Range<usize> {
        self.value.start + 1..self.value.end - 1
    }
}

/// A JSON file's content.
pub struct Document {
    marked: bool,
    text: String,
    pub root: JsonNode,
}

impl Document {
    pub fn parse(file: &str) -> Result<Self> {
        let text = file.strip_prefix(BYTE_ORDER_MARK).unwrap_or(file);
        if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
            let line: usize =
                text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            let at = line + error.column().saturating_sub(1);
            let cause = match text.as_bytes().get(at) {
                Some(b'/') => "a comment",
                Some(b'}' | b']') if text[..at].trim_end().ends_with(',') => "a trailing comma",
                _ => cause,
            };
            return Err(fault(text, at, &format!("not strict JSON ({cause})")));
        }
        Ok(Self { marked: text.len() < file.len(), root: tree(text)?, text: text.into() })
    }

    pub fn into_text(self) -> String {
        if self.marked { format!("{BYTE_ORDER_MARK}{}", self.text) } else { self.text }
    }

    pub fn source(&self, node: &JsonNode) -> &str {
        &self.text[node.value.clone()]
    }

    /// `node` as data.
    pub fn value(&self, node: &JsonNode) -> Option<serde_json::Value> {
        serde_json::from_str(self.source(node)).ok()
    }

    /// The member of `node` with this name, as data.
    pub fn member(&self, node: &JsonNode, name: &str) -> Option<serde_json::Value> {
        self.value(node.get(name)?)
    }

    /// Fails unless `node` opens with `bracket`.
    pub fn expect(&self, node: &JsonNode, bracket: char) -> Result<()> {
        if self.source(node).starts_with(bracket) {
            return Ok(());
        }
        let name = node.name.as_ref().map_or("the file".into(), |name| format!("{name:?}"));
        let kind = if bracket == '{' { "an object" } else { "an array" };
        Err(fault(&self.text, node.value.start, &format!("{name} should be {kind}")))
    }

    /// Adds a last member to the container at `path`, and returns its index.
    pub fn append(&mut self, path: &[usize], name: Option<&str>, value: &impl Serialize) -> Result<usize> {
        let container = self.root.at(path);
        let index = container.members.len();
        let (range, before, after) = match container.members.last() {
            Some(last) => (last.value.end..last.value.end, self.gap_before(last), String::new()),
            None if self.indent().is_some() => {
                let close = self.line_break(container.start);
                (container.inside(), format!("{close}{}", self.indent().unwrap_or_default()), close)
            }
            None => (container.inside(), String::new(), String::new()),
        };
        let comma = if index > 0 { "," } else { "" };
        let colon = if before.is_empty() { ":" } else { ": " };
        let name = name.map(|name| format!("{}{colon}", serde_json::Value::from(name))).unwrap_or_default();
        self.splice(range, &format!("{comma}{before}{name}{}{after}", self.render(value, &before)))?;
        Ok(index)
    }

    /// Puts `value` in place of the one at `path`.
    pub fn replace(&mut self, path: &[usize], value: &impl Serialize) -> Result<()> {
        let node = self.root.at(path);
        self.splice(node.value.clone(), &self.render(value, &self.gap_before(node)))
    }

    /// Puts JSON text in place of the value at `path`.
    pub fn restore(&mut self, path: &[usize], source: &str) -> Result<()> {
        self.splice(self.root.at(path).value.clone(), source)
    }

    /// Removes a member of the container at `path`.
    pub fn remove(&mut self, path: &[usize], index: usize) -> Result<()> {
        let container = self.root.at(path);
        let range = match &container.members[..] {
            [_] => container.inside(),
            members if index == 0 => members[0].start..members[1].start,
            members => members[index - 1].value.end..members[index].value.end,
        };
        self.splice(range, "")
    }

    fn splice(&mut self, range: Range<usize>, with: &str) -> Result<()> {
        self.text.replace_range(range, with);
        self.root = tree(&self.text)?;
        Ok(())
    }

    /// What sets `node` apart from the member before it: a new line, a space or nothing.
    fn gap_before(&self, node: &JsonNode) -> String {
        let before = &self.text[..node.start];
        let gap = &before[before.trim_ascii_end().len()..];
        if gap.contains('\n') { self.line_break(node.start) } else { gap.into() }
    }

    /// A line ending, and the indentation of the line that `at` is on.
    fn line_break(&self, at: usize) -> String {
        let line = self.text[..at].rsplit('\n').next().unwrap_or_default();
        let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
        format!("{}{indent}", if self.text.contains("\r\n") { "\r\n" } else { "\n" })
    }

    /// One level of indentation, unless the file is written without line breaks.
    fn indent(&self) -> Option<String> {
        let Some(first) = self.root.members.first() else { return Some("  ".into()) };
        self.gap_before(first).split_once('\n').map(|(_, indent)| indent.into())
    }

    /// `value`, laid out to follow `gap`.
    fn render(&self, value: &impl Serialize, gap: &str) -> String {
        let mut bytes = Vec::new();
        let written = match self.indent().filter(|_| gap.contains('\n')) {
            Some(indent) => {
                let layout = PrettyFormatter::with_indent(indent.as_bytes());
                value.serialize(&mut Serializer::with_formatter(&mut bytes, layout))
            }
            None => serde_json::to_writer(&mut bytes, value),
        };
        written.expect("our types encode as JSON");
        String::from_utf8_lossy(&bytes).replace('\n', gap)
    }
}

fn tree(text: &str) -> Result<JsonNode> {
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    let root = parsed.map_err(|error| fault(text, error.range().start, &error.kind().to_string()))?.value;
    root.map(|root| JsonNode::new(None, root.start(), &root)).ok_or_else(|| "there is no JSON".into())
}

/// An error at byte `at`, placed as an editor would: by line and character.
fn fault(text: &str, at: usize, cause: &str) -> Error {
    let before = text.char_indices().take_while(|&(index, _)| index < at);
    let (line, column) = before
        .fold((1, 1), |(line, column), (_, c)| if c == '\n' { (line + 1, 1) } else { (line, column + 1) });
    format!("line {line}, column {column}: {cause}").into()
}
