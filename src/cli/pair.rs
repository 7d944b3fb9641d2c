//! `reins pair`.

use super::out;
use super::sshd_args::{self, SshdArgs, read_key};
use crate::pairing::devices::{self, Invitation};
use crate::pairing::key::PublicKey;
use crate::pairing::link::{Address, SshRoute};
use crate::pairing::offer::{Base, Offering};
use crate::pairing::store::Store;
use crate::pairing::tailscale::Tailscale;
use crate::pairing::{qr, sshd};
use crate::protocol::{DeviceId, limits};
use crate::sys::paths::Paths;
use crate::sys::{Result, clock};
use serde::Serialize;
use std::path::PathBuf;
use std::time::Duration;

const LOGS_IN_ALREADY: &str =
    "that key can log in already, so its line is left as it is; run reins inbox once logged in";

/// Pair a phone or a laptop
///
/// Prints a QR and the same payload as text. It works once, and for a limited time. With no option it
/// is for reins connect; --key is for any SSH app; --url and --tailscale are for a browser.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  reins pair
  reins pair --tailscale
  reins pair --key phone.pub --name phone
  reins pair --url https://box.example --json")]
pub struct PairArgs {
    #[command(flatten)]
    options: PairOptions,
}

// What `setup` takes too.
#[derive(clap::Args)]
pub struct PairOptions {
    /// Pair an SSH app by its own public key; - reads it from stdin
    #[arg(long, value_name = "FILE.pub", group = "way")]
    pub key: Option<PathBuf>,
    /// Pair a browser that reaches the daemon at this address
    #[arg(long, value_name = "BASE", group = "way")]
    pub url: Option<Base>,
    /// Pair a browser through tailscale serve, turning that on if need be
    #[arg(long, group = "way")]
    pub tailscale: bool,
    /// The device's name [default: the one that it gives itself]
    #[arg(long, value_parser = devices::valid_name)]
    pub name: Option<String>,
    /// How long the pairing can be claimed [default: 10m]
    #[arg(long, value_name = "DURATION", value_parser = super::positive_duration)]
    pub expires: Option<Duration>,
    #[command(flatten)]
    pub sshd: SshdArgs,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

/// A pairing that is ready to claim.
#[derive(Default, Serialize)]
pub struct Offered {
    changed: bool,
    pub device: DeviceId,
    token: String,
    expires_in_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<String>,
    /// The seed of the key in the link.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
    #[serde(flatten)]
    ssh: Option<Ssh>,
    /// The daemon's port.
    port: u16,
    /// What is still in the way.
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
struct Ssh {
    user: String,
    routes: Vec<String>,
    ssh_port: u16,
    fingerprints: Vec<String>,
}

impl From<&Address> for Ssh {
    fn from(address: &Address) -> Self {
        Self {
            user: address.user.clone(),
            routes: address.routes.iter().map(SshRoute::to_string).collect(),
            ssh_port: address.port,
            fingerprints: address.host_keys.iter().map(|key| key.fingerprint.clone()).collect(),
        }
    }
}

pub fn run(PairArgs { options: mut args }: PairArgs) -> Result<()> {
    let paths = Paths::from_env()?;
    let is_undecided = args.key.is_none() && args.url.is_none() && !args.tailscale && !args.json;
    let mut hint = None;
    if is_undecided && let Ok(tailscale) = Tailscale::find(&paths, Store::peek(&paths)?.port()) {
        args.tailscale = consents(&tailscale);
        hint = (!args.tailscale).then(|| self::hint(&tailscale));
    }
    let offered = offer(&paths, &args, args.key.as_deref().map(read_key).transpose()?)?;
    if args.json {
        out::json(&offered);
    } else {
        offered.print();
        hint.inspect(|hint| out::line(format_args!("\n{hint}")));
    }
    offered.warnings.iter().for_each(out::note);
    Ok(())
}

/// For a person who was not asked, or said no.
pub fn hint(tailscale: &Tailscale) -> String {
    format!("For a phone's browser, reins pair --tailscale runs: {}", tailscale.command())
}

/// Asks a person whether to pair through Tailscale.
pub fn consents(tailscale: &Tailscale) -> bool {
    let change = if tailscale.is_serving {
        String::new()
    } else {
        format!(" This runs:\n  {}\n", tailscale.command())
    };
    out::confirm(&format!("Tailscale is up, and is the easiest way to a phone's browser.{change} Use it?"))
}

/// Begins the pairing that the options name, or the one for an SSH app's `key`.
pub fn offer(paths: &Paths, args: &PairOptions, key: Option<PublicKey>) -> Result<Offered> {
    let store = Store::open(paths)?;
    let lifetime = args.expires.unwrap_or(limits::PAIRING_LIFETIME);
    let offering = Offering { store: &store, name: args.name.clone(), lifetime };
    let port = store.load()?.port();
    let mut offered =
        Offered { changed: true, expires_in_ms: lifetime.as_millis() as u64, port, ..Offered::default() };
    let base = if args.tailscale { Some(through_tailscale(paths, port)?) } else { args.url.clone() };
    let remembered = || {
        let address = args.sshd.address(None)?;
        store.change(|hosts| hosts.sshd = Some(address.clone())).map(|()| address)
    };
    match (key, base) {
        (Some(key), _) => {
            offered.ssh = Some((&remembered()?).into());
            if offering.logs_in_already(&key)? {
                offered.warnings.push(LOGS_IN_ALREADY.into());
            }
            offered.invite(&Base::localhost(port), offering.to_key(key)?);
        }
        (None, Some(base)) => offered.invite(&base, offering.to_browser(&base)?),
        (None, None) => {
            let (device, mut link) = offering.to_connect(remembered()?)?;
            args.sshd.shorten(&mut link);
            offered.device = device;
            offered.token = link.token.expose().into();
            offered.link = Some(link.text().expose().into());
            offered.key = Some(link.key.0.expose().into());
            offered.ssh = Some((&link.address).into());
        }
    }
    if let Some(Ssh { ssh_port, .. }) = offered.ssh
        && !sshd::is_listening(ssh_port)
    {
        offered.warnings.push(sshd_args::not_listening(ssh_port).to_string());
    }
    // This also has the daemon read the offer, so that it ends on time.
    offered.warnings.extend(super::status(paths).err().map(|error| error.to_string()));
    Ok(offered)
}

fn through_tailscale(paths: &Paths, port: u16) -> Result<Base> {
    let tailscale = Tailscale::find(paths, port)?;
    if !tailscale.is_serving {
        tailscale.serve()?;
    }
    tailscale.url().parse()
}

impl Offered {
    fn invite(&mut self, base: &Base, (device, invitation): (DeviceId, Invitation)) {
        self.device = device;
        self.token = invitation.token.expose().into();
        self.url = Some(base.pairing_url(&invitation));
        self.code = Some(invitation.code.expose().into());
    }

