//! Tailscale's HTTPS proxy, the simplest link to a phone.
//!
//! Whatever is served or listening already is the user's own. reins takes a port that nothing uses,
//! keeps a receipt, and turns off only what a receipt names.

mod cli;
mod receipts;

pub use cli::{ServeConfig, TailscaleCli};

use crate::sys::paths::{self, Paths};
use crate::sys::{Error, Result, interfaces};
use receipts::ServeReceipt;
use serde::{Deserialize, Serialize};

/// The only ports that Funnel has.
const FUNNEL_PORTS: [u16; 3] = [443, 8443, 10000];

/// Who can reach what is served.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    #[default]
    Tailnet,
    Internet,
}

impl Audience {
    fn verb(self) -> &'static str {
        if self == Self::Internet { "funnel" } else { "serve" }
    }
}

/// A Tailscale that is up, and how it could serve the daemon's port.
pub struct Tailscale {
    cli: TailscaleCli,
    paths: Paths,
    name: String,
    port: u16,
    https_port: u16,
    audience: Audience,
    /// Whether it does so already.
    pub is_serving: bool,
}

impl Tailscale {
    pub fn find(paths: &Paths, port: u16, audience: Audience) -> Result<Self> {
        let cli = TailscaleCli::find()?;
        let (name, config) = (cli.dns_name()?, cli.config()?);
        let is_funnel = audience == Audience::Internet;
        let (candidates, all_used) = match audience {
            Audience::Tailnet => {
                ([443].into_iter().chain(8443..8500).collect(), "ports 443 and 8443 to 8499 are all in use")
            }
            Audience::Internet => {
                (Vec::from(FUNNEL_PORTS), "Funnel's ports, 443, 8443 and 10000, are all in use")
            }
        };
        let serving = config.https_ports().find(|&https_port| {
            config.target(&name, https_port) == Some(port)
                && (!is_funnel || config.is_public(&name, https_port))
        });
        // If the daemon has moved, phones keep their address when our own entry follows it. But Funnel
        // publishes every path on a port, and `serve` would cut off the phones that came by Funnel.
        let may_change = |https_port: &u16| match audience {
            Audience::Tailnet => !config.is_public(&name, *https_port),
            Audience::Internet => {
                FUNNEL_PORTS.contains(https_port) && !config.has_other_paths(&name, *https_port)
            }
        };
        let ours = receipts::load(paths)?.into_iter().filter(|receipt| receipt.holds(&config));
        let is_free = |&https_port: &u16| !config.uses(https_port) && !interfaces::is_port_in_use(https_port);
        let https_port = serving
            .or(ours.map(|receipt| receipt.https_port).find(may_change))
            .or_else(|| candidates.into_iter().find(is_free))
            .ok_or(Error::fixed(all_used, "see tailscale serve status"))?;
        Ok(Self {
            cli,
            paths: paths.clone(),
            name,
            port,
            https_port,
            audience,
            is_serving: serving.is_some(),
        })
    }

    /// Where the app is, once served.
    pub fn url(&self) -> String {
        match self.https_port {
            443 => format!("https://{}", self.name),
            port => format!("https://{}:{port}", self.name),
        }
    }

    fn arguments(&self) -> [String; 3] {
        ["--bg".into(), format!("--https={}", self.https_port), format!("http://127.0.0.1:{}", self.port)]
    }

    /// What [`Self::serve`] runs, for a person to read.
    pub fn command(&self) -> String {
        self.cli.show_serve(self.audience, &self.arguments())
    }

    /// Serves the port. Tailscale may ask the person to allow HTTPS or Funnel first, and then either
    /// waits or exits 0 having done nothing.
    pub fn serve(&self) -> Result<()> {
        let receipt = ServeReceipt {
            name: self.name.clone(),
            https_port: self.https_port,
            port: self.port,
            audience: self.audience,
            program: self.cli.0.clone(),
        };
        // Written first, in case this process is ended while Tailscale waits.
        receipts::add(&self.paths, &receipt)?;
        let said = self.cli.serve(self.audience, &self.arguments());
        let config = self.cli.config()?;
        let is_public = config.is_public(&self.name, self.https_port);
        let audience = if is_public { Audience::Internet } else { Audience::Tailnet };
        receipts::retain(&self.paths, |kept| {
            kept.name != self.name
                || (kept.holds(&config) && (kept.https_port != self.https_port || kept.audience == audience))
        })?;
        if receipt.holds(&config) && audience == self.audience {
            return Ok(());
        }
        said?;
        Err(match self.audience {
            Audience::Tailnet => Error::new(
                format!("tailscale serves nothing at {}", self.url()),
                "turn on HTTPS certificates for your tailnet, in the admin console under DNS, and try again",
            ),
            Audience::Internet => Error::new(
                format!("Funnel is not on for {}", self.url()),
                "allow it at the address that tailscale printed, and try again",
            ),
        })
    }
}

fn off(https_port: u16) -> [String; 3] {
    // Without a path, `off` removes the user's other paths on that port too.
    [format!("--https={https_port}"), "--set-path=/".into(), "off".into()]
}

/// Turns off what reins turned on, unless it has been changed since. Returns whether there was any.
pub fn turn_off(paths: &Paths, dry_run: bool) -> Result<bool> {
    let receipts = receipts::load(paths)?;
    let Some(last) = receipts.last() else { return Ok(false) };
    let as_before = || paths::is_executable(&last.program).then(|| TailscaleCli(last.program.clone()));
    // With Tailscale uninstalled, nothing is served.
    let Some(cli) = TailscaleCli::find().ok().or_else(as_before) else { return Ok(false) };
    let config = cli.config()?;
    let mut ours: Vec<_> = receipts.iter().filter(|receipt| receipt.holds(&config)).collect();
    ours.dedup_by_key(|receipt| receipt.https_port);
    if dry_run {
        return Ok(!ours.is_empty());
    }
    for receipt in &ours {
        let arguments = off(receipt.https_port);
        cli.serve(receipt.audience, &arguments)?;
        if receipt.holds(&cli.config()?) {
            let cause = format!("tailscale still serves port {}", receipt.https_port);
            return Err(Error::new(cause, format!("run: {}", cli.show_serve(receipt.audience, &arguments))));
        }
    }
    receipts::retain(paths, |_| false)?;
    Ok(!ours.is_empty())
}

/// Whether reins put this port on the internet, and it is private now, as any later `serve` there makes it.
pub fn has_lost_funnel(paths: &Paths, config: &ServeConfig, https_port: u16) -> Result<bool> {
    let is_lost = |receipt: &ServeReceipt| {
        (receipt.https_port, receipt.audience) == (https_port, Audience::Internet)
            && !config.is_public(&receipt.name, https_port)
    };
    Ok(receipts::load(paths)?.iter().any(is_lost))
}

/// The commands that would turn off whatever leads to these ports of ours without a receipt.
pub fn leftovers(paths: &Paths, ports: &[u16]) -> Result<Vec<String>> {
    let cli = TailscaleCli::find()?;
    let (name, config, receipts) = (cli.dns_name()?, cli.config()?, receipts::load(paths)?);
    let is_left = |&https_port: &u16| {
        config.target(&name, https_port).is_some_and(|target| ports.contains(&target))
            && !receipts.iter().any(|receipt| receipt.https_port == https_port && receipt.holds(&config))
    };
    Ok(config
        .https_ports()
        .filter(is_left)
        .map(|https_port| cli.show_serve(Audience::Tailnet, &off(https_port)))
        .collect())
}
