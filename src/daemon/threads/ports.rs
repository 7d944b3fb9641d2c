//! Choosing the TCP port, and holding it on every loopback address.
//!
//! A browser's pairing belongs to its address, so the daemon also holds each port at which a device
//! was paired.

use crate::daemon::state::{Daemon, DeviceRegistry};
use crate::pairing::devices::Hosts;
use crate::protocol::limits::{DEFAULT_PORT, PORT_RETRY};
use crate::sys::{Context, Error, Result, clock};
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::thread;
use std::time::Duration;

/// The TCP listeners.
pub struct Ports {
    pub address: SocketAddr,
    pub listeners: Vec<TcpListener>,
    /// Ports that devices need and something else holds.
    pub missing: Vec<u16>,
}

impl Ports {
    /// Binds the address that the user chose, or else the usual port or a spare one, and records it.
    pub fn bind(
        chosen: Option<SocketAddr>,
        registry: &DeviceRegistry,
        inherited: &[TcpListener],
    ) -> Result<Self> {
        let paired = registry.last();
        let needed = if chosen.is_some() { Vec::new() } else { paired.hosts.needed_ports() };
        // A spare port stays ours once taken, which leaves the usual one to the user who had it first.
        let first = needed.contains(&DEFAULT_PORT).then_some(DEFAULT_PORT);
        let mut ports = match chosen {
            Some(address) => Self::at(address, inherited)
                .context(format_args!("cannot listen on {address}"))
                .next_step("choose another address with --listen")?,
            None => [first, paired.hosts.spare_port, Some(DEFAULT_PORT), Some(0)]
                .into_iter()
                .flatten()
                .find_map(|port| Self::on_loopback(port, inherited).ok())
                .ok_or(Error::fixed(
                    "cannot listen on 127.0.0.1",
                    "check that the loopback interface is up",
                ))?,
        };
        let (port, mut other_ports) = (ports.address.port(), Vec::new());
        for other in needed.into_iter().filter(|&other| other != port) {
            match Self::on_loopback(other, inherited) {
                Ok(bound) => {
                    ports.listeners.extend(bound.listeners);
                    other_ports.push(other);
                }
                Err(_) => ports.missing.push(other),
            }
        }
        let record = |hosts: &mut Hosts| {
            hosts.move_to(port);
            hosts.other_ports = other_ports.clone();
            if chosen.is_none() {
                hosts.spare_port = Some(port).filter(|&port| port != DEFAULT_PORT);
            }
        };
        let mut recorded = paired.hosts.clone();
        record(&mut recorded);
        if recorded != paired.hosts {
            paired.store.change(record)?;
        }
        Ok(ports)
    }

    fn on_loopback(port: u16, inherited: &[TcpListener]) -> io::Result<Self> {
        Self::at((Ipv4Addr::LOCALHOST, port).into(), inherited)
    }

    /// Key lines forward to `127.0.0.1` and `localhost`, so no one else may be left holding either.
    fn at(address: SocketAddr, inherited: &[TcpListener]) -> io::Result<Self> {
        let bind = |address| {
            let held =
                inherited.iter().find(|listener| listener.local_addr().is_ok_and(|held| held == address));
            held.map_or_else(|| TcpListener::bind(address), TcpListener::try_clone)
        };
        let first = bind(address)?;
        let address = first.local_addr()?;
        let mut listeners = vec![first];
        for loopback in [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()] {
            let covered = address.ip() == loopback
                || (address.ip().is_unspecified() && (address.is_ipv6() || loopback.is_ipv4()));
            match (!covered).then(|| bind((loopback, address.port()).into())) {
                Some(Err(error)) if error.kind() == ErrorKind::AddrInUse => return Err(error),
                bound => listeners.extend(bound.and_then(Result::ok)),
            }
        }
        Ok(Self { address, listeners, missing: Vec::new() })
    }
}

/// Binds `port` once it is free, and gives its listeners to `serve`. It tries less and less often and
/// then gives up, so that a port which is taken for good does not keep an idle daemon awake.
pub fn take_when_free(daemon: &Daemon, port: u16, serve: impl FnOnce(Vec<TcpListener>) -> Result<()>) {
    log::warn!("port {port} is taken, and a device was paired there");
    let (deadline, mut pause) = (clock::now() + PORT_RETRY, Duration::from_millis(100));
    while clock::now() < deadline {
        thread::sleep(pause);
        pause = (pause * 3 / 2).min(Duration::from_secs(30));
        let Ok(bound) = Ports::on_loopback(port, &[]) else { continue };
        let record =
            || Ok(daemon.change_devices(|hosts| hosts.other_ports.push(port)).map_err(|no| no.message)?);
        match serve(bound.listeners).and_then(|()| record()) {
            Ok(()) => log::info!("port {port} is ours again"),
            Err(error) => log::error!("{error}"),
        }
        return daemon.sync_keys();
    }
}
