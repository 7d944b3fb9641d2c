//! Lists the `_reins._tcp` services that the system's mDNS browser sees. Anyone on the network can
//! announce anything, so a record is only a hint, and one that is not plain is left out.

use crate::pairing::link::SshRoute;
use crate::protocol::limits;
use crate::sys::wire::Wire;
use crate::sys::{Context, Error, Result, paths};
use serde::Serialize;
use std::io::{self, Read};
use std::process::{Command, Stdio};

const SERVICE: &str = "_reins._tcp";

/// One user's daemon, as it announced itself.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Found {
    pub host: String,
    pub user: String,
    /// sshd's.
    pub port: u16,
    pub fingerprint: Option<String>,
}

pub fn browse() -> Result<Vec<Found>> {
    let has = |program| paths::on_path(program).next().is_some();
    let mut found = if has("avahi-browse") {
        let printed = listen("avahi-browse", &["--parsable", "--resolve", "--no-db-lookup", SERVICE])?;
        from_avahi(&printed)
    } else if has("dns-sd") {
        from_zone(&listen("dns-sd", &["-Z", SERVICE, "local"])?)
    } else {
        return Err(Error::fixed(
            "there is no mDNS browser here",
            "install avahi-utils (avahi-tools on Fedora), or name the host",
        ));
    };
    // Each interface and address family brings its own copy.
    found.sort();
    found.dedup();
    Ok(found)
}

/// What a browser prints while hosts have time to answer. It runs until it is stopped.
fn listen(program: &str, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().context(format_args!("cannot run {program}"))?;
    let (mut stdout, mut printed) = (Wire::new(child.stdout.take().expect("it was piped")), Vec::new());
    stdout.set_timeout(limits::BROWSE_TIME);
    let ended = stdout.take(limits::BROWSE_BYTES as u64).read_to_end(&mut printed).is_ok();
    let _ = child.kill();
    let _ = child.wait();
    if ended && printed.is_empty() {
        let complaint = io::read_to_string(child.stderr.take().expect("it was piped")).unwrap_or_default();
        return Err(Error::new(
            format!("{program} failed: {}", complaint.trim()),
            "check that the system's mDNS service runs",
        ));
    }
    Ok(String::from_utf8_lossy(&printed).into_owned())
}

/// `text` is the TXT record, as both browsers write it: each entry in double quotes.
fn found(host: &str, port: &str, text: &str) -> Option<Found> {
    let entry = |name: &str, marks: &str| {
        let value = text.split('"').find_map(|entry| entry.strip_prefix(name))?;
        let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
        (is_plain && !value.is_empty() && !value.starts_with('-')).then(|| value.to_owned())
    };
    Some(Found {
        host: host.trim_end_matches('.').parse::<SshRoute>().ok()?.host,
        user: entry("user=", "._-@")?,
        port: port.parse().ok()?,
        fingerprint: entry("fp=", ":+/"),
    })
}

/// A resolved service is `=;INTERFACE;FAMILY;NAME;TYPE;DOMAIN;HOST;ADDRESS;PORT;TXT`.
pub fn from_avahi(printed: &str) -> Vec<Found> {
    let resolved = |line: &str| match line.splitn(10, ';').collect::<Vec<_>>()[..] {
        ["=", _, _, _, _, _, host, _, port, text] => found(host, port, text),
        _ => None,
    };
    printed.lines().filter_map(resolved).collect()
}

/// A service is `NAME SRV 0 0 PORT HOST`, then `NAME TXT …` on the next line.
pub fn from_zone(printed: &str) -> Vec<Found> {
    let service = |(line, next): (&str, &str)| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [name, "SRV", _, _, port, host, ..] => found(host, port, next.strip_prefix(name)?),
        _ => None,
    };
    printed.lines().zip(printed.lines().skip(1)).filter_map(service).collect()
}
