//! Accepting connections, with a thread for each.

use super::hooks;
use super::ports::{self, Ports};
use crate::daemon::api;
use crate::daemon::http::access::Peer;
use crate::daemon::state::Daemon;
use crate::pairing::channel::Transport;
use crate::protocol::limits;
use crate::sys::wire::{self, Wire};
use crate::sys::{Context, Result};
use log::Level;
use std::fs;
use std::io::{self, BufReader};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

/// Starts accepting on the socket and the ports.
pub fn start(daemon: &Arc<Daemon>, ports: Ports) -> Result<()> {
    accept_tcp(daemon, ports.listeners)?;
    for port in ports.missing {
        daemon.spawn("missing port", move |daemon| {
            ports::take_when_free(daemon, port, |listeners| accept_tcp(daemon, listeners));
        })?;
    }
    let path = daemon.paths.socket();
    // We hold the lock, so a socket that is there was left by a daemon that died.
    let _ = fs::remove_file(&path);
    let private = |listener| {
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600))?;
        daemon.folder.adopt_socket().map(|()| listener)
    };
    let listener =
        wire::listen(&path).and_then(private).context(format_args!("cannot listen on {}", path.display()))?;
    let next = move |_: &Daemon| Ok((Wire::unix(listener.accept()?.0)?, Transport::Socket));
    accept(daemon, "socket", next, hooks::serve)
}

fn accept_tcp(daemon: &Arc<Daemon>, listeners: Vec<TcpListener>) -> Result<()> {
    for listener in listeners {
        let next = move |daemon: &Daemon| {
            let (stream, from) = listener.accept()?;
            let wire = Wire::tcp(stream)?;
            daemon.unauthenticated.add(&wire);
            Ok((wire, from.ip().to_canonical().is_loopback()))
        };
        accept(daemon, "port", next, |daemon, wire, loopback| {
            if let Some(wire) = api::serve(daemon, wire, &Peer::Tcp { loopback }) {
                hooks::serve(daemon, wire, Transport::Tcp);
            }
        })?;
    }
    Ok(())
}

fn accept<From: Copy + Send + 'static>(
    daemon: &Arc<Daemon>,
    name: &'static str,
    next: impl Fn(&Daemon) -> io::Result<(Wire, From)> + Send + 'static,
    serve: fn(&Arc<Daemon>, BufReader<Wire>, From),
) -> Result<()> {
    daemon.spawn(name, move |daemon| {
        // Each connection's thread holds a clone, so the count of clones is the count of connections.
        let counter = Arc::new(());
        let start = |wire: &Wire, from| {
            if Arc::strong_count(&counter) > limits::CONNECTIONS {
                return Err(format!("more than {} connections are open", limits::CONNECTIONS).into());
            }
            let (wire, counted) = (wire.clone(), counter.clone());
            daemon.spawn(name, move |daemon| {
                contain(&wire, || serve(daemon, BufReader::new(wire.clone()), from));
                daemon.unauthenticated.remove(&wire);
                drop(counted);
            })
        };
        let mut was_failing = false;
        loop {
            let started = next(daemon).context("cannot accept a connection").and_then(|(wire, from)| {
                let mut started = start(&wire, from);
                for _ in 0..4 {
                    if started.is_err() && daemon.unauthenticated.make_room() {
                        started = start(&wire, from);
                    }
                }
                started.inspect_err(|_| daemon.unauthenticated.remove(&wire))
            });
            if let Err(error) = &started {
                log::log!(if was_failing { Level::Debug } else { Level::Warn }, "{error}");
                // Out of descriptors or threads. Trying again at once would only spin.
                if !daemon.unauthenticated.make_room() {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::lock;
    use std::io::Read;
    use std::os::unix::net::UnixStream;
    use std::sync::Mutex;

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
