//! What the person's own `ssh` makes of a host's name. reins asks it, and reads no settings itself.

use crate::pairing::link::SshRoute;
use crate::protocol::limits;
use crate::sys::paths::Paths;
use crate::sys::{Context, Result, process};
use nix::unistd::{User, geteuid};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

pub struct Destination {
    /// `[USER@]HOST`, as it was typed.
    pub name: String,
    pub user: String,
    pub host: String,
    pub port: u16,
    /// What `ssh -G` printed.
    settings: String,
    options: Vec<OsString>,
}

impl Destination {
    pub fn resolve(name: &str, port: Option<u16>) -> Result<Self> {
        let mut this = Self {
            name: name.into(),
            user: String::new(),
            host: String::new(),
            port: 0,
            settings: String::new(),
            options: Vec::from_iter(port.map(|port| format!("-p{port}").into())),
        };
        let moved = moved_home();
        if let Some(config) = moved.as_ref().map(|home| home.join(".ssh/config")).filter(|it| it.exists()) {
            this.options.extend(["-F".into(), config.into()]);
        }
        this.settings = process::output(this.ssh().args(["-G", "--", name]), limits::DIAL_TIMEOUT)
            .next_step("check that OpenSSH's ssh is installed, and its settings")?;
        let setting = |name| this.setting(name).ok_or(format!("ssh -G gave no {name}"));
        (this.user, this.host, this.port) = (
            setting("user")?.into(),
            setting("hostname")?.parse::<SshRoute>()?.host,
            setting("port")?.parse().context("ssh -G gave no port")?,
        );
        if let Some(home) = moved {
            this.options.extend(this.files_under(home));
        }
        Ok(this)
    }

    /// `ssh` with its options. The caller adds the name.
    pub fn ssh(&self) -> Command {
        let mut ssh = Command::new("ssh");
        ssh.args(&self.options);
        ssh
    }

    /// A command whose stdin and stdout lead to sshd, if ssh does not connect directly.
    pub fn proxy(&self) -> Option<Command> {
        if let Some(jumps) = self.setting("proxyjump").map(|jumps| self.expand(jumps)) {
            let (earlier, last) = jumps.rsplit_once(',').unwrap_or(("", &jumps));
            let mut ssh = Command::new("ssh");
            ssh.args(self.options.iter().skip_while(|option| *option != "-F").take(2));
            ssh.args((!earlier.is_empty()).then(|| format!("-J{earlier}")));
            ssh.args([
                "-oBatchMode=yes",
                "-oControlMaster=no",
                "-W",
                &format!("[{}]:{}", self.host, self.port),
            ]);
            ssh.arg(format!("ssh://{}", last.trim_start_matches("ssh://")));
            return Some(ssh);
        }
        let mut sh = Command::new("sh");
        sh.arg("-c").arg(format!("exec {}", self.expand(self.setting("proxycommand")?)));
        Some(sh)
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.settings.lines().filter_map(move |line| line.strip_prefix(name)?.strip_prefix(' '))
    }

    fn setting(&self, name: &str) -> Option<&str> {
        self.values(name).next().filter(|value| *value != "none" || !name.starts_with("proxy"))
    }

    /// Fills in the tokens that ssh_config(5) allows a proxy.
    fn expand(&self, text: &str) -> String {
        let (alias, port) = (self.name.rsplit('@').next().unwrap_or_default(), self.port.to_string());
        let tokens = [("%h", &*self.host), ("%p", &port), ("%n", alias), ("%r", &self.user)];
        let fill = |part: &str| {
            tokens.iter().fold(part.to_owned(), |part, (token, value)| part.replace(token, value))
        };
        text.split("%%").map(fill).collect::<Vec<_>>().join("%")
    }

    /// Options that name the keys and the `known_hosts` under `home`, where ssh would take the account's.
    fn files_under(&self, home: PathBuf) -> Vec<OsString> {
        let keys = self.values("identityfile").filter_map(|file| Some(home.join(file.strip_prefix("~/")?)));
        let mut options: Vec<_> =
            keys.filter(|key| key.exists()).flat_map(|key| ["-i".into(), key.into()]).collect();
        let is_default =
            self.setting("userknownhostsfile").is_some_and(|it| it.ends_with("/.ssh/known_hosts2"));
        if is_default && home.join(".ssh").is_dir() {
            options
                .push(format!("-oUserKnownHostsFile=\"{}\"", home.join(".ssh/known_hosts").display()).into());
        }
        options
    }
}

/// `HOME`, if that is not the account's home. reins follows `HOME`, and ssh does not.
fn moved_home() -> Option<PathBuf> {
    let (home, account) = (Paths::from_env().ok()?.home, User::from_uid(geteuid()).ok()??.dir);
    (home.canonicalize().ok() != account.canonicalize().ok()).then_some(home)
}
