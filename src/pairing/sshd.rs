//! Finds this host's sshd: its port, its host keys and the addresses that lead to it.

use super::key::PublicKey;
use super::link::SshRoute;
use crate::protocol::limits;
use crate::sys::wire::Wire;
use crate::sys::{self, Context, Error, Result, file, interfaces, process};
use std::io::Read;
use std::net::{IpAddr, Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

const FOLDERS: [&str; 2] = ["/etc/ssh", "/usr/local/etc/ssh"];

/// How to get an sshd running.
pub const HOW_TO_START: &str = if cfg!(target_os = "macos") {
    "turn on Remote Login in System Settings > General > Sharing"
} else {
    "install openssh-server, then run: sudo systemctl enable --now ssh (sshd on Fedora and Arch)"
};

/// The values of one keyword in the sshd configuration that we may read.
fn configured(keyword: &str) -> Vec<String> {
    let files = FOLDERS.iter().map(Path::new).flat_map(|folder| {
        let included = fs::read_dir(folder.join("sshd_config.d")).into_iter().flatten().flatten();
        included.map(|entry| entry.path()).chain([folder.join("sshd_config")])
    });
    let text = files
        .filter_map(|path| file::read_text(&path, limits::SETTINGS_BYTES).ok()?)
        .collect::<Vec<_>>()
        .join("\n");
    let value = |line: &str| {
        let (word, value) = line.trim().split_once([' ', '\t', '='])?;
        word.eq_ignore_ascii_case(keyword).then(|| value.trim_matches([' ', '\t', '=', '"']).to_owned())
    };
    text.lines().filter_map(value).collect()
}

/// The port that sshd listens on, or should.
pub fn port() -> u16 {
    let this_login =
        env::var("SSH_CONNECTION").ok().and_then(|ends| Some(ends.rsplit_once(' ')?.1.to_owned()));
    let ports: Vec<u16> = this_login
        .into_iter()
        .chain(configured("Port"))
        .filter_map(|port| port.parse().ok())
        .chain([22])
        .collect();
    ports.iter().copied().find(|&port| is_listening(port)).unwrap_or(ports[0])
}

/// Whether an SSH server answers on this port, on loopback or where its configuration says.
pub fn is_listening(port: u16) -> bool {
    listening_at(port).is_some()
}

/// The address on this host at which an SSH server answers on this port.
pub fn listening_at(port: u16) -> Option<IpAddr> {
    const TIMEOUT: Duration = Duration::from_secs(1);
    let greets = |address: IpAddr| {
        let mut wire = Wire::tcp(TcpStream::connect_timeout(&(address, port).into(), TIMEOUT)?)?;
        let mut start = [0; 4];
        wire.set_timeout(TIMEOUT);
        wire.read_exact(&mut start).map(|()| &start == b"SSH-")
    };
    let bound = configured("ListenAddress")
        .into_iter()
        .filter_map(|route| route.parse::<SshRoute>().ok()?.host.parse().ok());
    [Ipv4Addr::LOCALHOST.into()].into_iter().chain(bound).find(|&address| greets(address).unwrap_or(false))
}

/// Reads an OpenSSH public key file.
pub fn read_key(path: &Path) -> Result<PublicKey> {
    let text =
        file::read_text(path, 1 << 16)?.ok_or_else(|| format!("there is no file {}", path.display()))?;
    text.parse().context(format_args!("cannot use {}", path.display()))
}

/// sshd's public host keys, the best first.
pub fn host_keys() -> Result<Vec<PublicKey>> {
    let mut paths: Vec<_> =
        configured("HostKey").into_iter().map(|path| PathBuf::from(path + ".pub")).collect();
    if paths.is_empty() {
        let usual = |folder| {
            ["ed25519", "ecdsa", "rsa"]
                .map(|family| Path::new(folder).join(format!("ssh_host_{family}_key.pub")))
        };
        paths.extend(FOLDERS.iter().flat_map(usual));
    }
    let mut keys: Vec<_> = paths.iter().filter_map(|path| read_key(path).ok()).collect();
    if keys.is_empty() {
        keys = keys_of_this_login().unwrap_or_default();
    }
    keys.sort_by_key(|key| key.family() != "ed25519");
    if keys.is_empty() {
        return Err(Error::new(
            "found no sshd host key",
            format!("{HOW_TO_START}; or name one with --host-key, or pair a browser with --url"),
        ));
    }
    Ok(keys)
}

/// The keys that the sshd which started this login shows, for when its files are elsewhere or unreadable.
fn keys_of_this_login() -> Option<Vec<PublicKey>> {
    let ends = env::var("SSH_CONNECTION").ok()?;
    let [_, _, host, port] = ends.split(' ').collect::<Vec<_>>()[..] else { return None };
    let mut scan = Command::new("ssh-keyscan");
    let shown = process::output(scan.args(["-p", port, "--", host]), limits::DIAL_TIMEOUT).ok()?;
    Some(shown.lines().filter_map(|line| line.split_once(' ')?.1.parse().ok()).collect())
}

/// Whether it is in 100.64.0.0/10.
pub fn is_on_tailnet(ip: Ipv4Addr) -> bool {
    ip.to_bits() >> 22 == Ipv4Addr::new(100, 64, 0, 0).to_bits() >> 22
}

/// Every way that a client might reach this host, the likeliest first.
pub fn routes() -> Vec<SshRoute> {
    const CONTAINER_BRIDGES: [&str; 6] = ["docker", "br-", "veth", "virbr", "cni", "podman"];
    let (mut v4, mut v6) = (Vec::new(), Vec::new());
    for (interface, ip) in interfaces::addresses() {
        match ip {
            _ if CONTAINER_BRIDGES.iter().any(|name| interface.starts_with(name)) => {}
            IpAddr::V4(ip) => v4.push(ip),
            IpAddr::V6(ip) => v6.push(ip),
        }
    }
    v4.retain(|ip| !ip.is_loopback() && !ip.is_link_local());
    v6.retain(|ip| !ip.is_loopback() && !ip.is_unicast_link_local());
    // A tailnet address works from anywhere.
    v4.sort_by_key(|&ip| !is_on_tailnet(ip));
    let names = [format!("{}.local", sys::hostname()), Ipv4Addr::LOCALHOST.to_string()];
    let hosts = v4.iter().map(ToString::to_string).chain(names).chain(v6.iter().map(ToString::to_string));
    hosts.filter_map(|host| host.parse().ok()).collect()
}
