//! Keeps the daemon running: under systemd, under launchd, or else just in the background.
//!
//! A daemon that a manager runs is only ever stopped through that manager, and gets no rival.

mod background;
mod launchd;
mod systemd;
mod units;

use super::status;
use crate::sys::paths::{self, Paths};
use crate::sys::{Error, Result, clock, process, shell};
use std::process::Command;
use std::time::Duration;
use systemd::Systemd;
use units::Unit;

/// How long the daemon may take to start, or to stop.
const TIMEOUT: Duration = Duration::from_secs(10);

enum Manager {
    Systemd(Systemd),
    Launchd,
    /// systemd has the service, and cannot be reached from here.
    Unreachable(Error),
    None,
}

/// This user's service.
pub struct Service<'a> {
    paths: &'a Paths,
    program: String,
    manager: Manager,
}

fn run(command: &mut Command) -> Result<String> {
    process::output(command, Duration::from_secs(120))
}

fn wait_until(timeout: Duration, is_done: impl FnMut() -> bool) -> bool {
    clock::wait_until(timeout, Duration::from_millis(10), is_done)
}

impl<'a> Service<'a> {
    pub fn detect(paths: &'a Paths) -> Result<Self> {
        let program = paths::program()?.to_string_lossy().into_owned();
        let manager = match Systemd::find(paths, &background::daemons(paths)) {
            Ok(Some(systemd)) => Manager::Systemd(systemd),
            Err(error) => Manager::Unreachable(error),
            Ok(None) if launchd::is_available(paths) => Manager::Launchd,
            Ok(None) => Manager::None,
        };
        Ok(Self { paths, program, manager })
    }

    fn units(&self) -> Vec<Unit> {
        match &self.manager {
            Manager::Systemd(systemd) => units::for_systemd(&systemd.folder, &self.program),
            Manager::Launchd => vec![units::for_launchd(self.paths, &self.program)],
            Manager::Unreachable(_) | Manager::None => Vec::new(),
        }
    }

    /// How the daemon is run, for a person.
    pub fn description(&self) -> &'static str {
        match self.manager {
            Manager::Systemd(_) => "as the systemd user service reins",
            Manager::Launchd => "as the launchd agent reins",
            Manager::Unreachable(_) => "under systemd",
            Manager::None => "in the background",
        }
    }

    /// What the user must do to keep it up.
    pub fn advice(&self) -> Option<String> {
        match self.manager {
            Manager::Systemd(_) => (!systemd::lingers())
                .then(|| "It stops when you log out. To keep it up, run: loginctl enable-linger".into()),
            Manager::Launchd | Manager::Unreachable(_) => None,
            Manager::None => Some(format!(
                "There is no service manager to keep it up. Add this line with crontab -e: @reboot {} serve",
                shell::quote(&self.program).replace('%', "\\%")
            )),
        }
    }

    /// What the manager keeps from the daemon that a terminal would allow.
    pub fn restriction(&self) -> Option<Error> {
        (matches!(self.manager, Manager::Launchd) && self.is_enabled()).then_some(launchd::NEEDS_CONSENT)
    }

    /// Whether the manager would start it at login.
    pub fn is_enabled(&self) -> bool {
        match &self.manager {
            Manager::Systemd(systemd) => systemd.is("enabled", systemd::SERVICE),
            Manager::Launchd => launchd::describe().is_some(),
            Manager::Unreachable(_) | Manager::None => false,
        }
    }

    /// Whether the manager is running it now.
    pub fn is_active(&self) -> bool {
        match &self.manager {
            Manager::Systemd(systemd) => systemd.is("active", systemd::SERVICE),
            Manager::Launchd => launchd::is_running(),
            Manager::Unreachable(_) | Manager::None => false,
        }
    }

    /// Whether the daemon is in the manager's hands, if there is one to ask.
    fn is_managed(&self) -> bool {
        matches!(self.manager, Manager::Unreachable(_) | Manager::None)
            || (self.is_enabled() && self.is_active())
    }

    /// Has this build of the daemon running, anew if `restart`. Returns whether that changes anything.
    pub fn start(&self, restart: bool, dry_run: bool) -> Result<bool> {
        let is_current = status(self.paths).is_ok_and(|status| status.build == crate::BUILD);
        let changed = units::write(&self.units(), dry_run)? || restart || !is_current || !self.is_managed();
        let log = match &self.manager {
            _ if !changed => return Ok(false),
            Manager::Unreachable(error) => return Err(error.clone()),
            _ if dry_run => return Ok(true),
            Manager::Systemd(systemd) => {
                systemd.restart(|| background::stop(self.paths))?;
                "journalctl --user -u reins".into()
            }
            Manager::Launchd => {
                launchd::unload()?;
                background::stop(self.paths)?;
                launchd::load(&units::plist(self.paths))?;
                "what reins serve prints".into()
            }
            Manager::None => {
                background::stop(self.paths)?;
                background::start(self.paths, &self.program)?.display().to_string()
            }
        };
        let mut build = None;
        wait_until(TIMEOUT, || {
            build = status(self.paths).ok().map(|status| status.build);
            build.is_some() && self.is_managed()
        })
        .then_some(())
        .ok_or_else(|| Error::new("the daemon did not start", format!("see {log}")))?;
        match build.filter(|build| build != crate::BUILD) {
            Some(other) => Err(Error::new(
                format!("the service runs reins {other}, and this is {}", crate::BUILD),
                format!("have its unit run {}", self.program),
            )),
            None => Ok(true),
        }
    }

    /// Stops the daemon for good. Returns whether that changes anything.
    pub fn remove(&self, dry_run: bool) -> Result<bool> {
        let folder = match &self.manager {
            Manager::Systemd(systemd) => systemd.folder.clone(),
            _ => systemd::usual_folder(self.paths),
        };
        let is_loaded = || match &self.manager {
            Manager::Systemd(systemd) => systemd.has_service(),
            _ => self.is_enabled(),
        };
        let is_there = || -> Result<bool> {
            Ok(is_loaded() || background::is_running(self.paths) || units::remove(self.paths, &folder, true)?)
        };
        if !is_there()? {
            return Ok(false);
        }
        match &self.manager {
            Manager::Unreachable(error) if background::is_running(self.paths) => return Err(error.clone()),
            _ if dry_run => return Ok(true),
            Manager::Systemd(systemd) => systemd.disable(),
            Manager::Launchd => launchd::unload()?,
            Manager::Unreachable(_) | Manager::None => {}
        }
        background::stop(self.paths)?;
        units::remove(self.paths, &folder, false)?;
        if let Manager::Systemd(systemd) = &self.manager {
            systemd.forget()?;
        }
        if is_loaded() {
            let cause = "the service is still enabled or running";
            return Err(Error::new(cause, "see systemctl --user status reins.service reins.socket"));
        }
        if is_there()? {
            return Err(Error::fixed("a daemon is still running", "stop whatever starts reins serve"));
        }
        Ok(true)
    }
}
