//! The audit log on disk: JSON lines that each carry a version, in two files of bounded size.
//!
//! A line that a crash or a full disk cut short is skipped, and spoils no other. What could not
//! be written is kept, and written with the next entry or when the daemon stops.

use crate::protocol::history::Entry;
use crate::protocol::limits;
use crate::sys::lock;
use crate::sys::paths::Paths;
use crate::sys::{Context, Result, file};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

const VERSION: u32 = 1;

/// The writing end.
pub struct Log {
    /// The older and the newer file.
    files: [PathBuf; 2],
    /// Held while writing.
    unwritten: Mutex<Vec<Entry>>,
}

impl Log {
    pub fn new(paths: &Paths) -> Self {
        Self { files: paths.history(), unwritten: Mutex::default() }
    }

    /// Appends entries. A failure is logged, and the entries are kept for the next write.
    pub fn append(&self, entries: &[Entry]) {
        if !entries.is_empty() {
            lock(&self.unwritten).extend_from_slice(entries);
            self.flush();
        }
    }

    /// Writes whatever has not been written yet.
    pub fn flush(&self) {
        let ([older, newer], mut unwritten) = (&self.files, lock(&self.unwritten));
        if unwritten.is_empty() {
            return;
        }
        match append(older, newer, &unwritten) {
            Ok(()) => *unwritten = Vec::new(),
            Err(error) => {
                log::error!("cannot write {}: {error}", newer.display());
                let surplus = unwritten.len().saturating_sub(limits::UNWRITTEN_ENTRIES);
                unwritten.drain(..surplus);
            }
        }
    }
}

fn append(older: &Path, newer: &Path, entries: &[Entry]) -> io::Result<()> {
    #[derive(Serialize)]
    struct StoredEntry<'a> {
        version: u32,
        #[serde(flatten)]
        entry: &'a Entry,
    }
    // Opened each time, so that deleting or rotating the file from outside just works.
    let mut file = OpenOptions::new().read(true).append(true).create(true).mode(0o600).open(newer)?;
    let size = file.metadata()?.len();
    if size >= limits::HISTORY_BYTES as u64 {
        fs::rename(newer, older)?;
        return append(older, newer, entries);
    }
    let mut last = [b'\n'];
    file.read_at(&mut last, size.saturating_sub(1))?;
    let mut lines = if last == [b'\n'] { Vec::new() } else { vec![b'\n'] };
    for entry in entries {
        serde_json::to_writer(&mut lines, &StoredEntry { version: VERSION, entry })?;
        lines.push(b'\n');
    }
    file.write_all(&lines)
}

/// The newest `count` entries, oldest first, each in its latest revision.
pub fn read(paths: &Paths, count: usize) -> Result<Vec<Entry>> {
    // Most entries are a few hundred bytes, so the end of the files usually holds enough.
    let mut window = (count as u64).saturating_mul(1024);
    loop {
        let [older, newer] = paths.history();
        let newest = tail(&newer, window)?;
        let bytes = [tail(&older, window - newest.len() as u64)?, newest].join(&b'\n');
        let mut entries = fold(&bytes);
        if entries.len() > count || bytes.len() as u64 <= window {
            return Ok(entries.split_off(entries.len().saturating_sub(count)));
        }
        window = window.saturating_mul(4).max(1024);
    }
}

/// What a snapshot starts from. History that cannot be read does not keep the daemon from running.
pub fn recent(paths: &Paths) -> Vec<Entry> {
    read(paths, limits::RECENT_ENTRIES).inspect_err(|error| log::error!("{error}")).unwrap_or_default()
}

fn tail(path: &Path, length: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = file::open(path).and_then(|mut file| {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(length)))?;
        file.take(length).read_to_end(&mut bytes)
    });
    match read {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(error).context(format_args!("cannot read {}", path.display()))
        }
        _ => Ok(bytes),
    }
}

/// A later version's line is not guessed at: an entry says that it is there.
pub(super) fn parse(line: &[u8]) -> Option<Entry> {
    #[derive(Deserialize)]
    struct EntryHeader {
        version: u32,
        #[serde(default)]
        id: String,
        #[serde(default)]
        at: u64,
    }
    let EntryHeader { version, id, at } = serde_json::from_slice(line).ok()?;
    if version > VERSION {
        let text = "This entry is from a later version of reins; upgrade this one to read it.".into();
        return Some(Entry { id, at, text, revision: u32::MAX, ..Entry::default() });
    }
    serde_json::from_slice(line).ok()
}

fn fold(bytes: &[u8]) -> Vec<Entry> {
    let (mut entries, mut places) = (Vec::<Entry>::new(), HashMap::new());
    for entry in bytes.split(|&byte| byte == b'\n').filter_map(parse) {
        let place = *places.entry(entry.id.clone()).or_insert(entries.len());
        match entries.get_mut(place) {
            Some(earlier) if earlier.revision > entry.revision => {}
            Some(earlier) => *earlier = entry,
            None => entries.push(entry),
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(id: usize, revision: u32) -> Entry {
        Entry { id: id.to_string(), revision, text: "x".repeat(4000), ..Entry::default() }
    }

    #[test]
    fn history_stays_bounded_and_keeps_the_newest_in_their_latest_revision() {
        let home = tempfile::tempdir().unwrap();
        let paths = Paths::under(home.path().into());
        paths.create_state().unwrap();
        let log = Log::new(&paths);
        (0..3000).for_each(|id| log.append(&[entry(id, 0)]));
        OpenOptions::new()
            .append(true)
            .open(&paths.history()[1])
            .unwrap()
            .write_all(b"{\"id\":\"cut sh")
            .unwrap();
        log.append(&[entry(2998, 2), entry(2998, 1)]);

        assert_eq!(read(&paths, 3).unwrap(), [entry(2997, 0), entry(2998, 2), entry(2999, 0)]);
        let all = read(&paths, usize::MAX).unwrap();
        assert!((1000..2100).contains(&all.len()), "{}", all.len());
        assert_eq!(all[0], entry(3000 - all.len(), 0));
    }
}
