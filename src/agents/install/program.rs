//! Where an agent's program is, even for a service that has only the system's `PATH`.

use crate::agents::Agent;
use crate::sys::paths::{self, Paths};
use crate::sys::{Error, Result, login};
use std::path::PathBuf;

/// Where package managers put programs, under the home unless absolute.
const PACKAGE_FOLDERS: [&str; 5] =
    [".npm-global/bin", ".bun/bin", ".volta/bin", "/opt/homebrew/bin", "/usr/local/bin"];

/// Every copy of an agent's program, on `PATH` and then where installers put it.
pub fn all(agent: &Agent, paths: &Paths) -> impl Iterator<Item = PathBuf> {
    let folders = [".local/bin"].iter().chain(agent.program_folders).chain(&PACKAGE_FOLDERS);
    let elsewhere = folders.map(move |folder| paths.home.join(folder).join(agent.command));
    paths::on_path(agent.command).chain(elsewhere.filter(|path| paths::is_executable(path)))
}

/// The program that starts `agent`. A version manager may show it only to the login shell.
pub fn find(agent: &Agent, paths: &Paths) -> Result<PathBuf> {
    let command = agent.command;
    let found = all(agent, paths).next().or_else(|| login::find(command));
    found.ok_or_else(|| {
        Error::new(format!("{command} is not on your PATH"), format!("install {} first", agent.label))
    })
}
