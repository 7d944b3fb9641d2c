//! The daemon as a systemd user service.

use super::{run, units};
use crate::sys::paths::Paths;
use crate::sys::process::Process;
use crate::sys::{self, Context, Error, Result, file};
use nix::unistd::getuid;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const SERVICE: &str = "reins.service";
pub const SOCKET: &str = "reins.socket";

/// The user manager that serves our home.
pub struct Systemd {
    /// The `XDG_RUNTIME_DIR` that leads to it, if ours does not.
    runtime: Option<String>,
    /// Where it looks for the user's units.
    pub folder: PathBuf,
}

/// Where units go if no manager says.
pub fn usual_folder(paths: &Paths) -> PathBuf {
    paths.configured("XDG_CONFIG_HOME", ".config").join("systemd/user")
}

/// Whether the user's services outlast their last logout.
pub fn lingers() -> bool {
    let shown = sys::username()
        .and_then(|user| run(Command::new("loginctl").args(["show-user", &user, "--property=Linger"])));
    shown.is_ok_and(|shown| shown.contains("yes"))
}

/// These name the process that systemd started, and so mean nothing where they are inherited.
fn is_started_by_systemd(daemon: &Process) -> bool {
    ["SYSTEMD_EXEC_PID", "LISTEN_PID"]
        .iter()
        .any(|name| daemon.variable(name) == Some(daemon.pid.to_string()))
}

/// `HOME` in what `show-environment` prints, which quotes a value as a shell's `$'...'` if need be.
fn home_in(environment: &str) -> Option<PathBuf> {
    let value = environment.lines().find_map(|line| line.strip_prefix("HOME="))?;
    let quoted = value.strip_prefix("$'").and_then(|rest| rest.strip_suffix('\''));
    Some(quoted.map_or(value.into(), |text| text.replace(r"\'", "'").replace(r"\\", r"\").into()))
}

impl Systemd {
    /// Fails if systemd runs one of `daemons`, or would at the next login, but does not answer.
    pub fn find(paths: &Paths, daemons: &[Process]) -> Result<Option<Self>> {
        // cron sets no XDG_RUNTIME_DIR, and su leaves none or another user's.
        let theirs = daemons.iter().filter_map(|daemon| daemon.variable("XDG_RUNTIME_DIR"));
        let others = theirs.chain([format!("/run/user/{}", getuid())]).map(Some);
        let found = [None].into_iter().chain(others).find_map(|runtime| Self::at(runtime, paths));
        if found.is_some() {
            return Ok(found);
        }
        if daemons.iter().any(is_started_by_systemd) {
            return Err(Error::fixed(
                "systemd runs the daemon, and systemctl --user does not reach it from here",
                "run this from a login session, or restart or stop its unit yourself",
            ));
        }
        let is_enabled = units::links(&usual_folder(paths)).iter().any(|link| link.is_symlink());
        if daemons.is_empty() && is_enabled && Path::new("/run/systemd/system").exists() {
            return Err(Error::fixed(
                "reins is a systemd user service here, and your user manager is not running",
                "run this from a login session, or run loginctl enable-linger first",
            ));
        }
        Ok(None)
    }

    fn at(runtime: Option<String>, paths: &Paths) -> Option<Self> {
        let mut systemd = Self { runtime, folder: usual_folder(paths) };
        // A manager that serves another home, as under `HOME=elsewhere`, is not ours to change.
        let home = home_in(&systemd.call(&["show-environment"]).ok()?);
        if home.is_some_and(|home| file::resolve(&home) != file::resolve(&paths.home)) {
            return None;
        }
        // Its XDG_CONFIG_HOME need not be ours. The first folder that it searches lies beside the user's.
        let searched = systemd.call(&["show", "--property=UnitPath", "--value"]).unwrap_or_default();
        if let Some((config, _)) = searched.trim_start_matches('"').split_once("/systemd/user.control")
            && !config.contains('\\')
        {
            systemd.folder = Path::new(config).join("systemd/user");
        }
        Some(systemd)
    }

    fn call(&self, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new("systemctl");
        if let Some(runtime) = &self.runtime {
            command.env("XDG_RUNTIME_DIR", runtime).env_remove("DBUS_SESSION_BUS_ADDRESS");
        }
        run(command.arg("--user").args(arguments))
    }

    /// Whether a unit is `enabled` or `active`.
    pub fn is(&self, state: &str, unit: &str) -> bool {
        self.call(&[&format!("is-{state}"), unit]).is_ok()
    }

    /// Whether either unit runs, or would at login.
    pub fn has_service(&self) -> bool {
        [SERVICE, SOCKET].iter().any(|unit| self.is("active", unit)) || self.is("enabled", SERVICE)
    }

    /// Enables both units and starts the service anew. `stop_others` ends a daemon that is not systemd's.
    pub fn restart(&self, stop_others: impl FnOnce() -> Result<()>) -> Result<()> {
        self.call(&["daemon-reload"])?;
        self.call(&["enable", SERVICE])?;
        // The socket cannot start while any daemon has its port.
        if !self.is("active", SERVICE) || !self.is("active", SOCKET) {
            self.call(&["stop", SERVICE])?;
            stop_others()?;
        }
        // A unit that has failed often is refused another start.
        self.reset();
        self.call(&["restart", SERVICE]).map(drop).next_step("see journalctl --user -u reins")
    }

    /// Stops and disables both units. One may be missing, so the caller looks at what is left.
    pub fn disable(&self) {
        for unit in [SOCKET, SERVICE] {
            let _ = (self.call(&["stop", unit]), self.call(&["disable", unit]));
        }
    }

    /// Drops what the manager remembers of units whose files have gone.
    pub fn forget(&self) -> Result<()> {
        self.reset();
        self.call(&["daemon-reload"]).map(drop)
    }

    fn reset(&self) {
        let _ = self.call(&["reset-failed", SERVICE, SOCKET]);
    }
}
