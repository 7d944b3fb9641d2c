//! The files that devices attach, each in `~/.reins/attachments/<id>` under its own name. Names that start
//! with a dot are ours: the part that has come so far, and a symlink to each folder that has a hard link.

use super::Daemon;
use crate::protocol::attachment::{AttachmentId, file_name};
use crate::protocol::limits::{ATTACHMENT_BYTES, ATTACHMENT_KEPT_FOR, ATTACHMENTS, ATTACHMENTS_TOTAL_BYTES};
use crate::sys::{self, Context, Error, Result, file, lock};
use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

const PART: &str = ".part";
/// Holds the hard links, in a folder of an agent's.
const LINKS: &str = "reins-attachments";
const SWEEP_INTERVAL: Duration = Duration::from_secs(3600);
const REMOVED: Error = Error::fixed("an attachment is no longer on this machine", "attach it again");

/// Locked while the folder is changed. True while a thread is there to remove what grows old.
#[derive(Default)]
pub struct AttachmentLock(Mutex<bool>);

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn whole_file(folder: &Path) -> Option<PathBuf> {
    entries(folder).find(|entry| !entry.file_name().to_string_lossy().starts_with('.')).map(|it| it.path())
}

fn length(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |metadata| metadata.len())
}

fn remove(folder: &Path) {
    for linked in entries(folder).filter_map(|entry| fs::read_link(entry.path()).ok()) {
        if let Some(links) = linked.parent().filter(|links| links.ends_with(LINKS)) {
            let _ = fs::remove_dir_all(&linked);
            let _ = fs::remove_dir(links);
        }
    }
    let _ = fs::remove_dir_all(folder);
}

/// Removes what is too old, and the oldest that leave no room for one more. Returns whether any are left.
fn sweep(root: &Path) -> bool {
    let dated = |entry: fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
    let mut all: Vec<_> = entries(root).filter_map(dated).collect();
    all.sort();
    let (mut bytes, mut kept) = (ATTACHMENT_BYTES as u64, 0);
    for (time, folder) in all.into_iter().rev() {
        bytes += length(&whole_file(&folder).unwrap_or_else(|| folder.join(PART)));
        let is_old = SystemTime::now().duration_since(time).is_ok_and(|age| age > ATTACHMENT_KEPT_FOR);
        match is_old || kept == ATTACHMENTS || bytes > ATTACHMENTS_TOTAL_BYTES as u64 {
            true => remove(&folder),
            false => kept += 1,
        }
    }
    kept > 0
}

impl Daemon {
    fn attachment_folder(&self, id: &AttachmentId) -> PathBuf {
        self.paths.attachments().join(id.as_str())
    }

    /// Adds `data` to a file of `size` bytes, if `offset` is where it ends so far. Returns its length.
    pub fn store_piece(
        &self,
        id: &AttachmentId,
        name: &str,
        size: u64,
        offset: u64,
        data: &[u8],
    ) -> Result<u64> {
        let (_guard, folder) = (lock(&self.attachments.0), self.attachment_folder(id));
        let part = folder.join(PART);
        match whole_file(&folder) {
            Some(whole) => return Ok(length(&whole)),
            None if length(&part) != offset => return Ok(length(&part)),
            None => file::create_private_dir(&folder)?,
        }
        let received = offset + data.len() as u64;
        let append = || {
            fs::OpenOptions::new().create(true).append(true).mode(0o600).open(&part)?.write_all(data)?;
            if received == size { fs::rename(&part, folder.join(file_name(name))) } else { Ok(()) }
        };
        append().inspect_err(|_| remove(&folder)).context("cannot store the attachment")?;
        Ok(received)
    }

    /// The path of a file that has come whole.
    pub fn attachment(&self, id: &AttachmentId) -> Result<PathBuf> {
        whole_file(&self.attachment_folder(id)).ok_or(REMOVED)
    }

    /// Makes it appear under `readable` too, until it is removed, and returns its path there.
    pub fn link_attachment(&self, id: &AttachmentId, readable: &Path) -> Result<PathBuf> {
        let _guard = lock(&self.attachments.0);
        let (stored, folder) = (self.attachment(id)?, readable.join(LINKS).join(id.as_str()));
        let linked = folder.join(stored.file_name().unwrap_or_default());
        if !linked.exists() {
            let note = stored.with_file_name(format!(".link-{}", sys::random_hex::<6>()?));
            symlink(&folder, note).context("cannot store the attachment")?;
            file::create_private_dir(&folder)?;
            // No hard link crosses to another file system.
            let copy = |error: std::io::Error| match error.kind() {
                ErrorKind::AlreadyExists => Err(error),
                _ => fs::copy(&stored, &linked).map(drop).inspect_err(|_| _ = fs::remove_file(&linked)),
            };
            fs::hard_link(&stored, &linked)
                .or_else(copy)
                .context(format_args!("cannot write {}", linked.display()))?;
        }
        Ok(linked)
    }

    pub fn discard_attachment(&self, id: &AttachmentId) {
        let _guard = lock(&self.attachments.0);
        remove(&self.attachment_folder(id));
    }

    /// Keeps the attachments within their limits, now and for as long as there are any.
    pub fn sweep_attachments(self: &Arc<Self>) {
        let keep_sweeping = |daemon: &Arc<Self>| {
            loop {
                std::thread::sleep(SWEEP_INTERVAL);
                let mut is_sweeping = lock(&daemon.attachments.0);
                *is_sweeping = sweep(&daemon.paths.attachments());
                if !*is_sweeping {
                    return;
                }
            }
        };
        let mut is_sweeping = lock(&self.attachments.0);
        if sweep(&self.paths.attachments()) && !*is_sweeping {
            *is_sweeping = self.spawn("attachments", keep_sweeping).is_ok();
        }
    }
}
