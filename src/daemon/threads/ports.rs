//! Choosing the TCP port, and holding it on every loopback address.

use crate::daemon::state::DeviceRegistry;
use crate::protocol::limits;
use crate::sys::{Context, Error, Result};
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};

/// The TCP listeners, all on one port.
pub struct Ports {
    pub address: SocketAddr,
    pub listeners: Vec<TcpListener>,
}

impl Ports {
    /// Binds the address that the user chose, or else the usual port or a spare one, and records it.
    pub fn bind(
        chosen: Option<SocketAddr>,
        registry: &DeviceRegistry,
        inherited: &[TcpListener],
    ) -> Result<Self> {
        let paired = registry.last();
        let ports = match chosen {
            Some(address) => Self::at(address, inherited)
                .context(format_args!("cannot listen on {address}"))
                .next_step("choose another address with --listen")?,
            // A spare port stays ours once taken: a browser's pairing belongs to its address.
            None => [paired.hosts.spare_port, Some(limits::DEFAULT_PORT), Some(0)]
                .into_iter()
                .flatten()
                .find_map(|port| Self::at((Ipv4Addr::LOCALHOST, port).into(), inherited).ok())
                .ok_or(Error::fixed(
                    "cannot listen on 127.0.0.1",
                    "check that the loopback interface is up",
                ))?,
        };
        let port = ports.address.port();
        let spare_port = if chosen.is_some() {
            paired.hosts.spare_port
        } else {
            Some(port).filter(|&port| port != limits::DEFAULT_PORT)
        };
        if (paired.hosts.port, paired.hosts.spare_port) != (Some(port), spare_port) {
            paired.store.change(|hosts| (hosts.port, hosts.spare_port) = (Some(port), spare_port))?;
        }
        Ok(ports)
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
        Ok(Self { address, listeners })
    }
}
