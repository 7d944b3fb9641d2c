//! `reins hook`: stdin to the daemon to stdout.
//!
//! Prints nothing unless a person answered, and never waits past the deadline that the daemon grants.

mod control;
mod forwarder;
pub mod relay;

use crate::agents::{Agent, Hook, surrogates};
use crate::pairing::channel::{Channel, Dialing};
use crate::protocol::hook::{Opening, Reply, Verdict};
use crate::protocol::limits;
use crate::sys::paths::Paths;
use crate::sys::wire::Wire;
use crate::sys::{Context, Result};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::time::Duration;

/// Lets a verdict that was given just in time still arrive.
const GRACE: Duration = Duration::from_millis(500);

/// Runs one hook. Returns what to print, if a person answered.
pub fn run(agent: &'static Agent, event: &str, watch: bool) -> Result<Option<String>> {
    // Read first, daemon or not: an agent complains of a hook that leaves its payload unread.
    let payload = read_payload()?;
    let paths = Paths::from_env()?;
    let dialing = dial(&paths)?;
    let hook = Hook { paths: &paths, event, watch, payload: &payload };
    if let Some(verdict) = agent.carried_over(&hook) {
        return agent.reply(&hook, verdict).map(Some);
    }
    let Some(opening) = agent.read(&hook)? else { return Ok(None) };
    let verdict = exchange(dialing, &opening, payload.len())?;
    verdict.map(|verdict| agent.reply(&hook, verdict)).transpose()
}

fn read_payload() -> Result<Vec<u8>> {
    const FAILED: &str = "cannot read the payload from stdin";
    let mut stdin = Wire::new(io::stdin().as_fd().try_clone_to_owned().context(FAILED)?);
    stdin.set_timeout(limits::ASK_TIMEOUT);
    let mut payload = Vec::with_capacity(8192);
    stdin.take(limits::PAYLOAD_BYTES as u64 + 1).read_to_end(&mut payload).context(FAILED)?;
    if payload.len() > limits::PAYLOAD_BYTES {
        return Err(format!("the payload is larger than {} bytes", limits::PAYLOAD_BYTES).into());
    }
    // A payload that was saved by hand may start with a byte order mark.
    if payload.starts_with("\u{feff}".as_bytes()) {
        payload.drain(..3);
    }
    surrogates::mend(&mut payload);
    Ok(payload)
}

/// Calls the daemon on its socket, or where `REINS_URL` says.
pub fn dial(paths: &Paths) -> Result<Dialing> {
    match std::env::var("REINS_URL") {
        Ok(url) if !url.is_empty() => Dialing::tcp(paths, &url, limits::REPORT_TIMEOUT),
        _ => Dialing::socket(paths),
    }
}

/// Sends a report or a request of about `size` bytes, and waits for as long as the daemon grants.
pub fn exchange(dialing: Dialing, opening: &Opening, size: usize) -> Result<Option<Verdict>> {
    let asks = matches!(opening, Opening::Ask(..));
    let timeout = if asks { limits::ASK_TIMEOUT } else { limits::REPORT_TIMEOUT };
    let mut channel = deliver(dialing, opening, size, timeout)?;
    // A report waits for the close too, which keeps one session's events in order.
    Ok(await_verdict(&mut channel, drop).filter(|_| asks))
}

pub fn deliver(dialing: Dialing, opening: &Opening, size: usize, timeout: Duration) -> Result<Channel> {
    let mut channel = dialing.finish(timeout)?;
    channel.wire().set_timeout(timeout + Duration::from_millis(size as u64 / 5000));
    channel.send(opening)?;
    Ok(channel)
}

/// Tells `granted` of each wait that the daemon grants.
pub fn await_verdict(channel: &mut Channel, mut granted: impl FnMut(Duration)) -> Option<Verdict> {
    loop {
        match channel.receive().ok()? {
            Reply::Granted { ms } => {
                let wait = Duration::from_millis(ms) + GRACE;
                channel.wire().set_timeout(wait);
                granted(wait);
            }
            Reply::Verdict(verdict) => return Some(verdict),
        }
    }
}
