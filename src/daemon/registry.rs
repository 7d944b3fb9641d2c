//! The paired devices as the daemon knows them.
//!
//! Other reins processes write `hosts` and `push`, and a person may delete `token`, so the files are checked
//! for changes each time that the devices are needed.

use super::{Daemon, events, lock, terminals};
use crate::inbox::Wakeable;
use crate::pairing::devices::{Device, Hosts};
use crate::pairing::store::Store;
use crate::protocol::api::Refusal;
use crate::protocol::history::{Entry, Kind};
use crate::push::registry as push;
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

pub struct Registry {
    /// Held while the files are read. A read that failed is tried again, since its cause may pass.
    last_read: Mutex<(Stamp, Option<Error>)>,
    /// Held only to clone or swap, so it may be taken under the hub's lock.
    last: Mutex<Arc<Paired>>,
}

impl Registry {
    pub fn open(paths: &Paths) -> Result<Self> {
        let (paired, _) = Paired::read(paths)?;
        Ok(Self { last_read: Mutex::default(), last: Mutex::new(Arc::new(paired)) })
    }

    /// The devices as they were last read.
    pub fn last(&self) -> Arc<Paired> {
        lock(&self.last).clone()
    }

    /// Reads the files again if they have changed, or if `forced`. Returns the old and the new.
    fn refresh(&self, paths: &Paths, forced: bool) -> Option<(Arc<Paired>, Arc<Paired>)> {
        let (read_at, failure) = &mut *lock(&self.last_read);
        let now = stamp(paths);
        let has_changed = now != *read_at;
        *read_at = now;
        if !has_changed && !forced && failure.is_none() {
            return None;
        }
        let before = self.last();
        let (after, failed) = Paired::read(paths).unwrap_or_else(|error| {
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

impl Daemon {
    /// The token and the devices as they are now.
    pub(super) fn paired(&self) -> Arc<Paired> {
        self.reload(false);
        self.registry.last()
    }

    /// Changes the devices, and acts on the change.
    pub(super) fn change_devices<T>(&self, change: impl FnMut(&mut Hosts) -> T) -> Result<T, Refusal> {
        let result = self.paired().store.change(change).map_err(Refusal::fault)?;
        self.reload(true);
        Ok(result)
    }

    /// Brings the key lines in step with the devices.
    pub(super) fn sync_keys(&self) {
        if let Err(error) = self.registry.last().store.sync_keys(None) {
            log::error!("{error}");
        }
    }

    /// Cuts off whatever is open for a device that has been removed, or for an app that has locked.
    pub(super) fn recheck(&self) {
        events::recheck(self);
        terminals::recheck(self);
        let paired = self.registry.last();
        self.followers.wake_if(|follower| follower.caller.actor(self, &paired).is_err());
    }

    /// Acts on whatever has changed, whoever changed it: a device that is gone loses its connections.
    pub(super) fn reload(&self, forced: bool) {
        let Some((before, after)) = self.registry.refresh(&self.paths, forced) else { return };
        let removed: Vec<_> =
            before.hosts.devices.iter().filter(|old| after.hosts.device(&old.id).is_none()).collect();
        let is_new = |device: &&Device| !before.hosts.device(&device.id).is_some_and(Device::is_paired);
        let added = after.hosts.devices.iter().filter(is_new).map(|device| (Kind::Paired, device));
        let changed = added.chain(removed.iter().map(|&device| (Kind::Revoked, device)));
        let cut: Vec<_> = self.hub.with(|state, now| {
            for (kind, device) in changed.filter(|(_, device)| device.is_paired()) {
                let by = device.actor();
                state
                    .inbox
                    .note(Entry { kind, text: by.name.clone(), by: Some(by), ..Entry::default() }, now);
            }
            // Another thread may have read a newer state meanwhile, and the newest must win.
            let Paired { hosts, push, .. } = &*self.registry.last();
            let wakeable =
                push.registrations.iter().map(|one| Wakeable { device: one.id.clone(), turns: one.turns });
            state.inbox.away = push.away;
            state.inbox.set_devices(hosts.devices.iter().any(Device::is_paired), wakeable.collect());
            state.tethers.extract_if(.., |(device, _)| hosts.device(device).is_none()).collect()
        });
        self.recheck();
        // An offer's end is written down, or a clock that is set back would revive it.
        if before.hosts.next_expiry(clock::unix_ms()) == Some(0) {
            let _ = after.store.change(|_| ()).inspect_err(|error| log::error!("{error}"));
        }
        if !removed.is_empty() {
            self.sync_keys();
            let ids: Vec<_> = removed.iter().map(|device| device.id.clone()).collect();
            let _ = push::Registry::forget(&self.paths, &ids).inspect_err(|error| log::error!("{error}"));
        }
        cut.iter().for_each(|(_, wire)| wire.close());
        // An offer may now be the next thing to run out.
        self.hub.wake_watcher();
    }
}
