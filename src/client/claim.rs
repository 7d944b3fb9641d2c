//! What can be done with a pairing link. Its token is spent only once all else is known to work.

use super::api::{Api, ApiError};
use super::machines::{self, SavedMachine};
use crate::pairing::key::PrivateKey;
use crate::pairing::link::Link;
use crate::protocol::api::{Claim, Claimed};
use crate::ssh::Tunnel;
use crate::sys::Result;
use crate::sys::paths::Paths;
use serde::de::IgnoredAny;

/// Swaps the link's key and token for a key and secret of our own, and saves the machine.
pub fn claim(paths: &Paths, link: &Link, name: &str) -> Result<SavedMachine> {
    const REFUSED: &str = "this pairing is used, expired or revoked. If you claimed it here, run reins \
                           connect without it; otherwise run reins pair again, or reins doctor, on that machine";
    machines::check_writable(paths)?;
    let key = PrivateKey::generate()?;
    let claim = Claim { name: Some(name.into()), key: Some(key.public()?.to_string()) };
    let tunnel = Tunnel::dial(&link.address, None, &link.key, REFUSED)?;
    let Claimed { machine, secret, .. } =
        Api::new(tunnel.connect()?, Some(link.token.clone())).post("/v1/claim", &claim)?;
    let saved = SavedMachine {
        id: machine.id,
        name: machine.name,
        address: link.address.clone(),
        route: tunnel.route.clone(),
        key,
        secret: secret.into(),
        web_port: None,
    };
    machines::save(paths, &saved)?;
    Ok(saved)
}

/// Proves that sshd lets the link's key in, runs its command and forwards to the daemon. It claims
/// nothing. An error names the step that failed.
pub fn probe(link: &Link) -> Result<()> {
    const REFUSED: &str = "check PubkeyAuthentication, AuthorizedKeysFile and AllowUsers in sshd_config, and \
                           that only you can write your home, ~/.ssh and authorized_keys";
    let tunnel = Tunnel::dial(&link.address, None, &link.key, REFUSED)?;
    // Without a credential the daemon refuses, which shows that it is there.
    match Api::new(tunnel.connect()?, None).get::<IgnoredAny>("/v1/status") {
        Err(ApiError::Link(error)) => Err(format!("sshd forwards, but not to the daemon: {error}").into()),
        _ => Ok(()),
    }
}
