//! A login that the person has already, made by their own `ssh`. It is used once, to ask for a pairing
//! link, so whatever lets `ssh HOST` in works here: aliases, jumps, passwords, certificates, hardware keys.

use super::destination::Destination;
use crate::pairing::link::{Address, HostKey, Link, SshRoute};
use crate::protocol::limits;
use crate::sys::paths::Paths;
use crate::sys::{self, Context, Error, Result, file, printable, shell};
use serde::Deserialize;
use std::fs;
use std::io::Read;
use std::process::Stdio;

/// Where installers put reins. A login that runs one command often has none of them on its PATH.
const USUAL_FOLDERS: &str = "$HOME/.cargo/bin:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin";
/// The exit status that ssh keeps for its own failures.
const SSH_FAILED: i32 = 255;
/// What a person's settings may add to a login, and one command has no use for. The log at this level
/// names the host key that ssh accepted.
const OPTIONS: [&str; 6] = [
    "RequestTTY=no",
    "RemoteCommand=none",
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
    "ControlMaster=no",
    "LogLevel=DEBUG1",
];

pub struct Login {
    paths: Paths,
    destination: Destination,
}

/// A command that has run on the other host.
pub struct RemoteOutput {
    /// Its stdout and stderr, after whatever the login shell printed.
    pub printed: String,
    /// The key that ssh accepted. A login that shares an open connection sees none.
    host_key: Option<HostKey>,
}

/// The part of what `reins pair --json` prints that is needed here.
#[derive(Deserialize)]
struct PairOutput {
    link: String,
}

impl Login {
    /// Reads `[USER@]HOST[:PORT]`. The host may be an alias.
    pub fn new(paths: &Paths, target: &str, port: Option<u16>) -> Result<Self> {
        let (user, route) = target.split_at(target.rfind('@').map_or(0, |at| at + 1));
        let route: SshRoute = route.parse()?;
        let destination = Destination::resolve(&format!("{user}{}", route.host), port.or(route.port))?;
        Ok(Self { paths: paths.clone(), destination })
    }

    /// Has the host begin a pairing, with more `flags` for its `reins pair`. The link leads the way that
    /// this login went.
    pub fn ask_for_link(&self, flags: &[&str]) -> Result<Link> {
        let Destination { name, user, host, port, .. } = &self.destination;
        let route = format!("--route={host}");
        let RemoteOutput { printed, host_key } =
            self.run_reins(&[&["pair", "--json", "--expires", "2m", &route], flags].concat())?;
        let offered =
            printed.lines().find_map(|line| super::login::trailing_json::<PairOutput>(line, "{\"changed\":"));
        let last = printable(printed.trim().lines().last().unwrap_or("it printed nothing"));
        let failed = format!("reins pair did not run on {name}: {last:.300}");
        let link: Link =
            offered.ok_or(Error::new(failed, "install reins there and run reins setup"))?.link.parse()?;
        let address = Address {
            user: user.clone(),
            routes: vec![SshRoute { host: host.clone(), port: None }],
            port: *port,
            host_keys: host_key.map_or(link.address.host_keys, |key| vec![key]),
            via: self.destination.proxy().map(|_| name.clone()),
        };
        Ok(Link { address, ..link })
    }

    /// Runs reins there. ssh asks on the terminal for what it needs. It fails only if ssh does.
    pub fn run_reins(&self, arguments: &[&str]) -> Result<RemoteOutput> {
        let words: Vec<_> = arguments.iter().map(|word| shell::quote(word)).collect();
        // Any login shell reads this alike.
        let command =
            format!("sh -c 'PATH=$PATH:{USUAL_FOLDERS} exec reins \"$@\" 2>&1' sh {}", words.join(" "));
        self.paths.create_state()?;
        let log_file = self.paths.state.join(format!("ssh-{}.log", sys::random_hex::<4>()?));
        let mut ssh = self.destination.ssh();
        ssh.args(OPTIONS.map(|option| format!("-o{option}"))).arg("-E").arg(&log_file);
        ssh.args(["--", &self.destination.name, &command]).stdin(Stdio::null()).stdout(Stdio::piped());

        let mut child = ssh.spawn().context("cannot run ssh")?;
        let mut printed = Vec::new();
        let stdout = child.stdout.take().expect("it is piped");
        let _ = stdout.take(limits::LOGIN_NOISE_BYTES as u64).read_to_end(&mut printed);
        let status = child.wait();
        let log = file::read(&log_file, limits::LOGIN_NOISE_BYTES);
        let _ = fs::remove_file(log_file);
        let log = String::from_utf8_lossy(&log?.unwrap_or_default()).into_owned();
        if status.context("cannot run ssh")?.code() == Some(SSH_FAILED) {
            let name = &self.destination.name;
            return Err(Error::new(
                format!("ssh could not log in to {name}: {}", complaint(&log)),
                format!("get ssh {name} to work, or run reins pair there and use its link"),
            ));
        }
        Ok(RemoteOutput { printed: String::from_utf8_lossy(&printed).into(), host_key: accepted_key(&log) })
    }
}

/// The end of what ssh would have shown a person.
fn complaint(log: &str) -> String {
    let is_shown = |line: &&str| !line.starts_with("debug") && !line.starts_with("OpenSSH_");
    let lines: Vec<_> = log.lines().filter(is_shown).map(str::trim).collect();
    format!("{:.400}", printable(lines[lines.len().saturating_sub(2)..].join(" ").trim_end_matches('.')))
}

/// A certificate's fingerprint is that of the key in it, which sshd also shows alone.
fn accepted_key(log: &str) -> Option<HostKey> {
    let shown = log.lines().find_map(|line| line.strip_prefix("debug1: Server host "))?;
    let [_, kind, fingerprint] = shown.split([' ', ',']).take(3).collect::<Vec<_>>()[..] else { return None };
    let family = ["ed25519", "ecdsa", "rsa"].into_iter().find(|family| kind.contains(family))?;
    fingerprint
        .starts_with("SHA256:")
        .then(|| HostKey { family: family.into(), fingerprint: fingerprint.into() })
}
