//! Where an agent's program is, even for a service that has only the system's `PATH`.

use super::Agent;
use crate::sys::paths::{self, Paths};
use crate::sys::{Error, Result, login};
use std::path::PathBuf;

/// Where installers put programs, under the home unless absolute.
const PLACES: [&str; 8] = [
    ".local/bin",
    ".claude/local",
    ".opencode/bin",
    ".npm-global/bin",
    ".bun/bin",
    ".volta/bin",
    "/opt/homebrew/bin",
    "/usr/local/bin",
];

/// Every program called `command`, on `PATH` and then where installers put it.
pub fn all(command: &str, paths: &Paths) -> impl Iterator<Item = PathBuf> {
    let elsewhere = PLACES.iter().map(move |place| paths.home.join(place).join(command));
    paths::on_path(command).chain(elsewhere.filter(|path| paths::is_executable(path)))
}

/// The program that starts `agent`. A version manager may show it only to the login shell.
pub fn find(agent: &dyn Agent, paths: &Paths) -> Result<PathBuf> {
    let command = agent.wiring(paths).command;
    let found = all(command, paths).next().or_else(|| login::find(command));
    found.ok_or_else(|| {
        Error::new(format!("{command} is not on your PATH"), format!("install {} first", agent.label()))
    })
}
