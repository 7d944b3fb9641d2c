//! The user's login shell, and the environment that it sets up.
//!
//! A service starts with a bare `PATH`, and must not pass on what only the service manager meant for it.

use super::{paths, process};
use nix::libc;
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::unistd::{self, User};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, fs};

/// How long the user's profile may take.
const TIMEOUT: Duration = Duration::from_secs(8);

/// How variables start that describe the daemon's own place, and would mislead a child.
const OURS: [&str; 9] = [
    "REINS_",
    "LISTEN_",
    "NOTIFY_SOCKET",
    "INVOCATION_ID",
    "JOURNAL_STREAM",
    "TMUX_PANE",
    "ZELLIJ_PANE_ID",
    "ZELLIJ_SESSION_NAME",
    "HERDR_",
];

fn is_ours(name: &OsStr) -> bool {
    OURS.iter().any(|ours| name.as_encoded_bytes().starts_with(ours.as_bytes()))
}

/// Variables by name.
pub type Environment = BTreeMap<String, String>;

/// The login shell, to be started in a session of its own.
pub fn shell() -> Command {
    let listed = || Some(User::from_uid(unistd::geteuid()).ok()??.shell);
    let mut candidates = env::var_os("SHELL").map(PathBuf::from).into_iter().chain(listed());
    let shell = candidates.find(|shell| paths::is_executable(shell)).unwrap_or_else(|| "/bin/sh".into());
    // A dash before its name is the one sign of a login that every shell knows.
    let mut name = OsString::from("-");
    name.push(shell.file_name().unwrap_or_default());
    let mut command = Command::new(&shell);
    command.arg0(name).env("SHELL", shell).env_remove("TMUX").env_remove("ZELLIJ");
    for (name, _) in env::vars_os().filter(|(name, _)| is_ours(name)) {
        command.env_remove(name);
    }
    if ["LC_ALL", "LC_CTYPE", "LANG"].iter().all(|name| env::var_os(name).is_none()) {
        command.env("LANG", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" });
    }
    detach(&mut command);
    command
}

/// Has `command` start a session of its own, with none of our descriptors and no signal ignored.
#[allow(unsafe_code)]
pub fn detach(command: &mut Command) -> &mut Command {
    let listed = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let highest = listed.filter_map(|entry| entry.file_name().to_str()?.parse::<i32>().ok()).max();
    // Other threads may open a few more before the fork.
    let open = libc::STDERR_FILENO + 1..highest.unwrap_or(0) + 64;
    // SAFETY: `fcntl`, `signal` and `setsid` may be called after a fork, and nothing here allocates.
    unsafe {
        command.pre_exec(move || {
            for fd in open.clone() {
                libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            for any in Signal::iterator() {
                let _ = signal(any, SigHandler::SigDfl);
            }
            Ok(unistd::setsid().map(drop)?)
        })
    }
}

/// What a terminal's shell would have now. If the profile does not run to its end, what we have.
pub fn environment() -> Environment {
    const MARK: &str = "reins-environment-follows";
    let ask = |flags: &[&str]| {
        let script = format!("echo {MARK}; exec /usr/bin/env -0");
        let printed = process::output(shell().args(flags).arg(script), TIMEOUT).ok()?;
        let pairs = printed.split_once(&format!("{MARK}\n"))?.1.split('\0');
        Some(pairs.filter_map(|pair| pair.split_once('=')).map(|(a, b)| (a.into(), b.into())).collect())
    };
    // Version managers set themselves up in the interactive files, but some of those need a terminal.
    let mut environment = ask(&["-i", "-c"]).or_else(|| ask(&["-c"])).unwrap_or_else(inherited);
    // Some profiles start PATH afresh, and an agent that is found on ours may need the rest of it.
    let ours = env::var("PATH").unwrap_or_default();
    let path = environment.entry("PATH".into()).or_insert_with(|| ours.clone());
    let missing: Vec<_> = ours.split(':').filter(|one| path.split(':').all(|other| other != *one)).collect();
    path.extend(missing.into_iter().flat_map(|folder| [":", folder]));
    environment
}

/// Our own environment, less what is only for us or is not text.
fn inherited() -> Environment {
    let shared = env::vars_os().filter(|(name, _)| !is_ours(name));
    shared.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())).collect()
}

/// A program on our `PATH`, or else on the one that the login shell had when it was first asked.
pub fn find(name: &str) -> Option<PathBuf> {
    static LOGIN: OnceLock<Environment> = OnceLock::new();
    let after_login = || paths::in_folders(LOGIN.get_or_init(environment).get("PATH")?.into(), name).next();
    paths::on_path(name).next().or_else(after_login)
}
