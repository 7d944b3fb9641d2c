//! Tries every route at once. The first to show a pinned host key wins, whatever the others do.

use crate::client::LinkError;
use crate::pairing::key::fingerprint;
use crate::pairing::link::{Address, HostKey, Route};
use crate::protocol::limits;
use crate::sys::wire::Wire;
use crate::sys::{Context, Error, Result};
use crossbeam_channel::{Sender, bounded, unbounded};
use ssh2::{HashType, MethodType, Session};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::thread;
use std::time::Instant;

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
    pub route: Route,
    pub fingerprint: String,
}

impl Drop for Host {
    fn drop(&mut self) {
        // libssh2 would otherwise wait for a dead peer's goodbye, or leak the session.
        self.socket.close();
    }
}

/// `remedy` says what to do about a host key that was replaced on purpose.
pub fn run(address: &Address, known: Option<&Route>, remedy: &str) -> Result<Host, LinkError> {
    let (finish, finished) = unbounded();
    let (_racing, over) = bounded::<()>(0);
    for route in address.routes.iter().cloned() {
        let (finish, over, address) = (finish.clone(), over.clone(), address.clone());
        // Each handshake that is abandoned leaves a line in sshd's log, which fail2ban counts.
        let waits = known.is_some_and(|known| *known != route);
        thread::spawn(move || {
            if !waits || over.recv_timeout(limits::HEAD_START).is_err_and(|why| why.is_timeout()) {
                try_route(&address, &route, &finish);
            }
        });
    }
    drop(finish);

    let deadline = Instant::now() + limits::DIAL_TIMEOUT;
    let mut causes = vec![Error::from("no answer"); address.routes.len()];
    let mut strangers = Vec::new();
    while let Ok((route, outcome)) = finished.recv_deadline(deadline) {
        let cause = match outcome {
            Ok(host) if address.host_keys.iter().any(|pin| pin.fingerprint == host.fingerprint) => {
                return Ok(host);
            }
            Ok(host) => {
                strangers.push((route.clone(), host.fingerprint.clone()));
                "another host key".into()
            }
            Err(cause) => cause,
        };
        let place = address.routes.iter().position(|other| *other == route);
        causes[place.expect("it ran in this race")] = cause;
    }

    // A private address leads elsewhere on each network, so an unknown key is an alarm only where the
    // machine itself was found before.
    if let Some((route, shown)) = strangers.iter().find(|(route, _)| known.is_none_or(|known| known == route))
    {
        let pins: Vec<_> = address.host_keys.iter().map(|pin| pin.fingerprint.as_str()).collect();
        let cause = format!(
            "the host key at {route} has changed: it is {shown}, not {}. Another machine has that address, \
             or someone is in between",
            pins.join(" or ")
        );
        return Err(LinkError::Fatal(Error::new(
            cause,
            format!("nothing was sent. If you replaced the key, {remedy}"),
        )));
    }
    let tried = address.routes.iter().zip(causes).map(|(route, cause)| {
        format!("{}: {cause}", Route { port: route.port.or(Some(address.port)), ..route.clone() })
    });
    let tried = tried.collect::<Vec<_>>().join("; ");
    Err(LinkError::Transient(Error::new(
        format!("cannot reach sshd ({tried})"),
        "check that it runs, and the network",
    )))
}

/// Reports on each address that `route` stands for.
fn try_route(address: &Address, route: &Route, finish: &Sender<(Route, Result<Host>)>) {
    let report = |outcome| drop(finish.send((route.clone(), outcome)));
    match (route.host.as_str(), route.port.unwrap_or(address.port)).to_socket_addrs() {
        Ok(targets) => thread::scope(|scope| {
            for target in targets {
                scope.spawn(move || report(handshake(route, target, &address.host_keys)));
            }
        }),
        Err(_) => report(Err("unknown name".into())),
    }
}

fn handshake(route: &Route, target: SocketAddr, pins: &[HostKey]) -> Result<Host> {
    let stream = TcpStream::connect_timeout(&target, limits::DIAL_TIMEOUT);
    let stream = stream.map_err(|error| error.kind().to_string())?;
    let socket = stream.try_clone().and_then(Wire::tcp).context("no socket")?;
    let session = Session::new().context("no SSH session")?;
    let mut host = Host { session, socket, route: route.clone(), fingerprint: String::new() };
    host.session.set_tcp_stream(stream);
    host.session.set_timeout(limits::DIAL_TIMEOUT.as_millis() as u32);

    // The other families come last, so that a host without a pinned key is seen to be another host.
    let mut families = FAMILIES;
    families.sort_by_key(|(family, _)| !pins.iter().any(|pin| pin.family == *family));
    let algorithms = families.map(|(_, algorithms)| algorithms).join(",");
    let preferences =
        [(MethodType::HostKey, &*algorithms), (MethodType::CryptCs, CIPHERS), (MethodType::CryptSc, CIPHERS)];
    let shaken = preferences.into_iter().try_for_each(|(kind, list)| host.session.method_pref(kind, list));
    shaken.and_then(|()| host.session.handshake()).map_err(|error| error.message().to_lowercase())?;
    host.fingerprint = fingerprint(host.session.host_key_hash(HashType::Sha256).ok_or("no host key")?);
    Ok(host)
}
