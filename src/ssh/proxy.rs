//! A jump host or a ProxyCommand, as a socket that leads to sshd.

use crate::sys::{Context, Result, login, printable};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};

/// Dropping it ends the command, and whatever that started.
pub struct Proxy {
    child: Child,
    stderr: UnixStream,
}

impl Proxy {
    /// The command gets no terminal and may ask nothing: a link is dialled again with nobody watching.
    pub fn start(mut command: Command) -> Result<(Self, UnixStream)> {
        let mut start = || -> std::io::Result<_> {
            // libssh2 needs a socket, and fails on a pipe.
            let ((near, far), (stderr, far_stderr)) = (UnixStream::pair()?, UnixStream::pair()?);
            // A command that says more than the socket holds must not stall the link.
            stderr.set_nonblocking(true).and(far_stderr.set_nonblocking(true))?;
            command.stdin(OwnedFd::from(far.try_clone()?)).stdout(OwnedFd::from(far));
            command.stderr(OwnedFd::from(far_stderr)).env("SSH_ASKPASS_REQUIRE", "never");
            Ok((Self { child: login::detach(&mut command).spawn()?, stderr }, near))
        };
        start().context("cannot start the proxy")
    }

    /// The last line that it has written to stderr.
    pub fn complaint(&self) -> Option<String> {
        let mut said = Vec::new();
        let _ = (&self.stderr).take(1 << 16).read_to_end(&mut said);
        let said = String::from_utf8_lossy(&said);
        Some(format!("{:.300}", printable(said.trim().lines().last()?.trim_end_matches('.'))))
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = killpg(Pid::from_raw(self.child.id() as i32), Signal::SIGKILL);
        let _ = self.child.wait();
    }
}
