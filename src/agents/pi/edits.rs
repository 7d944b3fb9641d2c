//! What Pi (1.11) writes for an edit. All of a call's edits are found in the original text, not in turn.

use crate::agents::edits::{self, EditRules, Edited, NOT_FOUND};
use crate::protocol::hook::Replacement;
use crate::syntax::path;
use percent_encoding::percent_decode_str;
use std::ops::Range;
use std::path::Path;

pub const RULES: EditRules = EditRules { expand_path, edit, ..EditRules::EXACT };

const MISSING: &str = "No file has exactly this name, and Pi may edit one with a similar name";
/// Pi's loose match also applies Unicode's NFKC, which is not followed here.
const LOOSE: &str = "The old text is not in the file exactly, and Pi may replace a similar passage";

/// A part of a text, and what takes its place.
type Splice = (Range<usize>, String);

/// The file that Pi means: it takes `~` and `file://`, and drops `..` before it follows any link.
fn expand_path(path: String, cwd: &Path, home: &Path) -> String {
    let file = match (path.strip_prefix("~/"), path.strip_prefix("file://")) {
        (Some(rest), _) => path::join(home, rest.trim_start_matches('/')),
        (_, Some(url)) => {
            path::join(cwd, &percent_decode_str(url.trim_start_matches("localhost")).decode_utf8_lossy())
        }
        _ => path::join(cwd, &path),
    };
    file.to_string_lossy().into()
}

fn edit(file: Option<&str>, edits: &[Replacement]) -> Edited {
    let (bom, original) = edits::split_bom(file.ok_or(MISSING)?);
    let plain = with_lf(original);
    let edits = Vec::from_iter(edits.iter().map(|edit| [&edit.old, &edit.new].map(|piece| with_lf(piece))));
    let splices = match edits.iter().all(|[old, _]| plain.contains(old)) {
        true => locate(&plain, &edits)?,
        false => locate_loosely(&plain, &edits)?,
    };
    let crlfs = original.match_indices("\r\n").enumerate().map(|(count, (at, _))| at - count);
    let crlfs = Vec::from_iter(crlfs);
    let in_original = |offset| offset + crlfs.partition_point(|&at| at < offset);
    let (mut edited, mut done) = (bom.to_owned(), 0);
    let mut push = |part: &str| {
        // A lone CR and an LF that meet stay two line endings.
        edited.extend((edited.ends_with('\r') && part.starts_with('\n')).then_some('\n'));
        edited += part;
    };
    for (range, new) in splices {
        let start = in_original(range.start);
        push(&original[done..start]);
        push(&new.replace('\n', ending_at(original, start)));
        done = in_original(range.end);
    }
    push(&original[done..]);
    Ok(edited)
}

fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The ending of the line that `offset` is in, or else of the line before.
fn ending_at(text: &str, offset: usize) -> &'static str {
    match text[offset..].find('\n').map(|at| offset + at).or_else(|| text.rfind('\n')) {
        Some(at) if text[..at].ends_with('\r') => "\r\n",
        None if text.contains('\r') => "\r",
        _ => "\n",
    }
}

/// Where each old text is, in order.
fn locate(text: &str, edits: &[[String; 2]]) -> Result<Vec<Splice>, String> {
    let mut splices = Vec::new();
    for [old, new] in edits {
        // Only for its errors: Pi too refuses an old text that is empty or is there twice.
        edits::replace(text, old, "", false)?;
        let start = text.find(old).ok_or(NOT_FOUND)?;
        splices.push((start..start + old.len(), new.clone()));
    }
    splices.sort_by_key(|(range, _)| range.start);
    let overlap = splices.windows(2).any(|pair| pair[0].0.end > pair[1].0.start);
    if overlap { Err("The edits overlap".into()) } else { Ok(splices) }
}

/// If one edit has no exact match, all are looked for in the [`simplified`] text, and every line that one
/// touches is written in that form.
fn locate_loosely(text: &str, edits: &[[String; 2]]) -> Result<Vec<Splice>, String> {
    let simple = simplified(text);
    let spelled = |[old, new]: &[String; 2]| {
        [if simple.contains(old) { old.clone() } else { simplified(old) }, new.clone()]
    };
    let splices = locate(&simple, &Vec::from_iter(edits.iter().map(spelled))).map_err(|_| LOOSE)?;
    let line_starts = |text: &str| {
        Vec::from_iter(
            [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).chain([text.len()]),
        )
    };
    let (starts, simple_starts) = (line_starts(text), line_starts(&simple));
    let mut splices = splices.into_iter().peekable();
    let mut widened = Vec::new();
    while let Some((range, _)) = splices.peek() {
        let first = simple_starts.partition_point(|&start| start <= range.start) - 1;
        let (mut after, mut done, mut lines) = (first + 1, simple_starts[first], String::new());
        let Some(mut end) = simple_starts.get(after).copied() else { return Err(LOOSE.into()) };
        while let Some((range, new)) = splices.next_if(|(range, _)| range.start < end) {
            after = simple_starts.partition_point(|&start| start < range.end);
            lines.extend([&simple[done..range.start], &new]);
            (done, end) = (range.end, simple_starts[after]);
        }
        if !simple[simple_starts[first]..end].is_ascii() {
            return Err(LOOSE.into());
        }
        widened.push((starts[first]..starts[after], lines + &simple[done..end]));
    }
    Ok(widened)
}

/// With ASCII quotes, dashes and spaces, and no white space at the end of a line.
fn simplified(text: &str) -> String {
    Vec::from_iter(text.split('\n').map(str::trim_end))
        .join("\n")
        .chars()
        .map(edits::ascii_punctuation)
        .collect()
}
