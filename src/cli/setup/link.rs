//! Leads a person to the best link that this host has: Tailscale, or else an SSH app.

use super::{SetupProgress, Step};
use crate::cli::sshd_args::read_key;
use crate::cli::{out, pair};
use crate::pairing::key::PublicKey;
use crate::pairing::link::Address;
use crate::pairing::store::Store;
use crate::pairing::tailscale::Tailscale;
use crate::sys::Result;
use crate::sys::paths::Paths;

const MAKE_A_KEY: &str = "
Your phone needs a way to this machine.

iPhone: install Tailscale here and on the phone, then run reins setup again.
iOS stops SSH apps that are not on the screen, so SSH will not do there.

Android: the free SSH app ConnectBot is enough.
  1. Install ConnectBot, open its menu, and choose Manage Pubkeys.
  2. Tap +, name the key reins, choose Ed25519, and tap Generate.
  3. Hold the new key, choose Copy public key, and send that text to this
     machine in any way you like. It is not a secret.
";

pub fn pair(paths: &Paths, mut options: pair::PairOptions, progress: &mut SetupProgress) -> Result<Step> {
    let hosts = Store::peek(paths)?;
    let is_chosen = options.key.is_some() || options.url.is_some() || options.tailscale;
    let names: Vec<_> =
        hosts.devices.iter().filter(|device| device.is_paired()).map(|device| device.actor().name).collect();
    if !names.is_empty() {
        let summary = format!("already paired with {}; reins pair adds another", names.join(", "));
        return Ok(Step::new(false, summary));
    }
    if progress.dry_run {
        return Ok(Step::new(true, "would offer to pair a phone"));
    }
    let (asks, mut notes) = (!progress.json && out::is_interactive(), Vec::new());
    if !is_chosen && let Ok(tailscale) = Tailscale::find(paths, hosts.port()) {
        options.tailscale = if asks { pair::consents(&tailscale) } else { tailscale.is_serving };
        notes.extend((!options.tailscale).then(|| pair::hint(&tailscale)));
    }
    let mut key = options.key.as_deref().map(read_key).transpose()?;
    if !is_chosen && !options.tailscale && !progress.json {
        out::line(MAKE_A_KEY);
        key = if asks { ask_for_key() } else { None };
        if key.is_none() {
            out::line(
                "  4. Save it in a file, and run: reins setup --key FILE\n\nA laptop, or Termux, can instead use reins connect with this:\n",
            );
        }
    }
    let address = key.as_ref().map(|_| options.sshd.address(None)).transpose()?;
    let offered = pair::offer(paths, &options, key)?;
    if !progress.json {
        address.inspect(|address| out::line(connect_the_app(address, hosts.port())));
        offered.print();
    }
    notes.extend(offered.warnings.clone());
    progress.pairing = Some(offered);
    Ok(Step { notes, ..Step::new(true, "offered") })
}

fn ask_for_key() -> Option<PublicKey> {
    loop {
        let pasted = out::prompt("Paste the public key here, or press Enter to pair in another way:");
        match pasted.parse() {
            _ if pasted.is_empty() => return None,
            Ok(key) => return Some(key),
            Err(error) => out::note(error),
        }
    }
}

fn connect_the_app(address: &Address, port: u16) -> String {
    let host = address.routes.first().map_or("HOST", |route| &route.host);
    format!(
        "
Now tell ConnectBot about this machine. A port forward makes reins here look,
to the phone's browser, as if it ran on the phone.
  1. On the host list, tap + and enter: {}@{host}:{}
     Under Use pubkey authentication, choose reins. Save.
  2. Hold the new host, choose Edit port forwards, tap +, and enter:
       Type Local    Source port {port}    Destination 127.0.0.1:{port}
  3. Tap the host to connect. Accept it only if it shows a host key listed below.
  4. Leave ConnectBot running, and scan this with the camera:
",
        address.user, address.port
    )
}
