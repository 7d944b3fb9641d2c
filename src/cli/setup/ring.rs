//! The last step of setup: a real request, all the way to the phone and back. It says "ready" only if a
//! push service took that request's push, and the request was answered.

use super::{SetupProgress, Step};
use crate::cli::{ask, out, push, status};
use crate::protocol::api::Status;
use crate::protocol::hook::Verdict;
use crate::protocol::push::Sent;
use crate::sys::paths::Paths;
use crate::sys::{Error, Result, clock};
use std::time::Duration;

const QUESTION: &str = "This is a test from reins setup. Nothing runs, whichever you choose.";
const ALERTS: &str = "On the phone, choose Add to Home Screen (on an iPhone it is under Share), open reins\n\
                      from there, and tap Turn on alerts. If the installed app asks for a code, the\n\
                      browser's page gives one under This phone.";

fn is_attached(status: &Status) -> bool {
    status.clients.iter().any(|client| client.attached)
}

/// Tells the person what to do, unless the daemon shows that it is done, and waits for that.
fn guide(paths: &Paths, instruction: &str, is_done: impl Fn(&Status) -> bool) -> Result<bool> {
    let is_done = || Ok(is_done(&status(paths)?));
    Ok(is_done()? || out::wait_for(instruction, Duration::from_millis(300), is_done)?)
}

pub fn test(paths: &Paths, progress: &SetupProgress) -> Result<Step> {
    let guides = progress.is_guided() && progress.expects_phone;
    let can_be_woken = |status: &Status| status.wakeable > 0;
    let is_reachable = |status: &Status| is_attached(status) || can_be_woken(status);
    if guides
        && guide(paths, "Waiting for you to open reins on the phone.", is_reachable)?
        && guide(paths, ALERTS, can_be_woken)?
    {
        guide(paths, "Now lock the phone, and it will ring.", |status| !is_attached(status))?;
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
    let asked_at = clock::unix_ms();
    let answer = match ask::ask(paths, QUESTION, None)? {
        Some(Verdict::Allow { .. }) => "allowed",
        Some(Verdict::Deny { .. }) => "denied",
        None if guides => {
            return Err(Error::fixed("the test request got no answer", "reins doctor looks for the cause"));
        }
        None => return Ok(Step::new(false, "sent, but nobody answered")),
    };
    Ok(Step::new(false, format!("{answer} from the phone{}", ringing(paths, asked_at)?)))
}

/// What the pushes since `asked_at` show, as the end of a sentence.
fn ringing(paths: &Paths, asked_at: u64) -> Result<String> {
    let registrations = push::list(paths)?;
    let attempts: Vec<_> =
        registrations.iter().filter_map(|one| one.last.as_ref()).filter(|last| last.at >= asked_at).collect();
    Ok(match attempts.first() {
        _ if attempts.iter().any(|attempt| attempt.result == Sent::Accepted) => ": reins is ready".into(),
        Some(failed) => {
            format!(
                ", but it cannot ring: its push was {} ({}); see reins doctor",
                failed.result.word(),
                failed.detail
            )
        }
        None if registrations.iter().any(|one| one.active) => {
            ", but it was not rung; lock it, and run reins setup again".into()
        }
        None if status(paths)?.wakeable > 0 => {
            "; its gateway rings it, as reins push test there shows".into()
        }
        None => ", but it cannot ring; turn on alerts in the app, or see reins push add ntfy --help".into(),
    })
}
