//! `~/.reins/tailscale`: what reins has had Tailscale serve.

use super::{Audience, ServeConfig};
use crate::sys::paths::Paths;
use crate::sys::{Result, stored};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const VERSION: u32 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ServeReceipt {
    /// The machine's name on the tailnet.
    pub name: String,
    pub https_port: u16,
    /// The daemon's port.
    pub port: u16,
    #[serde(default)]
    pub audience: Audience,
    /// The command that did it, which the `PATH` of cron or `su` may lack.
    pub program: PathBuf,
}

impl ServeReceipt {
    /// Whether it is still served as reins left it.
    pub fn holds(&self, config: &ServeConfig) -> bool {
        config.target(&self.name, self.https_port) == Some(self.port)
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct ServeReceipts {
    served: Vec<ServeReceipt>,
}

pub fn load(paths: &Paths) -> Result<Vec<ServeReceipt>> {
    Ok(stored::load::<ServeReceipts>(&paths.tailscale(), VERSION)?.served)
}

pub fn add(paths: &Paths, receipt: &ServeReceipt) -> Result<()> {
    stored::update(&paths.tailscale(), VERSION, |receipts: &mut ServeReceipts| {
        receipts.served.retain(|other| other != receipt);
        receipts.served.push(receipt.clone());
    })
}

pub fn retain(paths: &Paths, keeps: impl Fn(&ServeReceipt) -> bool) -> Result<()> {
    stored::update(&paths.tailscale(), VERSION, |receipts: &mut ServeReceipts| receipts.served.retain(&keeps))
}
