//! An `apply_patch` text as changes to files.
//!
//! Codex's own parser is lenient, and not in the same way everywhere: an indented header starts a new
//! file after an Add, and is context in an Update. So only the strict form is read here. Anything else
//! is shown as it came, rather than as something that Codex might not do.

use super::edits::{EditRules, FileReader, resolve};
use crate::protocol::chat::Edit;
use crate::protocol::hook::{Before, Change, FileChange};
use crate::syntax::path;
use std::collections::HashSet;

/// Stands in a section's body for `*** End of File`.
pub const AT_END: &str = "\\ At the end of the file";

/// What a patch says about one file.
pub struct Section {
    pub path: String,
    action: FileAction,
    body: String,
}

enum FileAction {
    Add,
    Delete,
    Update { moved_to: Option<String> },
}

pub fn parse(patch: &str) -> Option<Vec<Section>> {
    let inside = patch.trim().strip_prefix("*** Begin Patch\n")?.strip_suffix("\n*** End Patch")?;
    let mut sections: Vec<Section> = Vec::new();
    for line in inside.split('\n') {
        let header = line.strip_prefix("*** ").and_then(|header| header.split_once(": "));
        if let Some((verb, path)) = header {
            if path.is_empty() || path != path.trim() {
                return None;
            }
            let action = match (verb, sections.last_mut()) {
                ("Add File", _) => FileAction::Add,
                ("Delete File", _) => FileAction::Delete,
                ("Update File", _) => FileAction::Update { moved_to: None },
                (
                    "Move to",
                    Some(Section { action: FileAction::Update { moved_to: to @ None }, body, .. }),
                ) if body.is_empty() => {
                    *to = Some(path.into());
                    continue;
                }
                _ => return None,
            };
            sections.push(Section { path: path.into(), action, body: String::new() });
            continue;
        }
        let section = sections.last_mut()?;
        section.body += match section.action {
            FileAction::Add => line.strip_prefix('+')?,
            FileAction::Update { .. } if line == "*** End of File" => AT_END,
            FileAction::Update { .. } if line.trim_start().starts_with("*** ") => return None,
            FileAction::Update { .. } => line,
            FileAction::Delete => return None,
        };
        section.body.push('\n');
    }
    Some(sections)
}

/// A move is two changes, so that both paths are checked for risks.
pub fn changes(sections: Vec<Section>, rules: &EditRules, mut reader: FileReader) -> Vec<FileChange> {
    let cwd = reader.cwd;
    // In a patch, `..` is dropped from an absolute path too before any link is followed.
    let plain = |path: &str| -> String {
        if path.starts_with('/') { path::join(cwd, path).to_string_lossy().into() } else { path.into() }
    };
    let (mut changes, mut touched) = (Vec::new(), HashSet::new());
    for Section { path, action, body } in sections {
        // A file's second section applies to what the first leaves, which is not on the disk yet.
        let is_first = touched.insert(resolve(cwd, &plain(&path)));
        changes.push(reader.change(plain(&path), |before| match (&action, before) {
            (FileAction::Add, before) => Change::Write { before, content: body },
            (FileAction::Delete, before) => Change::Delete(before),
            (FileAction::Update { moved_to: Some(to) }, _) => {
                Change::Patch(format!("\\ Moves to {to}\n{body}"))
            }
            (FileAction::Update { .. }, Before::Text(text)) if is_first => {
                match (rules.patch)(&text, &body) {
                    Some(after) => Change::edit(Before::Text(text), &after),
                    None => Change::Patch(body),
                }
            }
            (FileAction::Update { .. }, _) => Change::Patch(body),
        }));
        if let FileAction::Update { moved_to: Some(to) } = action {
            touched.insert(resolve(cwd, &plain(&to)));
            changes.push(reader.change(plain(&to), |before| move_destination(&path, before)));
        }
    }
    changes
}

/// The changes as a chat shows them, when the files are no longer as they were.
pub fn edits(sections: Vec<Section>) -> Vec<(String, Edit)> {
    let edit = |Section { path, action, body }| {
        let edit = match action {
            FileAction::Add => Edit::Replace { old: String::new(), new: body },
            FileAction::Delete => Edit::Patch("\\ Deleted\n".into()),
            FileAction::Update { .. } => Edit::Patch(body),
        };
        (path, edit)
    };
    sections.into_iter().map(edit).collect()
}

/// What a move from `source` does to its destination.
fn move_destination(source: &str, before: Before) -> Change {
    let replaced = match before {
        Before::Missing => "\n".into(),
        Before::Unreadable(why) => format!(", over content that cannot be shown ({why})\n"),
        Before::Text(text) => {
            let lines = text.split_inclusive('\n').map(|line| format!("-{line}"));
            format!(", over this file\n{}", lines.collect::<String>())
        }
    };
    Change::Patch(format!("\\ Moves here from {source}{replaced}"))
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn a_patch_that_codex_might_read_differently_is_not_read_at_all() {
        let reads = |body: &str| parse(&format!("*** Begin Patch\n{body}\n*** End Patch\n")).is_some();
        assert!(reads("*** Update File: a\n@@\n-*** Delete File: b\n+c\n*** End of File"));
        for body in [
            "*** Add File: a\n+x\n  *** Delete File: b",
            "*** Update File: a\n@@\n-x\n *** Delete File: b",
            "*** Update File: a\n@@\n-x\n*** Move to: b",
            "*** Update File: a\n*** Move to: b\n*** Move to: c",
            "*** Delete File: a \n*** Delete File: b",
            "*** Delete File: a\n+x",
            "*** Environment ID: far\n*** Delete File: a",
            "*** Delete File: a\n*** End Patch\n*** Delete File: b",
            "",
        ] {
            assert!(!reads(body), "{body}");
        }
    }
}
