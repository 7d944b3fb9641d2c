//! A transcript only grows, so what a rewind took back is still in it. Claude Code and Pi then name an earlier
//! record as the next one's parent. Codex goes on in a new file, which names the part of the old one that stays.

use super::lines::ReverseLines;
use super::{Checkpoint, Transcript, parse};
use crate::protocol::limits::{PAGE_SEARCH_BYTES, TRANSCRIPT_FILES, TURN_SEARCH_BYTES};
use serde_json::Value;

/// How an agent's records are linked, if they form a tree.
#[derive(Clone, Copy)]
pub struct RecordLinks {
    /// The field with a record's id.
    pub id: &'static str,
    /// The field with its parent's id, which is null at the start of the conversation.
    pub parent: &'static str,
    /// Whether everything between this record and its parent has left the conversation.
    pub can_branch: fn(&Value) -> bool,
}

impl Transcript {
    /// Where the conversation ends that the record at `offset` continues, if the record says so. Searching
    /// uses up `budget`, in bytes.
    pub(super) fn parent_end(&self, record: &Value, offset: u64, budget: &mut u64) -> Option<u64> {
        let links = self.folders.format.links.filter(|links| (links.can_branch)(record))?;
        let parent = match record.get(links.parent)? {
            Value::Null => return Some(0),
            parent => parent.as_str()?,
        };
        for line in ReverseLines::new(&self.file, offset.saturating_sub(*budget), offset) {
            *budget = budget.saturating_sub(line.size);
            let bytes = line.bytes.filter(|bytes| String::from_utf8_lossy(bytes).contains(parent));
            if bytes.is_some_and(|bytes| parse(&bytes).is_ok_and(|line| line[links.id] == parent)) {
                return Some(line.offset + line.size);
            }
        }
        None
    }

    /// The last record between two offsets that adds to the chat, and where it starts.
    pub(super) fn last_said(&self, floor: u64, end: u64) -> Option<(Value, u64)> {
        let lines =
            ReverseLines::new(&self.file, floor.max(end.saturating_sub(PAGE_SEARCH_BYTES as u64)), end);
        let mut records = lines.filter_map(|line| Some((parse(&line.bytes?).ok()?, line.offset)));
        records.find(|(record, _)| !(self.folders.format.read)(record.clone()).is_empty())
    }

    /// The end of the conversation, for a session whose turn has been stopped. An agent may then have dropped
    /// a prompt that had no reply yet, and its transcript says so only with the next one.
    pub fn end_after_stop(&self) -> Checkpoint {
        let end = self.end();
        let dropped = self
            .last_said(0, end.offset)
            .filter(|(record, _)| (self.folders.format.is_dropped_at_stop)(record));
        dropped.map_or(end, |(record, offset)| {
            self.checkpoint(
                self.parent_end(&record, offset, &mut (TURN_SEARCH_BYTES as u64)).unwrap_or(offset),
            )
        })
    }

    /// The transcripts that this one continues, the newest first, each with the end of the part that is kept.
    pub(super) fn bases(&self) -> impl Iterator<Item = (Transcript, Checkpoint)> {
        let first = std::iter::once_with(|| self.base());
        first.flat_map(|first| std::iter::successors(first, |(base, _)| base.base())).take(TRANSCRIPT_FILES)
    }

    fn base(&self) -> Option<(Transcript, Checkpoint)> {
        let (ending, offset) = self.folders.format.base?(&self.head().next()?)?;
        let (_, path) = self.folders.list().find(|(_, path)| path.to_string_lossy().ends_with(&ending))?;
        let base =
            self.folders.open(&path).ok()?.filter(|base| base.inode != self.inode && offset <= base.size)?;
        let end = base.checkpoint(offset);
        Some((base, end))
    }
}
