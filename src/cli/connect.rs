//! `reins connect`.

use super::inbox::InboxOptions;
use super::out;
use crate::card;
use crate::client::endpoint::Endpoint;
use crate::client::machines::SavedMachine;
use crate::client::{claim, discover, machines, web};
use crate::pairing::devices;
use crate::pairing::link::Link;
use crate::protocol::limits;
use crate::ssh::Login;
use crate::sys::paths::Paths;
use crate::sys::{self, Context, Error, Result};
use serde_json::json;
use std::io::{self, BufRead, IsTerminal, Read};

/// Answer requests from all your machines, over SSH
///
/// With a link from reins pair, or an SSH login that you already have, it pairs with that machine first.
/// It then shows one inbox for every machine that it is paired with, and for this one if its daemon runs.
/// It reconnects by itself. With --web, only the paired machines are shown.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  reins connect reins://…
  reins connect buildbox
  reins connect --discover
  reins connect
  reins connect --web")]
pub struct ConnectArgs {
    /// The link that reins pair printed, or - to read it from stdin and keep it out of ps; or [USER@]HOST,
    /// as you would give it to ssh
    #[arg(value_name = "LINK|HOST")]
    link: Option<String>,
    /// The SSH port of HOST [default: the one that ssh uses]
    #[arg(short, long, requires = "link", value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
    /// List the machines that announce reins on this network, and pair with none
    #[arg(long, conflicts_with_all = ["link", "watch", "web", "forget"])]
    discover: bool,
    #[command(flatten)]
    view: InboxOptions,
    /// Forward each machine to a port of localhost, and open the app in a browser
    #[arg(long)]
    web: bool,
    /// With --web and --json, count as attached even with no page open, for a script that rings
    #[arg(long, requires_all = ["web", "json"], conflicts_with = "watch")]
    attached: bool,
    /// What the machine will call this device [default: this host's name]
    #[arg(long, requires = "link", value_parser = devices::valid_name)]
    name: Option<String>,
    /// Unpair from a machine, and drop it from the saved ones
    #[arg(long, value_name = "MACHINE", conflicts_with_all = ["link", "watch", "web"])]
    forget: Option<String>,
}

pub fn run(args: &ConnectArgs) -> Result<()> {
    if args.discover {
        return list_nearby(args.view.json);
    }
    let paths = Paths::from_env()?;
    if let Some(machine) = &args.forget {
        return forget(&paths, machine, args.view.json);
    }
    if let Some(link) = &args.link {
        let link = obtain(&paths, link, args.port, &[])?;
        let name = args.name.clone().or_else(|| devices::valid_name(&sys::hostname()).ok());
        let SavedMachine { name, .. } = claim::claim(&paths, &link, name.as_deref().unwrap_or("terminal"))?;
        if !args.view.json {
            out::line(format_args!("Paired with {}. From now on, run reins connect.", card::escape(&name)));
            // With the link piped in there is no keyboard, and pairing was all that could be meant.
            if !args.web && !out::is_interactive() {
                return Ok(());
            }
        }
    }
    let saved = machines::load(&paths)?;
    let mut endpoints = Endpoint::saved(&saved);
    if !args.web {
        endpoints.extend(this_machine(&paths, &saved, &endpoints));
    }
    if endpoints.is_empty() {
        return Err(Error::fixed(
            "no machine is paired",
            "run reins pair there, then reins connect LINK here",
        ));
    }
    if args.web {
        return web::run(&paths, &saved, args.view.json, args.attached, out::line);
    }
    args.view.show(endpoints)
}

/// This user's own daemon, if it runs and is not among the `saved` ones.
fn this_machine(paths: &Paths, saved: &[SavedMachine], others: &[Endpoint]) -> Option<Endpoint> {
    let id = super::status(paths).ok()?.machine.id;
    let mut local = Endpoint::local(paths, None);
    if others.iter().any(|other| other.name == local.name) {
        local.name += " (this machine)";
    }
    saved.iter().all(|machine| machine.id != id).then_some(local)
}

/// The link that the argument is, or leads to. `flags` are for a host's `reins pair`.
pub fn obtain(paths: &Paths, argument: &str, port: Option<u16>, flags: &[&str]) -> Result<Link> {
    if argument != "-" && !argument.contains('/') {
        return Login::new(paths, argument, port)?.ask_for_link(flags);
    }
    if port.is_some() {
        return Err(Error::fixed("--port goes with a host", "a link names its own port"));
    }
    if argument == "-" { read_link() } else { argument.parse() }
}

fn list_nearby(json: bool) -> Result<()> {
    let found = discover::browse()?;
    let row = |one: &discover::Found| {
        let port = if one.port == 22 { String::new() } else { format!(" --port {}", one.port) };
        [
            format!("reins connect {}@{}{port}", one.user, one.host),
            one.fingerprint.clone().unwrap_or_default(),
        ]
    };
    if json {
        out::json(&json!({ "machines": found }));
    } else if found.is_empty() {
        out::note("no machine announces reins on this network; name one with reins connect USER@HOST");
    } else {
        out::table(["TO PAIR, RUN", "HOST KEY THAT IT CLAIMS"], found.iter().map(row));
    }
    Ok(())
}

/// Reads no further than the link's last line, since JSON lines may follow.
fn read_link() -> Result<Link> {
    if io::stdin().is_terminal() {
        out::note("paste the link, then press Enter");
    }
    let (mut stdin, mut text) = (io::stdin().lock().take(limits::HEAD_BYTES as u64), String::new());
    loop {
        let start = text.len();
        stdin.read_line(&mut text).context("cannot read the link from stdin")?;
        let link = text.trim_start_matches('\u{feff}').parse();
        // A link that a terminal wrapped goes on in the next line.
        if link.is_ok() || text[start..].trim().is_empty() || !text.contains("reins://") {
            return link;
        }
    }
}

fn forget(paths: &Paths, machine: &str, json: bool) -> Result<()> {
    let endpoint = Endpoint::saved(&[machines::forget(paths, machine)?]).remove(0);
    let name = endpoint.name.clone();
    let unpaired = endpoint.unpair();
    if json {
        out::json(&json!({"changed": true, "machine": name, "unpaired": unpaired.is_ok()}));
    } else if unpaired.is_ok() {
        out::line(format_args!("Forgot {name}, which has removed this device too."));
    } else {
        out::line(format_args!(
            "Forgot {name}. If reins devices there still lists this one, use reins revoke."
        ));
    }
    Ok(())
}
