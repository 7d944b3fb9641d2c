//! Tries every route at once. The first to show a pinned host key and complete the login wins.
//!
//! The key alone is not enough: another server on the same host may show it and ignore our key line.

use super::LinkError;
use super::destination::Destination;
use super::handshake::{Host, handshake, handshake_by_proxy};
use crate::pairing::link::{Address, SshRoute};
use crate::protocol::limits;
use crate::sys::{Error, Result};
use crossbeam_channel::{Receiver, Sender, at, bounded, never, select, unbounded};
use std::collections::VecDeque;
use std::net::ToSocketAddrs;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

/// It takes port 22 of the tailnet address. Logging in there could only fail, or prompt for a check.
const TAILSCALE_BANNER: &str = "SSH-2.0-Tailscale";
const TAILSCALE_SSH: &str = "Tailscale SSH answers there, and it ignores key lines; give sshd a second port, \
                             and pair with --ssh-port";

/// Why each route failed.
#[derive(Default)]
struct FailedRoutes {
    unreached: Vec<(SshRoute, Error)>,
    /// With the fingerprint that each showed.
    wrong_keys: Vec<(SshRoute, String)>,
    logins: Vec<(SshRoute, LinkError)>,
}

/// Returns the winner with what `log_in` made of it. `remedy` says what to do about a host key that was
/// replaced on purpose.
pub fn run<T: Send + 'static>(
    address: &Address,
    known: Option<&SshRoute>,
    remedy: &str,
    log_in: impl Fn(&Host) -> Result<T, LinkError> + Send + Sync + 'static,
) -> Result<(Host, T), LinkError> {
    let (_racing, over) = bounded::<()>(0);
    let mut handshakes = Some(start_handshakes(address, known, &over));
    let deadline = Instant::now() + limits::DIAL_TIMEOUT;
    let (log_in, (finish, logins)) = (Arc::new(log_in), unbounded());
    let (mut failed, mut waiting) = (FailedRoutes::default(), VecDeque::new());
    // Most routes lead to the same sshd, so a second login starts only if the first fails or stalls.
    let (mut running, mut next_login) = (0, Instant::now());
    while handshakes.is_some() || running > 0 || !waiting.is_empty() {
        let (none, is_racing) = (never(), handshakes.is_some());
        select! {
            recv(handshakes.as_ref().unwrap_or(&none)) -> shaken => match shaken {
                Ok((route, outcome)) => waiting.extend(failed.admit(address, route, outcome)),
                Err(_) => handshakes = None,
            },
            recv(if is_racing { at(deadline) } else { never() }) -> _ => handshakes = None,
            recv(if waiting.is_empty() { never() } else { at(next_login) }) -> _ => {
                let (host, log_in, finish) = (waiting.pop_front(), log_in.clone(), finish.clone());
                let host: Host = host.expect("one is waiting");
                (running, next_login) = (running + 1, Instant::now() + limits::LOGIN_HEAD_START);
                thread::spawn(move || {
                    let outcome = log_in(&host);
                    drop(finish.send((host, outcome)));
                });
            }
            recv(logins) -> login => match login.expect("we hold a sender") {
                (host, Ok(result)) => return Ok((host, result)),
                (host, Err(fault)) => {
                    failed.logins.push((host.route.clone(), fault));
                    (running, next_login) = (running - 1, Instant::now());
                }
            },
        }
    }
    Err(failed.explain(address, known, remedy))
}

impl FailedRoutes {
    /// The host, if it is worth a login.
    fn admit(&mut self, address: &Address, route: SshRoute, outcome: Result<Host>) -> Option<Host> {
        let cause = match outcome {
            Ok(host) if address.host_keys.iter().all(|pin| pin.fingerprint != host.fingerprint) => {
                self.wrong_keys.push((route.clone(), host.fingerprint.clone()));
                "another host key".into()
            }
            Ok(host) if host.session.banner().is_some_and(|banner| banner.starts_with(TAILSCALE_BANNER)) => {
                TAILSCALE_SSH.into()
            }
            Ok(host) => return Some(host),
            Err(cause) => cause,
        };
        self.unreached.push((route, cause));
        None
    }

    fn explain(self, address: &Address, known: Option<&SshRoute>, remedy: &str) -> LinkError {
        let Self { unreached, wrong_keys, logins } = self;
        // The route that worked before is believed first, and then one that may work later.
        let doubt = |(route, fault): &(SshRoute, LinkError)| {
            (known != Some(route), matches!(fault, LinkError::Fatal(_)))
        };
        if let Some((_, fault)) = logins.into_iter().min_by_key(doubt) {
            return fault;
        }
        // A private address leads elsewhere on each network, and 127.0.0.1 leads to the client itself. So
        // a stranger is an alarm only if every route shows one.
        let shows_stranger = |route| wrong_keys.iter().any(|(lost, _)| lost == route);
        if let Some((route, shown)) = wrong_keys.first()
            && address.routes.iter().all(shows_stranger)
        {
            let pins: Vec<_> = address.host_keys.iter().map(|pin| pin.fingerprint.as_str()).collect();
            let cause = format!(
                "the host key at {route} has changed: it is {shown}, not {}. Another machine has that address, \
             or someone is in between",
                pins.join(" or ")
            );
            return LinkError::Fatal(Error::new(
                cause,
                format!("nothing was sent. If you replaced the key, {remedy}"),
            ));
        }
        let tried = address.routes.iter().map(|route| {
            let cause = unreached
                .iter()
                .rfind(|(lost, _)| lost == route)
                .map_or("no answer", |(_, error)| &error.cause);
            format!("{}: {cause}", SshRoute { port: route.port.or(Some(address.port)), ..route.clone() })
        });
        let tried = tried.collect::<Vec<_>>().join("; ");
        let replaced = if wrong_keys.is_empty() {
            String::new()
        } else {
            format!(". If you replaced its key, {remedy}")
        };
        let kind = if wrong_keys.is_empty() { LinkError::Unreachable } else { LinkError::Transient };
        kind(Error::new(
            format!("cannot reach sshd ({tried})"),
            format!("check that it runs, and the network{replaced}"),
        ))
    }
}

/// The handshakes' outcomes as they come. One that has not begun when `over` closes never does.
fn start_handshakes(
    address: &Address,
    known: Option<&SshRoute>,
    over: &Receiver<()>,
) -> Receiver<(SshRoute, Result<Host>)> {
    let (finish, finished) = unbounded();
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
    finished
}

/// Reports on each address that `route` stands for.
fn try_route(address: &Address, route: &SshRoute, finish: &Sender<(SshRoute, Result<Host>)>) {
    let report = |outcome| drop(finish.send((route.clone(), outcome)));
    let port = route.port.unwrap_or(address.port);
    // ssh is asked each time, so that a change to the person's settings is followed.
    let destination = address.via.as_ref().map(|name| Destination::resolve(name, Some(port))).transpose();
    match destination.map(|destination| destination?.proxy()) {
        Ok(Some(proxy)) => return report(handshake_by_proxy(route, proxy, &address.host_keys)),
        Err(error) => return report(Err(error)),
        Ok(None) => {}
    }
    match (route.host.as_str(), port).to_socket_addrs() {
        Ok(targets) => thread::scope(|scope| {
            for target in targets {
                scope.spawn(move || report(handshake(route, target, &address.host_keys)));
            }
        }),
        Err(_) => report(Err("unknown name".into())),
    }
}
