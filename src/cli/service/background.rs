//! The daemon as a plain process. Finding and stopping it needs neither the token nor an answer from it.

use super::{TIMEOUT, wait_until};
use crate::cli::serve;
use crate::sys::paths::Paths;
use crate::sys::process::{self, Process};
use crate::sys::wire::Wire;
use crate::sys::{self, Context, Error, Result, login};
use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// This home's daemons: the one behind the socket, and any whose socket has gone.
pub fn daemons(paths: &Paths) -> Vec<Process> {
    let listening = Wire::connect(&paths.socket()).ok().and_then(|wire| sys::peer_pid(&wire));
    let serves_here = |process: &Process| {
        process.name == "reins"
            && process.arguments().is_some_and(|words| words.get(1).is_some_and(|word| word == "serve"))
            && process.variable("HOME").is_some_and(|home| process.sees(Path::new(&home), &paths.home))
    };
    let unreachable = process::all().filter(|process| Some(process.pid) != listening && serves_here(process));
    listening.and_then(Process::find).into_iter().chain(unreachable).collect()
}

/// One in a container that shares this home has a socket, but no process that we can see.
pub fn is_running(paths: &Paths) -> bool {
    Wire::connect(&paths.socket()).is_ok() || !daemons(paths).is_empty()
}

/// Starts the daemon with the stored settings alone. Returns its log.
pub fn start(paths: &Paths, program: &str) -> Result<PathBuf> {
    paths.create_state()?;
    let path = paths.state.join("serve.log");
    let log = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&path);
    let mut command = Command::new(program);
    command.arg("serve").current_dir("/").stdin(Stdio::null()).stdout(Stdio::null());
    command.stderr(log.context("cannot open the daemon's log")?);
    for variable in serve::flags().get_arguments().filter_map(clap::Arg::get_env) {
        command.env_remove(variable);
    }
    login::detach(&mut command).spawn().context("cannot start the daemon")?;
    Ok(path)
}

/// Ends every daemon of this home, by force if it does not stop when asked.
pub fn stop(paths: &Paths) -> Result<()> {
    daemons(paths).iter().try_for_each(|daemon| {
        // A stopped process takes SIGTERM only once it continues.
        for signals in [&[Signal::SIGTERM, Signal::SIGCONT][..], &[Signal::SIGKILL]] {
            for &signal in signals {
                match kill(Pid::from_raw(daemon.pid as i32), signal) {
                    Err(Errno::ESRCH) => {}
                    sent => sent.context("cannot stop the running daemon")?,
                }
            }
            if wait_until(TIMEOUT / 2, || daemon.has_ended()) {
                return Ok(());
            }
        }
        let cause = format!("the running daemon, process {}, did not stop", daemon.pid);
        Err(Error::new(cause, "look for a disk or a network mount that hangs"))
    })
}
