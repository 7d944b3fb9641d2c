//! A file's whole lines, from the last to the first, in bounded memory however long a line is.

use crate::protocol::limits::TRANSCRIPT_LINE_BYTES;
use std::fs::File;
use std::os::unix::fs::FileExt;

const CHUNK: u64 = 1 << 16;

pub struct RawLine {
    pub offset: u64,
    pub size: u64,
    /// Absent if it is too long.
    pub bytes: Option<Vec<u8>>,
}

pub struct ReverseLines<'a> {
    file: &'a File,
    floor: u64,
    /// Where the next line to be given ends.
    position: u64,
    /// The bytes from `chunk_start` on that have yet to be searched.
    chunk: Vec<u8>,
    chunk_start: u64,
}

impl<'a> ReverseLines<'a> {
    /// The lines between two offsets. One that is not ended by `end` is still being written.
    pub fn new(file: &'a File, floor: u64, end: u64) -> Self {
        let mut lines = Self { file, floor, position: end, chunk: Vec::new(), chunk_start: end };
        lines.position = lines.next_break();
        lines
    }

    /// Where the line that was given last starts.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The offset just past the next line feed. A file that shrinks meanwhile has no more.
    fn next_break(&mut self) -> u64 {
        // Within a huge line, `contains` is many times faster than a search from the end.
        while !self.chunk.contains(&b'\n') {
            let size = self.chunk_start.saturating_sub(self.floor).min(CHUNK);
            self.chunk_start -= size;
            self.chunk.resize(size as usize, 0);
            if size == 0 || self.file.read_exact_at(&mut self.chunk, self.chunk_start).is_err() {
                return self.floor;
            }
        }
        self.chunk.truncate(self.chunk.iter().rposition(|&byte| byte == b'\n').unwrap_or_default());
        self.chunk_start + self.chunk.len() as u64 + 1
    }
}

impl Iterator for ReverseLines<'_> {
    type Item = RawLine;

    fn next(&mut self) -> Option<RawLine> {
        let end = Some(self.position).filter(|&end| end > self.floor)?;
        self.position = self.next_break();
        let (offset, size) = (self.position, end - self.position);
        let mut bytes = (size <= TRANSCRIPT_LINE_BYTES as u64).then(|| vec![0; size as usize]);
        if let Some(bytes) = &mut bytes {
            self.file.read_exact_at(bytes, offset).ok()?;
        }
        Some(RawLine { offset, size, bytes })
    }
}
