//! What adapters share in describing a tool call. What a subject takes from a call's input, the
//! card shows in a better way; all that stays there, it shows as it is.

use super::digest;
use crate::protocol::hook::{Before, Call, Change, FileChange, Replacement, Subject};
use crate::protocol::limits;
use crate::syntax::path;
use crate::sys::file;
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};

/// A call that is recognised by its input, for agents that give a request no call id.
pub fn call(tool: &str, input: &Map<String, Value>) -> Call {
    Call { tool: tool.to_owned(), key: format!("{:x}", digest(input)), target: target(input) }
}

/// What a call with this input acts on.
pub fn target(input: &Map<String, Value>) -> String {
    const TELLING: [&str; 8] =
        ["command", "file_path", "filePath", "path", "notebook_path", "url", "pattern", "description"];
    let target = TELLING.iter().find_map(|name| input.get(*name)?.as_str()).unwrap_or_default();
    target.chars().take(limits::SUMMARY_CHARS + 1).collect()
}

/// Takes these fields out of `input` if all are strings. Otherwise they stay, to be shown as they are.
pub fn take_strings<const N: usize>(input: &mut Map<String, Value>, names: [&str; N]) -> Option<[String; N]> {
    let all_there = names.iter().all(|name| input.get(*name).is_some_and(Value::is_string));
    all_there.then(|| {
        names.map(|name| match input.remove(name) {
            Some(Value::String(text)) => text,
            _ => String::new(),
        })
    })
}

pub fn take_string(input: &mut Map<String, Value>, name: &str) -> Option<String> {
    take_strings(input, [name]).map(|[text]| text)
}

/// A change to the file at `path`, made from that file as it is now.
pub fn file_change(cwd: &Path, path: String, change: impl FnOnce(Before) -> Change) -> FileChange {
    // Every agent drops a relative path's `..` before it follows any link.
    let whole = if path.starts_with('/') { PathBuf::from(&path) } else { path::join(cwd, &path) };
    let resolved = file::resolve(&whole);
    let before = match file::read_text(&resolved, limits::DIFFED_FILE_BYTES) {
        Ok(text) => text.map_or(Before::Missing, Before::Text),
        Err(why) => Before::Unreadable(why.to_string()),
    };
    FileChange { path, resolved, change: change(before) }
}

/// Takes a shell's `command`.
pub fn command(input: &mut Map<String, Value>) -> Option<Subject> {
    take_string(input, "command").map(Subject::Command)
}

/// Takes a shell's `description`. Another tool's is no reason: it may be the very thing that it writes.
pub fn reason(subject: &Subject, input: &mut Map<String, Value>) -> Option<String> {
    matches!(subject, Subject::Command(_)).then(|| take_string(input, "description"))?
}

/// Takes one edit, given the agent's names for its fields.
pub fn edit(
    input: &mut Map<String, Value>,
    [path, old, new, every]: [&str; 4],
    cwd: &Path,
) -> Option<Subject> {
    let all = input.get(every).map_or(Some(false), Value::as_bool)?;
    let [path, old, new] = take_strings(input, [path, old, new])?;
    input.remove(every);
    Some(replace(cwd, path, vec![Replacement { old, new, all }]))
}

/// A file's text and the edits to it, for an adapter to add its agent's quirks.
pub fn replacements(subject: &mut Subject) -> Option<(&str, &mut [Replacement])> {
    let Subject::Files(files) = subject else { return None };
    let Change::Replace { before, edits } = &mut files.first_mut()?.change else { return None };
    Some((if let Before::Text(text) = before { text } else { "" }, edits))
}

pub fn replace(cwd: &Path, path: String, edits: Vec<Replacement>) -> Subject {
    Subject::Files(vec![file_change(cwd, path, |before| Change::Replace { before, edits })])
}

pub fn write(cwd: &Path, path: String, content: String) -> Subject {
    Subject::Files(vec![file_change(cwd, path, |before| Change::Write { before, content })])
}
