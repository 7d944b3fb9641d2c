//! Accepting connections, with a thread for each. Strangers cannot use up what hooks and devices need.

use super::access::Peer;
use super::ports::Ports;
use super::{Daemon, hooks, lock, routes};
use crate::pairing::channel::Transport;
use crate::protocol::limits;
use crate::sys::wire::{self, Wire};
use crate::sys::{Context, Result};
use log::Level;
use std::collections::VecDeque;
use std::fs;
use std::io::{self, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

/// Starts accepting on the socket and the ports.
pub fn start(daemon: &Arc<Daemon>, ports: Ports) -> Result<()> {
    for listener in ports.listeners {
        let next = move |daemon: &Daemon| {
            let (stream, from) = listener.accept()?;
            let wire = Wire::tcp(stream)?;
            daemon.strangers.admit(&wire);
            Ok((wire, from.ip().to_canonical().is_loopback()))
        };
        accept(daemon, "port", next, |daemon, wire, loopback| {
            routes::serve(daemon, wire, &Peer::Tcp { loopback });
        })?;
    }
    let path = daemon.paths.socket();
    // We hold the lock, so a socket that is there was left by a daemon that died.
    let _ = fs::remove_file(&path);
    let private = |listener| fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).map(|()| listener);
    let listener =
        wire::listen(&path).and_then(private).context(format_args!("cannot listen on {}", path.display()))?;
    let next = move |_: &Daemon| Ok((Wire::unix(listener.accept()?.0)?, Transport::Socket));
    accept(daemon, "socket", next, hooks::serve)
}

fn accept<From: Copy + Send + 'static>(
    daemon: &Arc<Daemon>,
    name: &'static str,
    next: impl Fn(&Daemon) -> io::Result<(Wire, From)> + Send + 'static,
    serve: fn(&Arc<Daemon>, BufReader<Wire>, From),
) -> Result<()> {
    daemon.spawn(name, move |daemon| {
        // Each connection's thread holds a clone, so the count of clones is the count of connections.
        let census = Arc::new(());
        let start = |wire: &Wire, from| {
            if Arc::strong_count(&census) > limits::CONNECTIONS {
                return Err(format!("more than {} connections are open", limits::CONNECTIONS).into());
            }
            let (wire, counted) = (wire.clone(), census.clone());
            daemon.spawn(name, move |daemon| {
                contain(&wire, || serve(daemon, BufReader::new(wire.clone()), from));
                daemon.strangers.dismiss(&wire);
                drop(counted);
            })
        };
        let mut was_failing = false;
        loop {
            let started = next(daemon).context("cannot accept a connection").and_then(|(wire, from)| {
                let mut started = start(&wire, from);
                for _ in 0..4 {
                    if started.is_err() && daemon.strangers.make_room() {
                        started = start(&wire, from);
                    }
                }
                started.inspect_err(|_| daemon.strangers.dismiss(&wire))
            });
            if let Err(error) = &started {
                log::log!(if was_failing { Level::Debug } else { Level::Warn }, "{error}");
                // Out of descriptors or threads. Trying again at once would only spin.
                if !daemon.strangers.make_room() {
                    thread::sleep(Duration::from_millis(50));
                }
            }
            was_failing = started.is_err();
        }
    })
}

/// Serves one connection. A panic closes it for every holder, which frees its shim and takes its card away.
fn contain(wire: &Wire, serve: impl FnOnce()) {
    if panic::catch_unwind(AssertUnwindSafe(serve)).is_err() {
        wire.close();
    }
}

/// TCP connections that have shown no credential. However many come, only the oldest of them suffer.
#[derive(Default)]
pub struct Strangers(Mutex<VecDeque<Wire>>);

impl Strangers {
    fn admit(&self, wire: &Wire) {
        let mut wires = lock(&self.0);
        wires.push_back(wire.clone());
        if wires.len() > limits::STRANGERS {
            wires.pop_front().inspect(Wire::close);
        }
    }

    /// Closes the older half, and gives their threads a moment to end. Returns whether there were any.
    fn make_room(&self) -> bool {
        let mut wires = lock(&self.0);
        let half = wires.len().div_ceil(2);
        wires.drain(..half).for_each(|wire| wire.close());
        drop(wires);
        thread::sleep(Duration::from_millis(if half > 0 { 10 } else { 0 }));
        half > 0
    }

    /// Takes a connection off the list: it has proved itself, or ended.
    pub fn dismiss(&self, wire: &Wire) {
        lock(&self.0).retain(|other| other != wire);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;
    use std::os::unix::net::UnixStream;

    #[test]
    fn a_panic_ends_its_own_connection() {
        let (near, mut shim) = UnixStream::pair().unwrap();
        let (wire, waiters) = (Wire::unix(near).unwrap(), Mutex::new(Vec::new()));
        contain(&wire, || {
            lock(&waiters).push(("card", wire.clone()));
            panic!("a bug");
        });
        shim.set_nonblocking(true).unwrap();
        assert_eq!(shim.read(&mut [0]).unwrap(), 0);
        assert_eq!(wire::hung_up(lock(&waiters).clone()), ["card"]);
    }
}
