//! Reads the lines that are added to the history files, across their rotation.

use super::history;
use crate::protocol::history::Entry;
use crate::protocol::limits::HISTORY_BYTES;
use crate::sys::paths::Paths;
use crate::sys::{Context, Result, file};
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub struct HistoryTail {
    paths: [PathBuf; 2],
    /// The older and the newer file as they last were, each read up to its position.
    files: Vec<File>,
}

fn open(path: &Path) -> io::Result<Option<File>> {
    match file::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}

fn inode(file: &File) -> Option<u64> {
    file.metadata().ok().map(|metadata| metadata.ino())
}

/// The entries on the whole lines from the file's position on.
fn read_on(mut file: &File) -> io::Result<Vec<Entry>> {
    if file.stream_position()? > file.metadata()?.len() {
        file.rewind()?;
    }
    let mut bytes = Vec::new();
    file.take(4 * HISTORY_BYTES as u64).read_to_end(&mut bytes)?;
    let unfinished = bytes.iter().rev().take_while(|&&byte| byte != b'\n').count();
    file.seek_relative(-(unfinished as i64))?;
    Ok(bytes[..bytes.len() - unfinished].split(|&byte| byte == b'\n').filter_map(history::parse).collect())
}

impl HistoryTail {
    /// Starts after all that is there now.
    pub fn new(paths: &Paths) -> Result<Self> {
        let mut tail = Self { paths: paths.history(), files: Vec::new() };
        for path in &tail.paths {
            let at_end = |mut file: File| file.seek(SeekFrom::End(0)).map(|_| file);
            let opened = open(path).and_then(|file| file.map(at_end).transpose());
            tail.files.extend(opened.context(format_args!("cannot read {}", path.display()))?);
        }
        Ok(tail)
    }

    /// The entries and revisions since the last call, oldest first.
    pub fn read(&mut self) -> Result<Vec<Entry>> {
        self.try_read().context(format_args!("cannot read {}", self.paths[1].display()))
    }

    fn try_read(&mut self) -> io::Result<Vec<Entry>> {
        let current: Vec<_> = [open(&self.paths[0])?, open(&self.paths[1])?].into_iter().flatten().collect();
        let inodes: Vec<_> = current.iter().map(inode).collect();
        for file in current {
            if !self.files.iter().any(|known| inode(known) == inode(&file)) {
                self.files.push(file);
            }
        }
        let entries = self.files.iter().map(read_on).collect::<io::Result<Vec<_>>>()?;
        // A rotation between the two opens hides a file for one round, so one more is kept.
        while self.files.len() > 3 && !inodes.contains(&inode(&self.files[0])) {
            self.files.remove(0);
        }
        Ok(entries.concat())
    }
}
