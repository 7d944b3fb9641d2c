//! Whether the address of each paired browser still leads to the daemon. No credential is sent.

use super::{Check, Level};
use crate::pairing::devices::{Device, DeviceKind, Hosts};
use crate::pairing::tailscale::{self, TailscaleCli};
use crate::protocol::api::{Code, Refusal};
use crate::protocol::limits;
use crate::push;
use crate::sys::paths::Paths;
use crate::sys::{Error, Result, interfaces};
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::thread;
use std::time::Duration;
use ureq::http::Uri;

const NAME: &str = "address";
const SERVE_AGAIN: &str = "reins pair --tailscale serves it again";

pub fn check(paths: &Paths, hosts: &Hosts) -> Vec<Check> {
    let mut names = BTreeMap::<_, Vec<_>>::new();
    for device in hosts.devices.iter().filter(|device| device.is_paired()) {
        let place = hosts.port_of(device).and_then(|port| Some((address(device, port)?, port)));
        place.into_iter().for_each(|place| names.entry(place).or_default().push(device.actor().name));
    }
    thread::scope(|scope| {
        let start = |((url, port), names): ((String, u16), Vec<String>)| {
            scope.spawn(move || {
                let uri = url.parse::<Uri>().ok()?;
                let check = one(paths, hosts, &url, &uri, port);
                // A path may be a secret of the user's proxy.
                let origin = format!("{}://{}", uri.scheme_str()?, uri.authority()?);
                Some(Check {
                    detail: format!("{origin}, for {}: {}", names.join(", "), check.detail),
                    ..check
                })
            })
        };
        let checking: Vec<_> = names.into_iter().map(start).collect();
        checking.into_iter().filter_map(|thread| thread.join().ok()?).collect()
    })
}

fn address(device: &Device, port: u16) -> Option<String> {
    let has_browser = device.kind == DeviceKind::Key && !device.credentials.is_empty();
    device.url.clone().or_else(|| has_browser.then(|| format!("http://localhost:{port}")))
}

/// `paired_at` is the daemon's port at the time of the pairing.
fn one(paths: &Paths, hosts: &Hosts, url: &str, uri: &Uri, paired_at: u16) -> Check {
    if uri.scheme_str() == Some("http") {
        return forward(hosts, uri.port_u16().unwrap_or(80), paired_at);
    }
    match through_tailscale(paths, hosts, uri, paired_at) {
        Ok(true) => Check::ok(NAME, "tailscale serves it"),
        Ok(false) => fetch(url, hosts.port()),
        Err(error) => Check::failed(NAME, &error),
    }
}

fn lost(hosts: &Hosts, port: u16) -> Error {
    Error::new(
        format!("it leads to port {port}, and the daemon is on {}", hosts.port()),
        format!("free port {port}, or give it to --listen, and run reins setup --no-pair; or pair again"),
    )
}

/// Plain http is for localhost alone: this host's, or a forward on the device.
fn forward(hosts: &Hosts, port: u16, paired_at: u16) -> Check {
    if hosts.holds(port) {
        Check::ok(NAME, "the daemon listens there")
    } else if !hosts.holds(paired_at) {
        Check::failed(NAME, &lost(hosts, paired_at))
    } else {
        let fix = format!("unless the device forwards it to port {paired_at}, pair again");
        Check::warning(NAME, "the daemon does not listen there", fix)
    }
}

/// Whether Tailscale serves it for us. Fails if Tailscale should, and does not.
fn through_tailscale(paths: &Paths, hosts: &Hosts, uri: &Uri, paired_at: u16) -> Result<bool> {
    let (host, https_port) = (uri.host().unwrap_or_default(), uri.port_u16().unwrap_or(443));
    let Ok(cli) = TailscaleCli::find() else { return Ok(false) };
    let name = match cli.dns_name() {
        Err(error) if host.ends_with(".ts.net") => return Err(error),
        Ok(name) if name == host => name,
        _ => return Ok(false),
    };
    let config = cli.config()?;
    match config.target(&name, https_port).filter(|_| uri.path() == "/") {
        Some(_) if tailscale::has_lost_funnel(paths, &config, https_port)? => Err(Error::fixed(
            "Funnel is off, so only the tailnet reaches it",
            "reins pair --funnel turns it on again",
        )),
        Some(target) if hosts.holds(target) => Ok(true),
        Some(target) if target == paired_at => Err(lost(hosts, target)),
        Some(target) => Err(Error::new(
            format!("tailscale leads it to port {target}, which is not the daemon's"),
            "pair again with reins pair --tailscale",
        )),
        None if config.uses(https_port) || interfaces::is_port_in_use(https_port) => Ok(false),
        None => Err(Error::fixed("tailscale serves nothing there", SERVE_AGAIN)),
    }
}

/// Fails unless a daemon answers at this address.
pub fn probe_address(url: &str, port: u16) -> Result<()> {
    let Check { level, detail, fix, .. } = fetch(url, port);
    if level == Level::Ok { Ok(()) } else { Err(Error::new(detail, fix.unwrap_or_default())) }
}

fn fetch(url: &str, port: u16) -> Check {
    const TIMEOUT: Duration = Duration::from_secs(5);
    let fix = format!("have the proxy pass it to http://127.0.0.1:{port}, or pair again");
    let request =
        push::agent().get(format!("{url}/v1/status")).config().timeout_global(Some(TIMEOUT)).build();
    let mut response = match request.call() {
        Ok(response) => response,
        Err(ureq::Error::Io(error)) if error.kind() == ErrorKind::ConnectionRefused => {
            return Check::broken(NAME, "nothing listens there", fix);
        }
        // This host may lack a route, a name or a certificate that the phone has.
        Err(error) => {
            let detail = format!("it cannot be reached from here ({error})");
            return Check::warning(NAME, detail, "open it on the device, and pair again if it has changed");
        }
    };
    let body = response.body_mut().with_config().limit(limits::HEAD_BYTES as u64).read_to_vec();
    let refusal = body.ok().and_then(|body| serde_json::from_slice::<Refusal>(&body).ok());
    match response.status().as_u16() {
        // Without a credential a daemon refuses, which shows that it is there.
        _ if refusal.is_some_and(|refusal| refusal.error == Code::Unpaired) => {
            Check::ok(NAME, "a reins daemon answers there")
        }
        status @ (301..=308 | 401 | 403) => {
            let detail =
                format!("the proxy answers HTTP {status} itself, so what is behind it was not tested");
            Check::warning(NAME, detail, "open it on the device")
        }
        status => Check::broken(NAME, format!("the answer is HTTP {status}, and not reins's"), fix),
    }
}
