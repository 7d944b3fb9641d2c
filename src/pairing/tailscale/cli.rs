//! The `tailscale` command, and what it prints.

use super::Audience;
use crate::pairing::link::SshRoute;
use crate::sys::{self, Context, Error, Result, paths, process};
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

/// The Mac app puts no command on `PATH`.
const IN_MAC_APP: &str = "/Applications/Tailscale.app/Contents/MacOS/Tailscale";
const SEE_STATUS: &str = "see tailscale status";

pub struct TailscaleCli(pub(super) PathBuf);

/// What `tailscale serve status --json` prints.
pub struct ServeConfig(Value);

impl TailscaleCli {
    pub fn find() -> Result<Self> {
        let mut places = paths::on_path("tailscale").chain([IN_MAC_APP.into()]);
        let missing = Error::fixed("there is no tailscale command", "install Tailscale, and sign in");
        places.find(|path| paths::is_executable(path)).map(Self).ok_or(missing)
    }

    fn ask(&self, arguments: &[&str]) -> Result<Value> {
        let printed = process::output(Command::new(&self.0).args(arguments), Duration::from_secs(5));
        let printed = printed.next_step(SEE_STATUS)?;
        serde_json::from_str(&printed).context("cannot read what tailscale printed").next_step(SEE_STATUS)
    }

    /// This machine's MagicDNS name. Fails unless Tailscale is up.
    pub fn dns_name(&self) -> Result<String> {
        let status = self.ask(&["status", "--json"])?;
        let name = status["Self"]["DNSName"].as_str().unwrap_or_default().trim_end_matches('.');
        if status["BackendState"] != "Running" || name.parse::<SshRoute>().is_err() {
            return Err(Error::fixed("Tailscale is not up, or has no MagicDNS name", SEE_STATUS));
        }
        Ok(name.into())
    }

    pub fn config(&self) -> Result<ServeConfig> {
        self.ask(&["serve", "status", "--json"]).map(ServeConfig)
    }

    /// What [`Self::serve`] runs, for a person to read.
    pub fn show_serve(&self, audience: Audience, arguments: &[String]) -> String {
        let program = if self.0.as_os_str() == IN_MAC_APP { IN_MAC_APP } else { "tailscale" };
        format!("{program} {} {}", audience.verb(), arguments.join(" "))
    }

    /// Runs `tailscale serve` or `funnel`, which may have something to tell the person.
    pub fn serve(&self, audience: Audience, arguments: &[String]) -> Result<()> {
        let status =
            Command::new(&self.0).arg(audience.verb()).args(arguments).stdout(std::io::stderr()).status();
        if status.context("cannot run tailscale")?.success() {
            return Ok(());
        }
        let user = sys::username().unwrap_or_else(|_| "$USER".into());
        Err(Error::new(
            format!("{} was refused", self.show_serve(audience, arguments)),
            format!("if access was denied, run sudo tailscale set --operator={user} once, and try again"),
        ))
    }
}

impl ServeConfig {
    /// The ports that are served in the background.
    pub fn https_ports(&self) -> impl Iterator<Item = u16> {
        ports(&self.0["Web"])
    }

    /// Whether anything is served on this port, also by a `tailscale serve` in someone's terminal.
    pub fn uses(&self, https_port: u16) -> bool {
        let foreground = self.0["Foreground"].as_object().into_iter().flat_map(|sessions| sessions.values());
        let tables = foreground
            .chain([&self.0])
            .flat_map(|config| ["TCP", "Web", "AllowFunnel"].map(|key| &config[key]));
        tables.flat_map(ports).any(|port| port == https_port)
    }

    /// Whether Funnel puts this port on the internet.
    pub fn is_public(&self, name: &str, https_port: u16) -> bool {
        self.0["AllowFunnel"][format!("{name}:{https_port}")] == true
    }

    /// Whether this port serves anything but its root.
    pub fn has_other_paths(&self, name: &str, https_port: u16) -> bool {
        let handlers = self.0["Web"][format!("{name}:{https_port}")]["Handlers"].as_object();
        handlers.is_some_and(|handlers| handlers.keys().any(|path| path != "/"))
    }

    /// The loopback port to which the root of this HTTPS address leads.
    pub fn target(&self, name: &str, https_port: u16) -> Option<u16> {
        let is_plain_http = self.0["TCP"][https_port.to_string()]["HTTP"] == true;
        let proxy = self.0["Web"][format!("{name}:{https_port}")]["Handlers"]["/"]["Proxy"].as_str()?;
        let (host, port) = proxy.strip_prefix("http://")?.trim_end_matches('/').rsplit_once(':')?;
        port.parse().ok().filter(|_| !is_plain_http && ["127.0.0.1", "localhost"].contains(&host))
    }
}

/// The ports in a table whose keys are `PORT` or `NAME:PORT`.
fn ports(table: &Value) -> impl Iterator<Item = u16> {
    let keys = table.as_object().into_iter().flat_map(|table| table.keys());
    keys.filter_map(|key| key.rsplit(':').next()?.parse().ok())
}
