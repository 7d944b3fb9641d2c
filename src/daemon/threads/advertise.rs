//! Announces sshd on the LAN as `_reins._tcp`. Nothing that goes wrong here stops the daemon.

use crate::daemon::state::Daemon;
use crate::pairing::link::HostKey;
use crate::pairing::sshd;
use crate::sys::wire::Wire;
use crate::sys::{self, Context, Result};
use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::thread;
use std::time::Duration;

/// libmdns panics on a longer label.
const LABEL_BYTES: usize = 62;

pub fn run(daemon: &Daemon) {
    let mut changes = sys::network_changes()
        .inspect_err(|error| log::warn!("mDNS will not follow network changes: {error}"))
        .ok();
    loop {
        // libmdns joins each interface once, and panics where others would fail.
        let _ = panic::catch_unwind(AssertUnwindSafe(|| {
            let _announcement =
                announce(daemon).inspect_err(|error| log::info!("not advertising for now: {error}"));
            await_change(changes.as_mut());
        }));
        // One change comes as a burst of messages.
        thread::sleep(Duration::from_secs(2));
        if let Some(changes) = &mut changes {
            changes.set_timeout(Duration::from_millis(100));
            let _ = io::copy(changes, &mut io::sink());
        }
    }
}

fn await_change(changes: Option<&mut Wire>) {
    let Some(changes) = changes else {
        loop {
            thread::park()
        }
    };
    let mut message = [0; 4096];
    changes.set_timeout(Duration::MAX);
    while changes.read(&mut message).is_ok_and(|length| !sys::is_network_change(&message[..length])) {}
}

fn announce(daemon: &Daemon) -> Result<(libmdns::Service, libmdns::Responder)> {
    let (user, host) = (sys::username()?, sys::hostname());
    if host.len() > LABEL_BYTES {
        return Err(format!("a host name in mDNS takes at most {LABEL_BYTES} bytes").into());
    }
    let known = daemon.sync_devices().hosts.sshd.clone();
    let port = known.as_ref().map_or_else(sshd::port, |address| address.port);
    let keys = known.map_or_else(
        || sshd::host_keys().unwrap_or_default().iter().map(HostKey::from).collect(),
        |address| address.host_keys,
    );
    let mut records = vec!["v=1".to_owned(), format!("user={}", cut(&user, 200))];
    records.extend(keys.first().map(|key| format!("fp={}", key.fingerprint)));

    let responder =
        libmdns::Responder::new_with_ip_list(Vec::new()).context("there is no multicast route")?;
    // A dot would split the name in two labels.
    let name = format!("{user}@{host}").replace('.', "-");
    let service = responder.register(
        "_reins._tcp",
        cut(&name, LABEL_BYTES),
        port,
        &records.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    Ok((service, responder))
}

fn cut(text: &str, bytes: usize) -> &str {
    (0..=bytes).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}