    pub fn print(&self) {
        let text = self.link.as_ref().or(self.url.as_ref()).map_or("", String::as_str);
        let qr = qr::draw(text, out::colourful());
        out::line(qr.as_deref().unwrap_or("(The link is too long for a QR of 80 columns.)"));
        let mut rows = Vec::new();
        let mut row = |name: &str, value: String| rows.push([format!("  {name}"), value]);
        if let Some(ssh) = &self.ssh {
            row("Host", ssh.routes.join("  "));
            row("Port", ssh.ssh_port.to_string());
            row("User", ssh.user.clone());
            ssh.fingerprints.iter().for_each(|fingerprint| row("Host key", fingerprint.clone()));
        }
        match (&self.key, &self.ssh) {
            (Some(key), _) => {
                out::line(format_args!("\nOn the other device, run:\n\n  reins connect {text}\n"));
                row("Token", self.token.clone());
                row("Key", key.clone());
            }
            (None, Some(_)) => {
                out::line(
                    "\nLog in with the SSH app for the inbox in a terminal. For the phone app, add\nthe local forward below, connect, and scan the QR or open:",
                );
                out::line(format_args!("\n  {text}\n"));
                row(
                    "Forward",
                    format!("local port {0} to 127.0.0.1 port {0} (ssh -L {0}:127.0.0.1:{0})", self.port),
                );
            }
            (None, None) => {
                out::line(format_args!("\nScan it with the phone's camera, or open:\n\n  {text}\n"));
                out::line("On an iPhone, add the page to the Home Screen and type the code there.\n");
            }
        }
        if let Some(code) = &self.code {
            row("Code", code.clone());
        }
        row("Device", self.device.to_string());
        out::columns(rows);
        out::line(format_args!(
            "\nThis works once, for {}. Until then, keep it to yourself.",
            clock::roughly(Duration::from_millis(self.expires_in_ms))
        ));
    }
}
