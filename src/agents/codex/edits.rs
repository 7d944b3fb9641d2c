//! What Codex writes for the hunks of a patch. They have no line numbers, and are matched loosely.

use crate::agents::edits::{self, EditRules};
use crate::agents::patch::AT_END;
use crate::protocol::limits::MATCHED_LINES;
use std::borrow::Cow;

pub const RULES: EditRules = EditRules { patch, ..EditRules::EXACT };

#[derive(Default)]
struct PatchHunk<'a> {
    /// A line that comes somewhere before it.
    heading: Option<&'a str>,
    /// Each with its sign.
    lines: Vec<(char, &'a str)>,
    is_at_end: bool,
}

fn hunks(body: &str) -> Option<Vec<PatchHunk<'_>>> {
    let mut hunks = vec![PatchHunk::default()];
    for line in body.lines() {
        let hunk = hunks.last_mut()?;
        match line.chars().next() {
            _ if line == "@@" || line.starts_with("@@ ") => {
                hunks.push(PatchHunk { heading: line.get(3..), ..PatchHunk::default() })
            }
            _ if hunk.is_at_end => return None,
            _ if line == AT_END => hunk.is_at_end = true,
            Some(sign @ (' ' | '-' | '+')) => hunk.lines.push((sign, &line[1..])),
            None => hunk.lines.push((' ', "")),
            Some(_) => return None,
        }
    }
    // The first hunk need not have a header.
    hunks.drain(..usize::from(hunks[0].lines.is_empty()));
    hunks.iter().all(|hunk| !hunk.lines.is_empty()).then_some(hunks)
}

/// Each line and its ending, which may be a lone CR.
fn lines(mut text: &str) -> Option<Vec<(&str, &str)>> {
    let mut lines = Vec::new();
    while !text.is_empty() && lines.len() < MATCHED_LINES {
        let (line, rest) = text.split_at(text.find(['\r', '\n']).unwrap_or(text.len()));
        let (ending, rest) = rest.split_at(if rest.starts_with("\r\n") { 2 } else { rest.len().min(1) });
        lines.push((line, ending));
        text = rest;
    }
    text.is_empty().then_some(lines)
}

/// Untouched and context lines stay as the file has them. New lines get the file's first line ending.
fn patch(text: &str, body: &str) -> Option<String> {
    let file = lines(text)?;
    let usual = file.first().map(|(_, ending)| *ending).filter(|ending| !ending.is_empty()).unwrap_or("\n");
    let mut search = LineSearch { file: &file, comparisons_left: MATCHED_LINES };
    let (mut patched, mut appended) = (Vec::new(), Vec::new());
    let (mut copied, mut from) = (0, 0);
    for PatchHunk { heading, mut lines, is_at_end } in hunks(body)? {
        if let Some(heading) = heading {
            from = search.find(&[heading], from, false)? + 1;
        }
        let mut old = Vec::from_iter(lines.iter().filter(|(sign, _)| *sign != '+').map(|(_, line)| *line));
        if old.is_empty() {
            appended.extend(lines.iter().map(|(_, line)| (*line, usual)));
            continue;
        }
        let start = search.find(&old, from, is_at_end).or_else(|| {
            // An empty last line stands for the file's final line ending.
            lines.pop_if(|line| *line == (' ', "")).and(old.pop())?;
            search.find(&old, from, is_at_end).filter(|_| !old.is_empty())
        })?;
        patched.extend(&file[copied..start]);
        copied = start;
        for (sign, line) in lines {
            match sign {
                '+' => patched.push((line, usual)),
                ' ' => patched.push(file[copied]),
                _ => {}
            }
            copied += usize::from(sign != '+');
        }
        from = copied;
    }
    let all = patched.iter().chain(&file[copied..]).chain(&appended);
    Some(all.flat_map(|&(line, ending)| [line, if ending.is_empty() { usual } else { ending }]).collect())
}

struct LineSearch<'a> {
    file: &'a [(&'a str, &'a str)],
    comparisons_left: usize,
}

impl LineSearch<'_> {
    /// The first place from line `from` on that has these lines, by the strictest comparison that finds one.
    fn find(&mut self, wanted: &[&str], from: usize, is_at_end: bool) -> Option<usize> {
        let forms: [fn(&str) -> Cow<str>; 4] =
            [|line| line.into(), |line| line.trim_end().into(), |line| line.trim().into(), simplified];
        let last = self.file.len().checked_sub(wanted.len())?;
        for form in forms {
            for start in if is_at_end { last.max(from) } else { from }..=last {
                let pairs = self.file[start..].iter().zip(wanted);
                let equal = pairs.take_while(|((line, _), wanted)| form(line) == form(wanted)).count();
                self.comparisons_left = self.comparisons_left.saturating_sub(equal + 1);
                if self.comparisons_left == 0 || equal == wanted.len() {
                    return (self.comparisons_left > 0).then_some(start);
                }
            }
        }
        None
    }
}

fn simplified(line: &str) -> Cow<'_, str> {
    line.trim().chars().map(edits::ascii_punctuation).collect()
}
