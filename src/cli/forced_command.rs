//! `reins forced-command`: all that a paired key can run. What the client asked sshd to run is ignored.

use super::out;
use crate::client::endpoint::Endpoint;
use crate::client::tui;
use crate::pairing::channel;
use crate::protocol::DeviceId;
use crate::protocol::api::{self, Code, Refusal};
use crate::protocol::hook::{Greeting, Opening};
use crate::sys::paths::Paths;
use crate::sys::wire::Wire;
use crate::sys::{Context, Result};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

/// What sshd runs for a paired key
#[derive(clap::Args)]
#[command(hide = true, group = clap::ArgGroup::new("role").required(true))]
pub struct ForcedCommandArgs {
    /// The state folder of the daemon
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
    /// The paired device whose key this is
    #[arg(long, value_name = "ID", group = "role")]
    device: Option<String>,
    /// The pairing that this key may claim
    #[arg(long, value_name = "ID", group = "role")]
    claim: Option<String>,
    /// The gateway or joined machine whose key this is
    #[arg(long, value_name = "ID", group = "role")]
    link: Option<String>,
    /// The pairing that this key may claim as one
    #[arg(long, value_name = "ID", group = "role")]
    claim_link: Option<String>,
}

pub fn run(args: ForcedCommandArgs) -> Result<ExitCode> {
    let paths = Paths::around(args.state);
    if let Some(id) = args.link.as_ref().or(args.claim_link.as_ref()) {
        let opening = Opening::Link { device: id.as_str().into(), is_claim: args.link.is_none() };
        return serve(channel::open_proven(&paths, &opening), |mut channel| carry_link(channel.wire()));
    }
    let shows_inbox = args.device.is_some() && io::stdin().is_terminal();
    let device = DeviceId(args.device.or(args.claim).expect("clap requires one"));
    if shows_inbox {
        tui::run(vec![Endpoint::local(&paths, Some(device))], true, out::colourful())?;
        return Ok(ExitCode::SUCCESS);
    }
    serve(channel::greet(&paths, device), |(greeting, daemon)| {
        out::json(&greeting);
        wait_for_hangup(&daemon);
        Ok(())
    })
}

/// Copies between sshd and the daemon, until either hangs up.
fn carry_link(daemon: &mut Wire) -> Result<()> {
    let unbuffered =
        |fd: BorrowedFd| fd.try_clone_to_owned().map(File::from).context("cannot carry the link");
    let (mut stdin, mut stdout) = (unbuffered(io::stdin().as_fd())?, unbuffered(io::stdout().as_fd())?);
    out::json(&Greeting { reins: api::VERSION, port: 0 });
    daemon.set_timeout(Duration::MAX);
    let mut inward = daemon.clone();
    thread::spawn(move || {
        let _ = io::copy(&mut stdin, &mut inward);
        inward.close();
    });
    let _ = io::copy(daemon, &mut stdout);
    Ok(())
}

/// Runs `admitted`, or prints why the daemon did not let this key in.
fn serve<T>(opened: Result<Result<T, Refusal>>, admitted: impl FnOnce(T) -> Result<()>) -> Result<ExitCode> {
    match opened.unwrap_or_else(|error| Err(Refusal::new(Code::Fault, error.to_string()))) {
        Ok(opened) => admitted(opened).map(|()| ExitCode::SUCCESS),
        Err(refusal) => {
            out::json(&refusal);
            Ok(ExitCode::FAILURE)
        }
    }
}

/// Waits until the daemon hangs up, or sshd closes our stdout. The end of stdin says nothing:
/// `ssh -L … </dev/null` still wants its forward.
fn wait_for_hangup(daemon: &Wire) {
    let stdout = io::stdout();
    let mut fds =
        [PollFd::new(daemon.as_fd(), PollFlags::POLLIN), PollFd::new(stdout.as_fd(), PollFlags::POLLHUP)];
    while poll(&mut fds, PollTimeout::NONE) == Err(Errno::EINTR) {}
}
