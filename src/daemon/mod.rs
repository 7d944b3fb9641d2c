//! `reins serve`: one thread for each listener, one for each connection, and a watcher.
//!
//! | Part | Modules |
//! |---|---|
//! | Connections | `ports` are bound, `listen` accepts, and each goes to `hooks` or [`routes`] |
//! | From agents | `intake` escapes and bounds what a hook says; `desks` knows where it came from |
//! | From devices | [`http`] parses, `access` admits, and `sink` carries a stream |
//! | Routes | `events`, `replies`, `devices`, `lock`, `push`, `chat`, `terminals`, `start`, `assets` |
//! | State | `hub` has the inbox, `registry` the devices, and [`history`] the audit log |
//! | On their own | `watcher`, `advertise`, and the sender in `push` |
//!
//! The inbox and all that waits on it are behind the one lock in `hub`. Nothing does I/O while holding
//! it, and the only locks taken under it are those that guard a lookup: the registry's and app lock's.

mod access;
mod advertise;
mod app_lock;
mod assets;
mod chat;
mod desks;
mod devices;
mod events;
pub mod history;
mod hooks;
pub mod http;
mod hub;
mod intake;
mod listen;
mod ports;
mod push;
mod registry;
mod replies;
pub mod routes;
mod sink;
mod start;
mod terminals;
mod watcher;

use crate::inbox::Inbox;
use crate::pairing::random_text;
use crate::protocol::api::Machine;
use crate::sys::paths::Paths;
use crate::sys::{self, Context, Error, Result, lock};
use nix::errno::Errno;
use nix::fcntl::{Flock, FlockArg};
use std::fs::{self, File, OpenOptions};
use std::net::{SocketAddr, TcpListener};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

/// The flags of `reins serve`.
#[derive(Clone, Debug)]
pub struct Config {
    /// Absent unless the user chose it.
    pub listen: Option<SocketAddr>,
    pub timeout: Duration,
    pub steering: bool,
    /// How long a terminal lasts with no key pressed.
    pub terminal_idle: Duration,
    pub advertise: bool,
    pub transcripts: Option<PathBuf>,
    /// Push services that a phone may name, beside the browser makers'.
    pub push_hosts: Vec<String>,
}

/// A running daemon.
pub struct Daemon {
    paths: Paths,
    config: Config,
    address: SocketAddr,
    hub: hub::Hub,
    registry: registry::Registry,
    unlocks: app_lock::Unlocks,
    code_attempts: devices::Attempts,
    receipts: push::Receipts,
    strangers: listen::Strangers,
    terminals: terminals::Terminals,
    lines: chat::lines::Lines,
    followers: chat::Followers,
    turns: chat::Turns,
    /// Held for life, so that there is one daemon to a state folder.
    _exclusive: Flock<File>,
}

impl Daemon {
    /// Starts serving, on threads of its own. `inherited` are listeners that a service manager holds for us.
    pub fn start(paths: Paths, config: Config, inherited: Vec<TcpListener>) -> Result<Arc<Self>> {
        paths.create_state()?;
        let exclusive = exclude_others(&paths)?;
        let registry = registry::Registry::open(&paths)?;
        let ports = ports::Ports::bind(config.listen, &registry, &inherited)?;
        let inbox = Inbox::new(random_text(8)?, config.timeout, history::recent(&paths));
        let (alarm, rings) = crossbeam_channel::bounded(1);
        let (pushes, wanted) = crossbeam_channel::unbounded();
        let hub = hub::Hub::new(inbox, history::Log::new(&paths), alarm, pushes);
        let daemon = Arc::new(Self {
            address: ports.address,
            hub,
            registry,
            unlocks: Default::default(),
            code_attempts: Default::default(),
            receipts: Default::default(),
            strangers: Default::default(),
            terminals: Default::default(),
            lines: Default::default(),
            followers: Default::default(),
            turns: Default::default(),
            _exclusive: exclusive,
            paths,
            config,
        });
        daemon.reload(true);
        daemon.sync_keys();
        hooks::adopt(&daemon);
        listen::start(&daemon, ports)?;
        daemon.spawn("watcher", move |daemon| watcher::run(daemon, &rings))?;
        daemon.spawn("push", move |daemon| push::run(daemon, &wanted))?;
        if daemon.config.advertise {
            daemon.spawn("advertise", |daemon| advertise::run(daemon))?;
        }
        Ok(daemon)
    }

    /// The TCP address.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Leaves every open request to its agent and stops taking hooks. The process should exit next.
    pub fn stop(&self) {
        let _ = fs::remove_file(self.paths.socket());
        self.hub.with(|state, now| state.inbox.withdraw_all(now));
        self.hub.log.flush();
        events::drain(self);
    }

    fn machine(&self) -> Machine {
        Machine {
            id: self.paired().store.token.id(),
            name: crate::card::line(&sys::hostname(), 64),
            version: env!("CARGO_PKG_VERSION").into(),
        }
    }

    fn spawn(self: &Arc<Self>, name: &str, job: impl FnOnce(&Arc<Self>) + Send + 'static) -> Result<()> {
        let daemon = self.clone();
        let builder = thread::Builder::new().name(name.into()).stack_size(1 << 20);
        builder.spawn(move || job(&daemon)).map(drop).context("cannot start a thread")
    }
}

/// Takes the lock that only one daemon can hold. The kernel drops it however the daemon ends.
fn exclude_others(paths: &Paths) -> Result<Flock<File>> {
    let path = paths.daemon_lock();
    let failed = format!("cannot lock {}", path.display());
    let file = OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(false)
        .mode(0o600)
        .open(&path)
        .context(&failed)?;
    // The standard library's lock is not implemented for Android.
    match Flock::lock(file, FlockArg::LockExclusiveNonblock).map_err(|(_, errno)| errno) {
        Err(Errno::EWOULDBLOCK) => Err(Error::new(
            format!("a daemon is already running for {}", paths.state.display()),
            "stop it first, or see reins doctor",
        )),
        other => other.context(failed),
    }
}
