//! Tailscale's HTTPS proxy, the simplest link to a phone. Only [`Tailscale::serve`] changes anything.

use crate::sys::{Context, Error, Result, paths, process};
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

/// The Mac app puts no command on `PATH`.
const IN_MAC_APP: &str = "/Applications/Tailscale.app/Contents/MacOS/Tailscale";

/// A Tailscale that is up, and how it could serve the daemon's port.
pub struct Tailscale {
    program: PathBuf,
    name: String,
    port: u16,
    https_port: u16,
    /// Whether it does so already.
    pub is_serving: bool,
}

impl Tailscale {
    pub fn find(port: u16) -> Option<Self> {
        let program =
            paths::on_path("tailscale").chain([IN_MAC_APP.into()]).find(|path| paths::is_executable(path))?;
        let ask = |arguments: &[&str]| {
            let printed =
                process::output(Command::new(&program).args(arguments), Duration::from_secs(5)).ok()?;
            serde_json::from_str::<Value>(&printed).ok()
        };
        let status = ask(&["status", "--json"]).filter(|status| status["BackendState"] == "Running")?;
        let name = status["Self"]["DNSName"].as_str()?.trim_end_matches('.').to_owned();
        name.parse::<super::link::Route>().ok()?;

        // Whatever it serves already is the user's own, so we take a port that is free.
        let served = ask(&["serve", "status", "--json"]).unwrap_or_default();
        let is_ours = |https_port: &u16| {
            let proxy = served["Web"][format!("{name}:{https_port}")]["Handlers"]["/"]["Proxy"].as_str();
            ["127.0.0.1", "localhost"].iter().any(|host| proxy == Some(&format!("http://{host}:{port}")))
        };
        let candidates = || [443].into_iter().chain(8443..8500);
        let serving = candidates().find(is_ours);
        let https_port = serving
            .or_else(|| candidates().find(|https_port| served["TCP"][https_port.to_string()].is_null()))?;
        Some(Self { program, name, port, https_port, is_serving: serving.is_some() })
    }

    /// Where the app is, once served.
    pub fn url(&self) -> String {
        match self.https_port {
            443 => format!("https://{}", self.name),
            port => format!("https://{}:{port}", self.name),
        }
    }

    fn arguments(&self) -> [String; 4] {
        [
            "serve".into(),
            "--bg".into(),
            format!("--https={}", self.https_port),
            format!("http://127.0.0.1:{}", self.port),
        ]
    }

    /// What [`Self::serve`] runs, for a person to read.
    pub fn command(&self) -> String {
        let program = if self.program.as_os_str() == IN_MAC_APP { IN_MAC_APP } else { "tailscale" };
        format!("{program} {}", self.arguments().join(" "))
    }

    /// Serves the port to the tailnet. Tailscale may ask the person to allow HTTPS first.
    pub fn serve(&self) -> Result<()> {
        let status = Command::new(&self.program)
            .args(self.arguments())
            .stdout(std::io::stderr())
            .status()
            .context("cannot run tailscale")?;
        if status.success() {
            Ok(())
        } else {
            Err(Error::new(
                "tailscale refused",
                format!("run it yourself, perhaps with sudo: {}", self.command()),
            ))
        }
    }
}
