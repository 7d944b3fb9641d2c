//! Calling a tmux server whose socket a hook has named.
//!
//! A tmux client reads and writes files for its server, so none is started for a sandboxed one.

use super::process::Process;
use super::wire::Wire;
use super::{Error, Result, login, os};
use std::path::Path;
use std::process::Command;

/// What to tell someone who lacks it.
pub const MISSING: Error = Error::fixed(
    "tmux is not installed",
    "get it with sudo apt install tmux, sudo dnf install tmux or brew install tmux",
);

/// A client of the server at `socket`, yet to be given its command.
pub fn client(socket: &Path) -> Result<Command> {
    let server = Wire::connect(socket).ok().and_then(|wire| os::peer_pid(&wire)).and_then(Process::find);
    if server.ok_or("its tmux server is no longer running")?.is_confined() {
        return Err(Error::fixed("its tmux server runs in a sandbox", "start tmux outside it"));
    }
    let mut command = Command::new(login::find("tmux").ok_or(MISSING)?);
    command.arg("-u").arg("-S").arg(socket);
    Ok(command)
}
