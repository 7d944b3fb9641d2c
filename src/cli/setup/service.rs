//! Keeps the daemon running: under systemd, under launchd, or else just in the background.

use super::units::{self, Unit};
use crate::cli::status;
use crate::sys::paths::{self, Paths};
use crate::sys::{self, Context, Error, Result, file, login, process, shell};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, User, getuid};
use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

#[derive(Clone, Copy, PartialEq)]
enum Manager {
    Systemd,
    Launchd,
    None,
}

/// This user's service.
pub struct Service<'a> {
    paths: &'a Paths,
    program: String,
    manager: Manager,
    units: Vec<Unit>,
}

fn run(program: &str, arguments: &[&str]) -> Result<String> {
    process::output(Command::new(program).args(arguments), Duration::from_secs(30))
}

fn systemctl(arguments: &[&str]) -> Result<String> {
    run("systemctl", &[&["--user"], arguments].concat())
}

fn domain() -> String {
    format!("gui/{}", getuid())
}

fn launchd_agent() -> String {
    domain() + "/reins"
}

/// Waits a few seconds for `condition`.
fn soon(condition: impl Fn() -> bool) -> bool {
    (0..400).any(|tries| {
        std::thread::sleep(Duration::from_millis(tries.min(20)));
        condition()
    })
}

impl<'a> Service<'a> {
    pub fn detect(paths: &'a Paths) -> Result<Self> {
        // A manager that serves another home, as under `HOME=elsewhere`, is not ours to change.
        let is_our_home = |home: &Path| file::resolve(home) == file::resolve(&paths.home);
        let serves_us = |environment: String| {
            let home = environment.lines().find_map(|line| line.strip_prefix("HOME="));
            home.is_none_or(|home| is_our_home(Path::new(home)))
        };
        let is_login_home =
            User::from_uid(getuid()).ok().flatten().is_some_and(|user| is_our_home(&user.dir));
        let program = paths::program()?.to_string_lossy().into_owned();
        let (manager, units) = if systemctl(&["show-environment"]).is_ok_and(serves_us) {
            (Manager::Systemd, units::for_systemd(paths, &program))
        } else if is_login_home && run("launchctl", &["print", &domain()]).is_ok() {
            (Manager::Launchd, vec![units::for_launchd(paths, &program)])
        } else {
            (Manager::None, Vec::new())
        };
        Ok(Self { paths, program, manager, units })
    }

    /// How the daemon is run, for a person.
    pub fn manner(&self) -> &'static str {
        match self.manager {
            Manager::Systemd => "as the systemd user service reins",
            Manager::Launchd => "as the launchd agent reins",
            Manager::None => "in the background",
        }
    }

    /// What the user must do to keep it up.
    pub fn advice(&self) -> Option<String> {
        match self.manager {
            Manager::Systemd => {
                let shown = run("loginctl", &["show-user", &sys::username().ok()?, "--property=Linger"]);
                let lingers = shown.is_ok_and(|shown| shown.contains("yes"));
                (!lingers)
                    .then(|| "It stops when you log out. To keep it up, run: loginctl enable-linger".into())
            }
            Manager::Launchd => None,
            Manager::None => Some(format!(
                "There is no service manager to keep it up. Add this line with crontab -e: @reboot {} serve",
                shell::quote(&self.program).replace('%', "\\%")
            )),
        }
    }

    /// Whether the manager would start it at login.
    fn is_enabled(&self) -> bool {
        match self.manager {
            Manager::Systemd => systemctl(&["is-enabled", "reins.service"]).is_ok(),
            Manager::Launchd => run("launchctl", &["print", &launchd_agent()]).is_ok(),
            Manager::None => false,
        }
    }

    /// Has this build of the daemon running, anew if `restart`. Returns whether that changes anything.
    pub fn start(&self, restart: bool, dry_run: bool) -> Result<bool> {
        let is_current = status(self.paths).is_ok_and(|status| status.build == crate::BUILD);
        let changed = units::write(&self.units, dry_run)?
            || restart
            || !is_current
            || (self.manager != Manager::None && !self.is_enabled());
        if dry_run || !changed {
            return Ok(changed);
        }
        let where_to_look = match self.manager {
            Manager::Systemd => {
                systemctl(&["daemon-reload"])?;
                systemctl(&["enable", "reins.service"])?;
                if systemctl(&["is-active", "reins.service"]).is_err() {
                    self.end_daemon()?;
                }
                systemctl(&["restart", "reins.service"])?;
                "journalctl --user -u reins".into()
            }
            Manager::Launchd => {
                let _ = run("launchctl", &["bootout", &launchd_agent()]);
                self.end_daemon()?;
                run("launchctl", &["bootstrap", &domain(), &self.units[0].path.to_string_lossy()])?;
                "what reins serve prints".into()
            }
            Manager::None => {
                self.end_daemon()?;
                let log = self.paths.state.join("serve.log");
                self.spawn(&log)?;
                log.display().to_string()
            }
        };
        if !soon(|| status(self.paths).is_ok()) {
            return Err(Error::new("the daemon did not start", format!("see {where_to_look}")));
        }
        Ok(true)
    }

    fn spawn(&self, log: &Path) -> Result<()> {
        self.paths.create_state()?;
        let log = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(log);
        let mut serve = Command::new(&self.program);
        serve.arg("serve").current_dir("/").stdin(Stdio::null()).stdout(Stdio::null());
        serve.stderr(log.context("cannot open the daemon's log")?);
        login::detach(&mut serve).spawn().map(drop).context("cannot start the daemon")
    }

    /// Stops the daemon for good. Returns whether that changes anything.
    pub fn remove(&self, dry_run: bool) -> Result<bool> {
        let is_enabled = self.is_enabled();
        let changed = is_enabled || status(self.paths).is_ok() || units::remove(&self.units, true)?;
        if dry_run || !changed {
            return Ok(changed);
        }
        if is_enabled && self.manager == Manager::Systemd {
            systemctl(&["disable", "--now", "reins.socket", "reins.service"])?;
        } else if is_enabled {
            run("launchctl", &["bootout", &launchd_agent()])?;
        }
        self.end_daemon()?;
        if units::remove(&self.units, false)? && self.manager == Manager::Systemd {
            systemctl(&["daemon-reload"])?;
        }
        Ok(true)
    }

    /// Ends a daemon that no manager runs.
    fn end_daemon(&self) -> Result<()> {
        let running = status(self.paths).ok().and_then(|status| process::Process::find(status.pid));
        let Some(daemon) = running else { return Ok(()) };
        kill(Pid::from_raw(daemon.pid as i32), Signal::SIGTERM).context("cannot stop the running daemon")?;
        if !soon(|| daemon.again().is_none()) {
            return Err(format!("the running daemon, process {}, did not stop", daemon.pid).into());
        }
        Ok(())
    }
}
