//! `reins forced-command`: all that a paired key can run. What the client asked sshd to run is ignored.

use super::out;
use crate::client::endpoint::Endpoint;
use crate::client::tui;
use crate::pairing::channel;
use crate::protocol::DeviceId;
use crate::protocol::api::{Code, Refusal};
use crate::sys::Result;
use crate::sys::paths::Paths;
use crate::sys::wire::Wire;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;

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
}

pub fn run(args: ForcedCommandArgs) -> Result<ExitCode> {
    let paths = Paths::around(args.state);
    let shows_inbox = args.device.is_some() && io::stdin().is_terminal();
    let device = DeviceId(args.device.or(args.claim).expect("clap requires one"));
    if shows_inbox {
        tui::run(vec![Endpoint::local(&paths, Some(device))], true, out::colourful())?;
        return Ok(ExitCode::SUCCESS);
    }
    let greeted = channel::greet(&paths, device);
    match greeted.unwrap_or_else(|error| Err(Refusal::new(Code::Fault, error.to_string()))) {
        Ok((greeting, daemon)) => {
            out::json(&greeting);
            wait_for_hangup(&daemon);
            Ok(ExitCode::SUCCESS)
        }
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
