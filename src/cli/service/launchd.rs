//! The daemon as a launchd agent.

use super::{TIMEOUT, run};
use crate::sys::paths::Paths;
use crate::sys::{Error, Result, clock, file};
use nix::unistd::{User, getuid};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

pub const NEEDS_CONSENT: Error = Error::fixed(
    "macOS keeps a launchd agent out of Documents, Desktop and Downloads until you consent, and until then \
     the phone cannot start a session or show a diff there",
    "allow reins in System Settings > Privacy & Security > Files and Folders, or keep projects elsewhere",
);

const PAUSE: Duration = Duration::from_millis(250);

fn launchctl(arguments: &[&str]) -> Result<String> {
    run(Command::new("launchctl").args(arguments))
}

fn domain() -> String {
    format!("gui/{}", getuid())
}

fn agent() -> String {
    domain() + "/reins"
}

/// launchd serves the account's own home, and is not ours to change under `HOME=elsewhere`.
pub fn is_available(paths: &Paths) -> bool {
    let user = User::from_uid(getuid()).ok().flatten();
    user.is_some_and(|user| file::resolve(&user.dir) == file::resolve(&paths.home))
        && launchctl(&["print", &domain()]).is_ok()
}

/// What launchd says of the agent, if it is loaded.
pub fn describe() -> Option<String> {
    launchctl(&["print", &agent()]).ok()
}

/// Apple does not promise the format, so only a state that is plainly another counts as not running.
pub fn is_running() -> bool {
    describe().is_some_and(|described| {
        let state = described.lines().find_map(|line| line.trim().strip_prefix("state = "));
        state.is_none_or(|state| state == "running")
    })
}

/// `bootout` may return, even with an error, while the agent is still being taken down.
pub fn unload() -> Result<()> {
    if describe().is_none() {
        return Ok(());
    }
    let said = launchctl(&["bootout", &agent()]);
    if clock::wait_until(TIMEOUT, PAUSE, || describe().is_none()) {
        return Ok(());
    }
    let cause = said.err().map_or("launchd still has the agent".into(), |error| error.cause);
    Err(Error::new(cause, format!("see launchctl print {}", agent())))
}

/// launchd refuses `bootstrap` for up to 5 seconds after `bootout`.
pub fn load(plist: &Path) -> Result<()> {
    let mut refusal = None;
    clock::wait_until(TIMEOUT, PAUSE, || {
        refusal = launchctl(&["bootstrap", &domain(), &plist.to_string_lossy()]).err();
        refusal.is_none()
    });
    let next_step = "check that reins is allowed in System Settings > General > Login Items";
    refusal.map_or(Ok(()), |error| Err(Error::new(error.cause, next_step)))
}
