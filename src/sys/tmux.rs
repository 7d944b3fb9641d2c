//! Calling a tmux server whose socket a hook has named.
//!
//! A tmux client reads and writes files for its server, so none is started for a sandboxed one.

use super::process::Process;
use super::wire::Wire;
use super::{Context, Error, Result, login, os};
use nix::unistd::geteuid;
use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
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

/// A name for `folder` under which a socket's path fits its address. tmux, and whatever reads `$TMUX`,
/// uses the path as it is, so a long one gets a link in /tmp.
pub fn socket_folder(folder: &Path) -> Result<PathBuf> {
    // macOS allows 103 bytes, of which the socket's own name needs a few.
    const LONGEST: usize = 90;
    if folder.as_os_str().len() <= LONGEST {
        return Ok(folder.into());
    }
    let hash = super::sha256([folder.as_os_str().as_encoded_bytes()]);
    let hash = u64::from_be_bytes(std::array::from_fn(|index| hash[index]));
    let link = PathBuf::from(format!("/tmp/reins-{}-{hash:016x}", geteuid()));
    match symlink(folder, &link) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
        made => made.context(format_args!("cannot create {}", link.display()))?,
    }
    // Only its owner can replace a link in /tmp.
    let is_ours = link.symlink_metadata().is_ok_and(|link| link.uid() == geteuid().as_raw());
    if !is_ours || link.read_link().ok().as_deref() != Some(folder) {
        return Err(Error::new(format!("{} is not reins's own link", link.display()), "have it removed"));
    }
    Ok(link)
}
