//! The daemon's hold on its state folder. One that has lost its lock or its socket must stop: no command
//! can reach it any more, and it would go on serving phones with settings that nobody can change.

use crate::sys::paths::Paths;
use crate::sys::waker::{self, WakeReceiver, Waker};
use crate::sys::watch::Watch;
use crate::sys::{Context, Error, Result, file, poll};
use nix::errno::Errno;
use nix::fcntl::{Flock, FlockArg};
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::ErrorKind;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

pub struct FolderLock {
    paths: Paths,
    /// The kernel drops it however the daemon ends.
    _held: Flock<File>,
    lock: Metadata,
    socket: OnceLock<Metadata>,
    lost: OnceLock<Error>,
    /// Tells [`Self::watch`] of a loss that no file event shows, such as that of a link to the folder.
    waker: Waker,
    wakeups: WakeReceiver,
}

/// Only a missing or another file counts: a disk that fails for a moment proves nothing.
fn is_gone(path: &Path, ours: &Metadata) -> bool {
    match fs::metadata(path) {
        Ok(now) => !file::is_same(&now, ours),
        Err(error) => matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
    }
}

impl FolderLock {
    /// Takes the lock that only one daemon can hold.
    pub fn take(paths: &Paths) -> Result<Self> {
        let path = paths.daemon_lock();
        let failed = format!("cannot lock {}", path.display());
        let file = OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(&path);
        let file = file.context(&failed)?;
        let lock = file.metadata().context(&failed)?;
        // The standard library's lock is not implemented for Android.
        let held = match Flock::lock(file, FlockArg::LockExclusiveNonblock).map_err(|(_, errno)| errno) {
            Err(Errno::EWOULDBLOCK) => Err(Error::new(
                format!("a daemon is already running for {}", paths.state.display()),
                "stop it first, or see reins doctor",
            )),
            other => other.context(&failed),
        }?;
        let (waker, wakeups) = waker::pair().context(failed)?;
        Ok(Self {
            paths: paths.clone(),
            _held: held,
            lock,
            socket: OnceLock::new(),
            lost: OnceLock::new(),
            waker,
            wakeups,
        })
    }

    /// Notes the socket that has just been bound as ours.
    pub fn adopt_socket(&self) -> std::io::Result<()> {
        fs::metadata(self.paths.socket()).map(|socket| drop(self.socket.set(socket)))
    }

    /// Removes the socket, unless it may be a later daemon's, or `rm -r` is about to and would then fail.
    pub fn remove_socket(&self) {
        if self.check().is_ok() {
            let _ = fs::remove_file(self.paths.socket());
        }
    }

    /// Fails once the lock or the socket has been removed or replaced.
    pub fn check(&self) -> Result<()> {
        let held = [(self.paths.daemon_lock(), Some(&self.lock)), (self.paths.socket(), self.socket.get())];
        if let Some((path, _)) = held.iter().find(|(path, ours)| ours.is_some_and(|ours| is_gone(path, ours)))
        {
            let cause = format!("{} was removed, so the daemon stops", path.display());
            let _ = self.lost.set(Error::new(cause, "start it again with reins setup --no-pair"));
            self.waker.wake();
        }
        self.lost.get().cloned().map_or(Ok(()), Err)
    }

    /// Whether the folder may be in the course of being removed, so that nothing should be written in it.
    pub fn is_lost(&self) -> bool {
        self.lost.get().is_some() || is_gone(&self.paths.daemon_lock(), &self.lock)
    }

    /// Sleeps, with no timer, until `until` can be read or [`Self::check`] fails.
    pub fn watch(&self, until: BorrowedFd) -> Result<()> {
        let mut watch = Watch::default();
        while !poll::readable([until], Duration::ZERO)[0] {
            watch.set_target(&self.paths.daemon_lock());
            self.check()?;
            watch.wait(&[until, self.wakeups.as_fd()], None);
        }
        Ok(())
    }
}
