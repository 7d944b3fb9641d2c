//! The paired devices as the daemon knows them.
//!
//! Other reins processes write `hosts` and `push`, and a person may delete `token`, so the files are checked
//! for changes before each caller is let in.

use super::FolderLock;
use crate::pairing::devices::Hosts;
use crate::pairing::store::Store;
use crate::protocol::api::Refusal;
use crate::push::registry as push;
use crate::sys::lock;
use crate::sys::paths::Paths;
use crate::sys::{Error, Result, clock};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Mutex};

/// The token, the devices and their push registrations at one moment.
#[derive(Clone)]
pub struct Paired {
    pub store: Store,
    pub hosts: Hosts,
    pub push: push::Registry,
    /// Why the devices have changed and cannot be read. Those above are then the last known. None is
    /// let in, and none is taken for revoked.
    pub fault: Option<Error>,
}

impl Paired {
    /// Refuses while the devices cannot be read.
    pub fn check(&self) -> Result<(), Refusal> {
        let why = "this machine cannot read its paired devices just now; run reins doctor there";
        if self.fault.is_some() { Err(Refusal::fault(why)) } else { Ok(()) }
    }

    /// Also returns why the push registrations are left out, if they are.
    fn read(paths: &Paths) -> Result<(Self, Option<Error>)> {
        let store = Store::open(paths)?;
        let hosts = store.load()?;
        let push = push::Registry::load(paths, |id| hosts.device(id).is_some());
        let failure = push.as_ref().err().cloned();
        Ok((Self { store, hosts, push: push.unwrap_or_default(), fault: None }, failure))
    }
}

/// Differs whenever any of them does.
type Stamp = [Option<(u64, u64, i64, i64)>; 3];

fn stamp(paths: &Paths) -> Stamp {
    [paths.token(), paths.hosts(), paths.push()].map(|path| {
        fs::metadata(path).ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
    })
}

pub struct DeviceRegistry {
    /// Held while the files are read. A read that failed is tried again, since its cause may pass.
    last_read: Mutex<(Stamp, Option<Error>)>,
    /// Held only to clone or swap, so it may be taken under the hub's lock.
    last: Mutex<Arc<Paired>>,
}

impl DeviceRegistry {
    pub fn open(paths: &Paths) -> Result<Self> {
        let (paired, _) = Paired::read(paths)?;
        Ok(Self { last_read: Mutex::default(), last: Mutex::new(Arc::new(paired)) })
    }

    /// The devices as they were last read.
    pub fn last(&self) -> Arc<Paired> {
        lock(&self.last).clone()
    }

    /// Reads the files again if they have changed, or if `forced`. Returns the old and the new.
    pub(super) fn refresh(
        &self,
        paths: &Paths,
        folder: &FolderLock,
        forced: bool,
    ) -> Option<(Arc<Paired>, Arc<Paired>)> {
        let (read_at, failure) = &mut *lock(&self.last_read);
        let now = stamp(paths);
        let has_changed = now != *read_at;
        *read_at = now;
        if !has_changed && !forced && failure.is_none() {
            return None;
        }
        let before = self.last();
        // A folder that is no longer ours is neither made again nor believed.
        let (after, failed) = folder.check().and_then(|()| Paired::read(paths)).unwrap_or_else(|error| {
            let mut kept = Paired::clone(&before);
            kept.hosts.expire(clock::unix_ms());
            kept.fault = (has_changed || kept.fault.is_some()).then(|| error.clone());
            (kept, Some(error))
        });
        if let Some(error) = failed.as_ref().filter(|_| failed != *failure) {
            log::error!("{error}");
        }
        *failure = failed;
        let after = Arc::new(after);
        *lock(&self.last) = after.clone();
        Some((before, after))
    }
}
