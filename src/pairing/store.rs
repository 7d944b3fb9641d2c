//! Loads and saves the paired devices, and keeps their key lines in step.
//!
//! `hosts` is the truth and is written first. A key line without a device grants nothing, and goes
//! with the next change.

use super::Token;
use super::devices::{Device, Hosts};
use super::keyline::Installation;
use crate::protocol::{DeviceId, limits};
use crate::sys::paths::{self, Paths};
use crate::sys::{Context, Error, Result, clock, file, stored};
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

const VERSION: u32 = 1;

/// One user's pairings.
#[derive(Clone, Debug)]
pub struct Store {
    pub paths: Paths,
    pub token: Token,
}

impl Store {
    /// Opens the store, making the token on first use.
    pub fn open(paths: &Paths) -> Result<Self> {
        Ok(Self { paths: paths.clone(), token: Token::load_or_create(paths)? })
    }

    /// The devices, without creating anything.
    pub fn peek(paths: &Paths) -> Result<Hosts> {
        Token::load(paths)?.map_or(Ok(Hosts::default()), |token| Self { paths: paths.clone(), token }.load())
    }

    pub fn load(&self) -> Result<Hosts> {
        Ok(self.current(stored::load(&self.paths.hosts(), VERSION)?))
    }

    /// What of `hosts` still holds.
    fn current(&self, mut hosts: Hosts) -> Hosts {
        let has_other_token = hosts.token_id != self.token.id();
        for device in hosts.devices.clone() {
            if has_other_token || self.revocation(&device.id).exists() {
                hosts.remove(&device.id);
            }
        }
        hosts.expire(clock::unix_ms());
        Hosts { token_id: self.token.id(), ..hosts }
    }

    /// Applies `change` to the devices. Follow it with [`Self::sync_keys`] if it touched a key.
    pub fn change<T>(&self, mut change: impl FnMut(&mut Hosts) -> T) -> Result<T> {
        let (result, revocations) = stored::update(&self.paths.hosts(), VERSION, |hosts: &mut Hosts| {
            let revocations = hosts.devices.iter().map(|device| self.revocation(&device.id));
            let revocations: Vec<_> = revocations.filter(|path| path.exists()).collect();
            *hosts = self.current(std::mem::take(hosts));
            (change(hosts), revocations)
        })?;
        revocations.iter().for_each(|path| drop(fs::remove_file(path)));
        Ok(result)
    }

    /// An empty file that revokes a device while `hosts` cannot be written.
    fn revocation(&self, id: &DeviceId) -> PathBuf {
        self.paths.state.join(format!("revoked.{id}"))
    }

    /// Removes devices, even on a full disk. Returns those that were there.
    pub fn remove(&self, ids: &[DeviceId]) -> Result<Vec<Device>> {
        let take = |hosts: &mut Hosts| ids.iter().filter_map(|id| hosts.remove(id)).collect::<Vec<_>>();
        let removed = self.change(take).or_else(|error| {
            let removed = take(&mut self.load()?);
            let marked = removed.iter().try_for_each(|device| fs::write(self.revocation(&device.id), ""));
            // The daemon reads `hosts` again only if that has changed.
            let touched =
                marked.and_then(|()| File::open(self.paths.hosts())?.set_modified(SystemTime::now()));
            touched.map(|()| removed).map_err(|_| error)
        })?;
        let left = self.load()?;
        match ids.iter().find(|id| left.device(id).is_some()) {
            Some(id) => Err(Error::new(format!("another program put the device {id} back"), "try again")),
            None => Ok(removed),
        }
    }

    pub fn installation(&self) -> Result<Installation> {
        installation(&self.paths)
    }

    /// Brings our key lines in step with the devices, adding one for `added`.
    pub fn sync_keys(&self, added: Option<&DeviceId>) -> Result<bool> {
        sync_keys(&self.paths, || self.load(), added)
    }
}

fn installation(paths: &Paths) -> Result<Installation> {
    Installation::new(&paths::program()?, &paths.state)
}

fn sync_keys(paths: &Paths, hosts: impl Fn() -> Result<Hosts>, added: Option<&DeviceId>) -> Result<bool> {
    let installation = installation(paths)?;
    file::update(&paths.authorized_keys(), limits::SETTINGS_BYTES, |text| {
        let synced = installation.sync(text.unwrap_or_default(), &hosts()?, added);
        Ok((text.is_some() || !synced.is_empty()).then_some(synced))
    })
}

/// The devices that `authorized_keys` has a line for, whether or not they are still paired.
pub fn key_lines(paths: &Paths) -> Result<Vec<DeviceId>> {
    let text = file::read(&paths.authorized_keys(), limits::SETTINGS_BYTES)?;
    text.map_or(Ok(Vec::new()), |text| Ok(installation(paths)?.owners(&text)))
}

/// Removes every key line of ours. It needs no state folder, and makes none.
pub fn remove_key_lines(paths: &Paths) -> Result<()> {
    sync_keys(paths, || Ok(Hosts::default()), None).context("the key lines are still there")?;
    if key_lines(paths)?.is_empty() {
        return Ok(());
    }
    Err(Error::fixed("another program put the key lines back", "remove them where it keeps them"))
}
