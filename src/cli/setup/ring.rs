//! The last step of setup: a real request, all the way to the phone and back.

use super::{SetupProgress, Step};
use crate::cli::{ask, out, status};
use crate::protocol::api::Status;
use crate::protocol::hook::Verdict;
use crate::protocol::limits;
use crate::sys::paths::Paths;
use crate::sys::wire::Wire;
use crate::sys::{Error, Result, clock};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::time::Duration;

const QUESTION: &str = "This is a test from reins setup. Nothing runs, whichever you choose.";

fn is_attached(status: &Status) -> bool {
    status.clients.iter().any(|client| client.attached)
}

/// Tells the person what to do, and waits until the daemon shows that it is done, or they press Enter.
fn guide(paths: &Paths, instruction: &str, is_done: impl Fn(&Status) -> bool) -> Result<bool> {
    if is_done(&status(paths)?) {
        return Ok(true);
    }
    out::line(format_args!("\n{instruction} (Enter skips this.)"));
    let deadline = clock::now() + limits::PAIRING_LIFETIME;
    let Ok(mut keyboard) = io::stdin().as_fd().try_clone_to_owned().map(Wire::new) else { return Ok(false) };
    while clock::now() < deadline {
        keyboard.set_timeout(Duration::from_millis(300));
        if keyboard.read(&mut [0; 256]).is_ok() {
            break;
        } else if is_done(&status(paths)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn test(paths: &Paths, progress: &SetupProgress) -> Result<Step> {
    let guides = !progress.json && out::is_interactive();
    let can_be_woken = |status: &Status| status.wakeable > 0;
    let is_reachable = |status: &Status| is_attached(status) || can_be_woken(status);
    if guides && guide(paths, "Waiting for you to open reins on the phone.", is_reachable)? {
        let alerts = "On the phone, choose Add to Home Screen (on an iPhone it is under Share), open reins\n\
                      from there, and tap Turn on alerts. If the installed app asks for a code, the\n\
                      browser's page gives one under This phone.";
        if guide(paths, alerts, can_be_woken)? {
            guide(paths, "Now lock the phone, and it will ring.", |status| !is_attached(status))?;
        }
    }
    if !is_reachable(&status(paths)?) {
        return Ok(Step::new(
            false,
            "not sent, as no phone is connected; once one is, run: reins ask 'Does it ring?'",
        ));
    }
    if guides {
        out::line("\nA test request is on its way. Answer it on the phone.");
    }
    match ask::ask(paths, QUESTION, None)? {
        Some(Verdict::Allow { .. }) => Ok(Step::new(false, "allowed from the phone: reins is ready")),
        Some(Verdict::Deny { .. }) => Ok(Step::new(false, "denied from the phone: reins is ready")),
        None if guides => {
            Err(Error::fixed("the test request got no answer", "reins doctor looks for the cause"))
        }
        None => Ok(Step::new(false, "sent, but nobody answered")),
    }
}
