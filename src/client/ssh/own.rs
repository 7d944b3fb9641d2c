//! A login that the person has already: their `~/.ssh/config`, `known_hosts`, agent and keys. It is
//! used once, to ask for a pairing link, and only with a host whose key they have accepted before.

use super::race;
use crate::client::plain;
use crate::pairing::key::PublicKey;
use crate::pairing::link::{Address, HostKey, Link, SshRoute};
use crate::protocol::limits;
use crate::sys::paths::Paths;
use crate::sys::{Context, Error, Result, process};
use ssh2::{ExtendedData, Session};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::Command;

/// Where installers put reins. A login that runs one command often has none of them on its PATH.
const USUAL_FOLDERS: &str = "$HOME/.cargo/bin:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin";
const ALTERNATIVE: &str = "or run reins pair there, and give its link to reins connect";

/// What `ssh USER@HOST` would use.
pub struct Login {
    user: String,
    host: String,
    port: u16,
    /// The name under which `known_hosts` lists it, if that is not its own.
    alias: Option<String>,
    known_hosts: Vec<PathBuf>,
    identities: Vec<PathBuf>,
}

impl Login {
    /// Reads `USER@HOST` or `USER@HOST:PORT`. The host may be a name from `~/.ssh/config`.
    pub fn new(paths: &Paths, target: &str, port: Option<u16>) -> Result<Self> {
        let (user, route) = target
            .rsplit_once('@')
            .filter(|(user, _)| !user.is_empty() && !user.contains(char::is_control))
            .ok_or("name the login as USER@HOST")?;
        let route: SshRoute = route.parse()?;
        let (port, folder) = (port.or(route.port), paths.home.join(".ssh"));
        let mut login = Self {
            user: user.into(),
            host: route.host,
            port: port.unwrap_or(22),
            alias: None,
            known_hosts: vec![folder.join("known_hosts"), "/etc/ssh/ssh_known_hosts".into()],
            identities: ["id_ed25519", "id_ecdsa", "id_rsa"].map(|name| folder.join(name)).into(),
        };
        if folder.join("config").exists() {
            let mut ssh = Command::new("ssh");
            ssh.arg("-G").arg("-F").arg(folder.join("config")).args(["-l", user]);
            ssh.args(port.map(|port| format!("-p{port}"))).args(["--", &login.host]);
            login.configure(paths, &process::output(&mut ssh, limits::DIAL_TIMEOUT)?)?;
        }
        Ok(login)
    }

