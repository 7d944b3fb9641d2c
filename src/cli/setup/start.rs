//! The step of setup that stores the daemon's settings, and has a daemon running with them.

use super::{SetupProgress, Step};
use crate::agents;
use crate::cli::service::Service;
use crate::cli::status;
use crate::cli::stored_settings::StoredSettings;
use crate::pairing::store::Store;
use crate::protocol::api::Status;
use crate::protocol::limits::SETTINGS_BYTES;
use crate::sys::paths::Paths;
use crate::sys::{Error, Result, env_file, file};
use nix::fcntl::{Flock, FlockArg};
use std::fs::{File, OpenOptions};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::OpenOptionsExt;

pub fn start(paths: &Paths, flags: Vec<(String, String)>, progress: &SetupProgress) -> Result<Step> {
    let _turn = (!progress.dry_run).then(|| lock_setup(paths)).transpose()?;
    let restart = store(paths, flags, progress.dry_run)?;
    // Read before anything is stopped: a daemon would not start again on a wrong setting.
    let stored = if restart && progress.dry_run { Default::default() } else { StoredSettings::read(paths)? };
    let is_stale = |daemon: Status| {
        let is_free = |port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok();
        !stored.were_read_by(&daemon)
            || !stored.differences(&daemon).is_empty()
            || missing_ports(paths, &daemon).iter().any(is_free)
    };
    let service = Service::detect(paths)?;
    let changed = service.start(restart || status(paths).is_ok_and(is_stale), progress.dry_run)?;
    let mut notes: Vec<_> = service.advice().into_iter().collect();
    notes.extend(service.restriction().map(|restriction| restriction.to_string()));
    if !progress.dry_run {
        let daemon = status(paths)?;
        if let Some(difference) = stored.differences(&daemon).first() {
            return Err(Error::new(difference, "take that option or variable out of what starts the daemon"));
        }
        notes.extend(missing_ports(paths, &daemon).iter().map(|port| {
            format!("Another program has port {port}, so the devices paired there cannot connect; see reins doctor")
        }));
    }
    let word = progress.word(changed, ["started", "would be started", "already running"]);
    Ok(Step { notes, ..Step::new(changed, format!("{word} {}", service.description())) })
}

/// Waits for any other setup, which would stop the daemon that this one starts. A disk that cannot lock
/// goes without.
fn lock_setup(paths: &Paths) -> Result<Option<Flock<File>>> {
    paths.create_state()?;
    let file = OpenOptions::new().append(true).create(true).mode(0o600).open(paths.state.join("setup.lock"));
    Ok(file.ok().and_then(|file| Flock::lock(file, FlockArg::LockExclusive).ok()))
}

/// Returns whether that changes `serve.env`.
fn store(paths: &Paths, mut flags: Vec<(String, String)>, dry_run: bool) -> Result<bool> {
    let old = file::read_text(&paths.serve_env(), SETTINGS_BYTES)?.unwrap_or_default();
    // A service does not get the login's environment, and must find the agents and their folders.
    let has_path = env_file::read(&paths.serve_env())?.iter().any(|(name, _)| name == "PATH");
    let wanted = agents::folder_variables().chain((!has_path).then_some("PATH"));
    flags.extend(wanted.filter_map(|name| Some((name.into(), std::env::var(name).ok()?))));
    let new = env_file::with(&old, &flags)?;
    if new != old && !dry_run {
        file::write(&paths.serve_env(), new.as_bytes())?;
    }
    Ok(new != old)
}

/// The ports that the daemon would hold for its devices, if they were free.
fn missing_ports(paths: &Paths, daemon: &Status) -> Vec<u16> {
    let hosts = Store::peek(paths).ok().filter(|_| !daemon.settings.flags.contains_key("listen"));
    let hosts = hosts.unwrap_or_default();
    hosts.needed_ports().into_iter().filter(|&port| !hosts.holds(port)).collect()
}
