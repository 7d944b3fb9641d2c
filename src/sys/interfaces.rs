//! This host's network addresses.

use nix::net::if_::InterfaceFlags;
use std::net::{IpAddr, TcpStream};
use std::time::Duration;

/// The address of each interface that is up, with the interface's name.
pub fn addresses() -> impl Iterator<Item = (String, IpAddr)> {
    nix::ifaddrs::getifaddrs().into_iter().flatten().filter_map(|interface| {
        let address = interface.address.filter(|_| interface.flags.contains(InterfaceFlags::IFF_UP))?;
        let v4 = address.as_sockaddr_in().map(|address| address.ip().into());
        let v6 = address.as_sockaddr_in6().map(|address| address.ip().into());
        Some((interface.interface_name, v4.or(v6)?))
    })
}

/// Whether anything takes connections on this port, at any of them. Binding would not tell: a low port
/// needs root, and one that a container publishes may have no listener.
pub fn is_port_in_use(port: u16) -> bool {
    addresses()
        .any(|(_, ip)| TcpStream::connect_timeout(&(ip, port).into(), Duration::from_millis(200)).is_ok())
}