    /// Takes what `ssh -G` printed.
    fn configure(&mut self, paths: &Paths, settings: &str) -> Result<()> {
        self.identities.clear();
        for (name, value) in settings.lines().filter_map(|line| line.split_once(' ')) {
            match name {
                "hostname" => self.host = value.parse::<SshRoute>()?.host,
                "port" => self.port = value.parse().context("ssh -G gave no port")?,
                "hostkeyalias" => self.alias = Some(value.into()),
                "identityfile" => self.identities.push(paths.home.join(value.trim_start_matches("~/"))),
                // ssh works its default out from the account's home, not from HOME.
                "userknownhostsfile" if !value.ends_with("/.ssh/known_hosts2") => {
                    self.known_hosts.splice(..1, value.split(' ').map(PathBuf::from));
                }
                "proxyjump" | "proxycommand" => {
                    let way = "forward a local port to its sshd with ssh -L, and connect to that";
                    return Err(Error::new(
                        "~/.ssh/config reaches that host through a proxy, and reins connects directly",
                        way,
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Has the host begin a pairing. The link leads the way that this login went.
    pub fn ask_for_link(&self) -> Result<Link> {
        let keys = self.known_keys()?;
        let route = SshRoute { host: self.host.clone(), port: None };
        let address = Address {
            user: self.user.clone(),
            routes: vec![route],
            port: self.port,
            host_keys: keys.iter().map(HostKey::from).collect(),
        };
        let remedy =
            format!("run ssh-keygen -R '{}', and accept the new one with {}", self.listed(), self.ssh());
        let (host, ()) = race::run(&address, None, &remedy, |_| Ok(()))?;
        self.authenticate(&host.session)?;
        let key = keys.iter().find(|key| key.fingerprint() == host.fingerprint).expect("it won the race");
        Ok(Link { address, ..self.pair(&host.session, key)? })
    }

    fn ssh(&self) -> String {
        let port = if self.port == 22 { String::new() } else { format!("-p {} ", self.port) };
        format!("ssh {port}{}@{}", self.user, self.host)
    }

    /// The host as `known_hosts` writes it.
    fn listed(&self) -> String {
        let host = self.host.to_lowercase();
        self.alias.clone().unwrap_or(if self.port == 22 { host } else { format!("[{host}]:{}", self.port) })
    }

    /// The host's keys that are accepted and not revoked. ssh-keygen knows hashed names and patterns.
    fn known_keys(&self) -> Result<Vec<PublicKey>> {
        let (mut keys, mut revoked) = (Vec::new(), Vec::new());
        for file in self.known_hosts.iter().filter(|file| file.exists()) {
            let found = Command::new("ssh-keygen").args(["-F", &self.listed(), "-f"]).arg(file).output();
            let found = found.context("cannot search known_hosts without ssh-keygen")?.stdout;
            for line in String::from_utf8_lossy(&found).lines() {
                let words: Vec<_> = line.split_whitespace().collect();
                let key = |words: &[&str]| words.join(" ").parse::<PublicKey>().ok();
                match &words[..] {
                    ["@revoked", _, rest @ ..] => revoked.extend(key(rest)),
                    [names, rest @ ..] if !names.starts_with(['#', '@']) => keys.extend(key(rest)),
                    _ => {}
                }
            }
        }
        keys.retain(|key| !revoked.contains(key));
        if keys.is_empty() {
            let (listed, ssh) = (self.listed(), self.ssh());
            return Err(Error::new(
                format!("known_hosts has no usable host key for {listed}, so nothing was sent"),
                format!(
                    "log in once with {ssh} and \
                 check its fingerprint, {ALTERNATIVE}"
                ),
            ));
        }
        Ok(keys)
    }

    fn authenticate(&self, session: &Session) -> Result<()> {
        // `userauth_agent` would try only the agent's first key.
        let by_agent = || {
            let mut agent = session.agent()?;
            agent.connect().and_then(|()| agent.list_identities())?;
            Ok::<_, ssh2::Error>(
                agent.identities()?.iter().any(|key| agent.userauth(&self.user, key).is_ok()),
            )
        };
        let by_file = |file: &PathBuf| {
            file.exists() && session.userauth_pubkey_file(&self.user, None, file, None).is_ok()
        };
        if by_agent().unwrap_or(false) || self.identities.iter().any(by_file) {
            return Ok(());
        }
        let Self { user, host, .. } = self;
        let cause = format!("{host} took no key from your SSH agent or ~/.ssh for {user}");
        Err(Error::new(cause, format!("load yours with ssh-add, {ALTERNATIVE}")))
    }

    /// Runs `reins pair` there. It is given its host key, which it may have no right to read.
    fn pair(&self, session: &Session, key: &PublicKey) -> Result<Link> {
        // Any login shell reads this alike, and a route has no character that is special to one.
        let command = format!(
            "sh -c 'PATH=$PATH:{USUAL_FOLDERS} exec reins pair --json --expires 2m --host-key - --route={}'",
            self.host
        );
        let run = || -> std::io::Result<_> {
            let mut channel = session.channel_session()?;
            channel.handle_extended_data(ExtendedData::Merge)?;
            channel.exec(&command)?;
            // If reins is missing, nothing is there to read this.
            let _ = channel.write_all(key.to_string().as_bytes()).and_then(|()| Ok(channel.send_eof()?));
            let mut printed = Vec::new();
            (&mut channel).take(limits::LOGIN_NOISE_BYTES as u64).read_to_end(&mut printed)?;
            Ok(String::from_utf8_lossy(&printed).into_owned())
        };
        let printed = run().context(format_args!("cannot run reins pair on {}", self.host))?;
        let offered =
            printed.lines().find_map(|line| super::login::trailing_json::<PairOutput>(line, "{\"changed\":"));
        let last = plain::printable(printed.trim().lines().last().unwrap_or("it printed nothing"));
        let failed = format!("reins pair did not run on {}: {last:.300}", self.host);
        offered.ok_or(Error::new(failed, "install reins there and run reins setup"))?.link.parse()
    }
}

/// The part of what `reins pair --json` prints that is needed here.
#[derive(serde::Deserialize)]
struct PairOutput {
    link: String,
}
