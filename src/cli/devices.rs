//! `reins devices`.

use super::out;
use crate::pairing::devices::{Device, DeviceKind};
use crate::pairing::store::Store;
use crate::protocol::DeviceId;
use crate::protocol::api::Status;
use crate::sys::paths::Paths;
use crate::sys::{Result, clock};
use serde::Serialize;

/// List paired devices, gateways and joined machines
#[derive(clap::Args)]
#[command(after_help = "Example:\n  reins devices --json | jq -r '.devices[].id'")]
pub struct DevicesArgs {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct DeviceRow {
    id: DeviceId,
    name: String,
    kind: DeviceKind,
    /// `pending`, `offline`, `connected` or `attached`.
    state: &'static str,
    paired_at: Option<u64>,
    fingerprint: Option<String>,
    url: Option<String>,
    locked: bool,
}

fn list(device: Device, status: Option<&Status>) -> DeviceRow {
    let state = match status.and_then(|status| status.presence_of(&device.id)) {
        _ if !device.is_paired() => "pending",
        None if status.and_then(|status| status.link_to(&device.id)).is_some_and(|link| link.online) => {
            "connected"
        }
        None => "offline",
        Some(false) => "connected",
        Some(true) => "attached",
    };
    let (name, locked) = (device.actor().name, device.passkey.is_some());
    let Device { id, kind, paired_at, key, url, .. } = device;
    DeviceRow { id, name, kind, state, paired_at, fingerprint: key.map(|key| key.fingerprint()), url, locked }
}

pub fn run(args: &DevicesArgs) -> Result<()> {
    let paths = Paths::from_env()?;
    let status = super::status(&paths).ok();
    let devices: Vec<_> =
        Store::peek(&paths)?.devices.into_iter().map(|device| list(device, status.as_ref())).collect();
    if args.json {
        out::json(&serde_json::json!({ "devices": devices }));
    } else if devices.is_empty() {
        out::line("No device is paired. Pair one with reins pair.");
    } else {
        let row = |device: DeviceRow| {
            let link = match device.kind {
                DeviceKind::Connect => "reins connect".into(),
                DeviceKind::Machine => "joined this machine".into(),
                DeviceKind::Gateway => "gateway of this machine".into(),
                DeviceKind::Key => "SSH app".into(),
                DeviceKind::Browser => device.url.unwrap_or_default(),
            };
            [
                device.id.0,
                device.name,
                device.state.into(),
                device.paired_at.map_or("-".into(), clock::local),
                link,
            ]
        };
        out::table(["ID", "NAME", "STATE", "PAIRED", "LINK"], devices.into_iter().map(row));
    }
    Ok(())
}
