//! Where things are: the home, the state folder and this program.

use super::{Context, Error, Result, file};
use std::env;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// One user's home and state folder.
#[derive(Clone, Debug)]
pub struct Paths {
    pub home: PathBuf,
    /// `~/.reins`.
    pub state: PathBuf,
}

impl Paths {
    /// The paths under `$HOME`.
    pub fn from_env() -> Result<Self> {
        let home = env::home_dir().filter(|home| home.is_absolute());
        Ok(Self::under(home.ok_or(Error::fixed("there is no home folder", "set HOME to an absolute path"))?))
    }

    pub fn under(home: PathBuf) -> Self {
        Self { state: home.join(".reins"), home }
    }

    /// The paths around a state folder that a key line names, whatever `$HOME` sshd has set.
    pub fn around(state: PathBuf) -> Self {
        Self { home: state.parent().unwrap_or(&state).to_owned(), state }
    }

    /// Makes the state folder, and closes it to other users if it was open.
    pub fn create_state(&self) -> Result<()> {
        file::create_private_dir(&self.state)?;
        let closed =
            fs::metadata(&self.state).and_then(|metadata| match metadata.permissions().mode() & 0o077 {
                0 => Ok(()),
                _ => fs::set_permissions(&self.state, fs::Permissions::from_mode(0o700)),
            });
        closed.context(format_args!("cannot make {} private", self.state.display()))
    }

    pub fn token(&self) -> PathBuf {
        self.state.join("token")
    }

    pub fn socket(&self) -> PathBuf {
        self.state.join("hook.sock")
    }

    /// Locked by the running daemon.
    pub fn daemon_lock(&self) -> PathBuf {
        self.state.join("serve.lock")
    }

    /// Stored flags of `reins serve`.
    pub fn serve_env(&self) -> PathBuf {
        self.state.join("serve.env")
    }

    /// Push registrations.
    pub fn push(&self) -> PathBuf {
        self.state.join("push")
    }

    /// Messages that are on their way, and agents that devices started.
    pub fn messages(&self) -> PathBuf {
        self.state.join("messages")
    }

    /// The files that devices attached to messages.
    pub fn attachments(&self) -> PathBuf {
        self.state.join("attachments")
    }

    /// Paired devices.
    pub fn hosts(&self) -> PathBuf {
        self.state.join("hosts")
    }

    /// What reins has had Tailscale serve.
    pub fn tailscale(&self) -> PathBuf {
        self.state.join("tailscale")
    }

    /// The machines that this client is paired with.
    pub fn machines(&self) -> PathBuf {
        self.state.join("machines")
    }

    /// The older and the newer history file.
    pub fn history(&self) -> [PathBuf; 2] {
        ["history.1.jsonl", "history.jsonl"].map(|name| self.state.join(name))
    }

    /// The sessions that the daemon knows, for the next daemon.
    pub fn sessions(&self) -> PathBuf {
        self.state.join("sessions")
    }

    /// Copies of changed files, as they were when turns began.
    pub fn changes(&self) -> PathBuf {
        self.state.join("changes")
    }

    /// The tmux sockets of agents that reins started.
    pub fn runs(&self) -> PathBuf {
        self.state.join("runs")
    }

    pub fn authorized_keys(&self) -> PathBuf {
        self.home.join(".ssh/authorized_keys")
    }

    /// The folder that `variable` names, or else `default` under the home.
    pub fn configured(&self, variable: &str, default: &str) -> PathBuf {
        let named = env::var_os(variable).and_then(|value| std::path::absolute(value).ok());
        named.unwrap_or_else(|| self.home.join(default))
    }
}

/// Every executable called `name` on `PATH`, in order.
pub fn on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    in_folders(env::var_os("PATH").unwrap_or_default(), name)
}

/// The executables called `name` in the folders of `path`, which is a value of `PATH`.
pub fn in_folders(path: OsString, name: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = env::split_paths(&path).filter(|folder| folder.is_absolute()).collect();
    folders.into_iter().map(move |folder| folder.join(name)).filter(|path| is_executable(path))
}

/// Whether `path` is a file that can be run.
pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

/// The path to store for this program. Package managers link a lasting name to a versioned folder,
/// so the name that it was run by, or has on `PATH`, is preferred to the file's own.
pub fn program() -> Result<PathBuf> {
    let running = env::current_exe().context("cannot find the reins binary")?;
    // Linux renames the link to a binary that an upgrade has replaced.
    let running = running
        .to_str()
        .and_then(|path| path.strip_suffix(" (deleted)"))
        .map_or(running.clone(), PathBuf::from);
    let real = file::resolve(&running);
    let invoked = env::args_os().next().and_then(|name| std::path::absolute(name).ok());
    let mut names = on_path("reins")
        .chain(invoked.filter(|path| !path.components().any(|part| part.as_os_str() == "..")));
    Ok(names.find(|name| file::resolve(name) == real).unwrap_or(running))
}
