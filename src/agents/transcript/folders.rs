//! Finds and opens an agent's transcripts.
//!
//! Any hook can name any path, so a file is opened only if it is a regular one inside its agent's own
//! folders, with every link followed.

use super::{Transcript, TranscriptFormat};
use crate::agents::{self, Agent};
use crate::protocol::SessionId;
use crate::sys::paths::Paths;
use crate::sys::{Context, Result, file};
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The folders that hold one agent's transcripts.
pub struct TranscriptFolders {
    pub roots: Vec<PathBuf>,
    pub format: TranscriptFormat,
}

impl Agent {
    /// Its transcripts, unless only its plugin can read them. `moved` is what `--transcripts` names, which
    /// is for the default agent.
    pub fn transcripts(&self, paths: &Paths, moved: Option<&Path>) -> Option<TranscriptFolders> {
        let format = self.transcript?;
        Some(match moved.filter(|_| self.name == agents::DEFAULT) {
            Some(root) => TranscriptFolders { roots: vec![root.into()], format },
            None => TranscriptFolders::new(self, format, paths),
        })
    }
}

impl TranscriptFolders {
    pub fn new(agent: &Agent, format: TranscriptFormat, paths: &Paths) -> Self {
        let mut profiles = [vec![agent.config_dir(paths)], (format.other_profiles)(paths)].concat();
        profiles.dedup();
        Self { roots: profiles.iter().map(|profile| profile.join(format.folder)).collect(), format }
    }

    /// Where `claimed` really is, and the root that it is under.
    pub fn locate(&self, claimed: &Path) -> Result<(PathBuf, &Path)> {
        let real = file::resolve(claimed);
        let root = self.roots.iter().find(|root| real.starts_with(file::resolve(root)));
        match root.filter(|_| real.extension().is_some_and(|ending| ending == "jsonl")) {
            Some(root) => Ok((real, root)),
            None => {
                let root = self.roots.first().map_or(Path::new(""), PathBuf::as_path).display();
                Err(format!("its transcript is not in {root}, and reins reads no other folder").into())
            }
        }
    }

    /// The transcript at `claimed`, or `None` if the agent has yet to write it.
    pub fn open(&self, claimed: &Path) -> Result<Option<Transcript>> {
        match file::open(&self.locate(claimed)?.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            opened => {
                let file = opened.context("cannot read its transcript")?;
                let metadata = file.metadata().context("cannot read its transcript")?;
                Ok(Some(Transcript {
                    file,
                    size: metadata.len(),
                    inode: metadata.ino(),
                    format: self.format,
                }))
            }
        }
    }

    /// Every transcript, by its session.
    pub fn list(&self) -> impl Iterator<Item = (SessionId, PathBuf)> {
        let inside = |folder: &PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
        let mut paths = self.roots.clone();
        for _ in 0..=self.format.depth {
            paths = paths.iter().flat_map(inside).map(|entry| entry.path()).collect();
        }
        paths.into_iter().filter_map(|path| {
            let session = (self.format.session)(path.file_name()?.to_str()?.strip_suffix(".jsonl")?)?.into();
            Some((session, path))
        })
    }
}
