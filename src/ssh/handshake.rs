//! The key exchange with one address, which shows who is there.

use super::proxy::Proxy;
use crate::pairing::key::fingerprint;
use crate::pairing::link::{HostKey, SshRoute};
use crate::protocol::limits;
use crate::sys::wire::Wire;
use crate::sys::{Context, Result};
use ssh2::{HashType, MethodType, Session};
use std::net::{SocketAddr, TcpStream};
use std::os::fd::AsRawFd;
use std::process::Command;

const FAMILIES: [(&str, &str); 3] = [
    ("ed25519", "ssh-ed25519"),
    ("ecdsa", "ecdsa-sha2-nistp256,ecdsa-sha2-nistp384,ecdsa-sha2-nistp521"),
    ("rsa", "rsa-sha2-512,rsa-sha2-256"),
];

/// AES first: OpenSSL runs it in hardware, while libssh2's ChaCha20 is plain C.
const CIPHERS: &str = "aes256-gcm@openssh.com,aes128-gcm@openssh.com,chacha20-poly1305@openssh.com,\
                       aes256-ctr,aes192-ctr,aes128-ctr";

/// An sshd that has proved which host key it holds.
pub struct Host {
    pub session: Session,
    pub socket: Wire,
    pub route: SshRoute,
    pub fingerprint: String,
    proxy: Option<Proxy>,
}

impl Drop for Host {
    fn drop(&mut self) {
        // libssh2 would otherwise wait for a dead peer's goodbye, or leak the session.
        self.socket.close();
    }
}

pub fn handshake(route: &SshRoute, target: SocketAddr, pins: &[HostKey]) -> Result<Host> {
    let stream = TcpStream::connect_timeout(&target, limits::DIAL_TIMEOUT);
    let stream = stream.map_err(|error| error.kind().to_string())?;
    let socket = stream.try_clone().and_then(Wire::tcp).context("no socket")?;
    exchange_keys(route, stream, socket, None, pins)
}

/// As [`handshake`], over the stdin and stdout of `proxy`.
pub fn handshake_by_proxy(route: &SshRoute, proxy: Command, pins: &[HostKey]) -> Result<Host> {
    let (proxy, stream) = Proxy::start(proxy)?;
    let socket = stream.try_clone().and_then(Wire::unix).context("no socket")?;
    exchange_keys(route, stream, socket, Some(proxy), pins)
}

fn exchange_keys(
    route: &SshRoute,
    stream: impl AsRawFd + 'static,
    socket: Wire,
    proxy: Option<Proxy>,
    pins: &[HostKey],
) -> Result<Host> {
    let session = Session::new().context("no SSH session")?;
    let mut host = Host { session, socket, route: route.clone(), fingerprint: String::new(), proxy };
    host.session.set_tcp_stream(stream);
    host.session.set_timeout(limits::DIAL_TIMEOUT.as_millis() as u32);

    // The other families come last, so that a host without a pinned key is seen to be another host.
    let mut families = FAMILIES;
    families.sort_by_key(|(family, _)| !pins.iter().any(|pin| pin.family == *family));
    let algorithms = families.map(|(_, algorithms)| algorithms).join(",");
    let preferences =
        [(MethodType::HostKey, &*algorithms), (MethodType::CryptCs, CIPHERS), (MethodType::CryptSc, CIPHERS)];
    let shaken = preferences.into_iter().try_for_each(|(kind, list)| host.session.method_pref(kind, list));
    shaken.and_then(|()| host.session.handshake()).map_err(|error| {
        match host.proxy.as_ref().and_then(Proxy::complaint) {
            Some(complaint) => format!("the proxy, which may not prompt, said: {complaint}"),
            None => error.message().to_lowercase(),
        }
    })?;
    host.fingerprint = fingerprint(host.session.host_key_hash(HashType::Sha256).ok_or("no host key")?);
    Ok(host)
}
