//! Paired devices, and the rules of pairing. No I/O: `store` loads and saves.
//!
//! Only hashes of devices' secrets are kept, and a pairing token works once.

use super::key::PublicKey;
use super::link::Address;
use super::peers::Dial;
use super::{Secret, Token, random_text};
use crate::protocol::api::{Actor, Code, Refusal};
use crate::protocol::lock::Passkey;
use crate::protocol::{DeviceId, limits};
use crate::sys::Result;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// 60 bits: even a reader of `hosts`, who can guess offline, cannot finish in time. So wrong codes are not
/// limited, and nobody can lock out the right one.
const CODE_LENGTH: usize = 12;

/// The content of `~/.reins/hosts`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hosts {
    /// Names the token that keys the hashes. Under another token there are no devices.
    pub token_id: String,
    /// The port that the daemon last held, which key lines allow.
    pub port: Option<u16>,
    /// The port that it chose when the usual one was taken.
    pub spare_port: Option<u16>,
    /// Ports that it holds as well, for devices that were paired there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_ports: Vec<u16>,
    /// Where sshd was at the last pairing through it.
    pub sshd: Option<Address>,
    pub devices: Vec<Device>,
    /// Removed devices, so that revoking one again can be told from a mistyped id.
    pub former_devices: Vec<DeviceId>,
    /// Origins of removed browsers, which may still learn that they were removed.
    pub former_origins: Vec<String>,
}

/// How a device reaches the daemon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeviceKind {
    /// `reins connect`.
    Connect,
    /// An SSH app with its own key.
    Key,
    /// A browser behind a proxy or a forward.
    Browser,
    /// A machine that has joined this one.
    Machine,
    /// A machine that this one has joined.
    Gateway,
}

/// A device, paired or about to be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub id: DeviceId,
    pub kind: DeviceKind,
    pub name: Option<String>,
    /// Unix time in milliseconds. Absent until the pairing is claimed.
    pub paired_at: Option<u64>,
    /// The key in its key line.
    pub key: Option<PublicKey>,
    /// The address by which its browser reaches the daemon.
    pub url: Option<String>,
    /// The port to which its address or forward leads, if the daemon has moved since it was paired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    pub offer: Option<Offer>,
    pub credentials: Vec<Credential>,
    /// Set while app lock is on.
    pub passkey: Option<Passkey>,
    /// The id of a gateway or joined machine, as it gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dial: Option<Dial>,
}

/// A pairing token and its short code, not yet claimed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    token_hash: String,
    code_hash: String,
    /// Unix times in milliseconds.
    made: u64,
    pub expires: u64,
    /// The milliseconds that it gets once Funnel has brought a visitor. Absent from then on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_first_visit: Option<u64>,
}

impl Offer {
    /// The milliseconds that it has left. Setting the clock back ends it, where it would prolong it.
    fn left(&self, now: u64) -> u64 {
        const CORRECTION_MS: u64 = 60_000;
        if now + CORRECTION_MS < self.made { 0 } else { self.expires.saturating_sub(now) }
    }
}

/// One secret of a device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Credential {
    pub hash: String,
    /// The only origin from which a page may use it.
    pub origin: Option<String>,
    /// Held by `reins connect`, beside an SSH key that opens the inbox anyway. App lock passes it by.
    pub terminal: bool,
}

/// What an [`Offer`] hides.
pub struct Invitation {
    pub token: Secret,
    pub code: Secret,
}

/// What a client brings to a claim.
pub struct Claimant<'a> {
    pub token_or_code: &'a str,
    pub secret: &'a Secret,
    pub name: Option<String>,
    pub key: Option<PublicKey>,
    pub origin: Option<String>,
}

impl Device {
    pub fn new(kind: DeviceKind, name: Option<String>) -> Result<Self> {
        let id = DeviceId(random_text(8)?);
        let credentials = Vec::new();
        Ok(Self {
            id,
            kind,
            name,
            paired_at: None,
            key: None,
            url: None,
            port: None,
            offer: None,
            credentials,
            passkey: None,
            machine: None,
            dial: None,
        })
    }

    pub fn is_paired(&self) -> bool {
        self.paired_at.is_some()
    }

    pub fn actor(&self) -> Actor {
        Actor { id: Some(self.id.clone()), name: self.name.clone().unwrap_or_else(|| self.id.to_string()) }
    }

    /// Makes an offer, in place of any earlier one.
    pub fn invite(&mut self, token: &Token, now: u64, lifetime: Duration) -> Result<Invitation> {
        let code = random_text(CODE_LENGTH)?.to_uppercase();
        let invitation = Invitation {
            token: Secret::generate()?,
            code: format!("{}-{}-{}", &code[..4], &code[4..8], &code[8..]).into(),
        };
        self.offer = Some(Offer {
            token_hash: token.hash(invitation.token.expose()),
            code_hash: token.hash(&code),
            made: now,
            expires: now + lifetime.as_millis() as u64,
            after_first_visit: None,
        });
        Ok(invitation)
    }
}

/// A code as it was minted, from the way that a person typed it.
fn normal_code(typed: &str) -> String {
    typed.to_uppercase().replace(['-', ' '], "").replace('O', "0").replace(['I', 'L'], "1")
}

/// Checks a name that a person gave a device.
pub fn valid_name(name: &str) -> Result<String, String> {
    let name = name.trim();
    match name.chars().count() {
        1..=limits::DEVICE_NAME_CHARS if !name.contains(char::is_control) => Ok(name.to_owned()),
        _ => Err(format!("a device's name takes 1 to {} characters, on one line", limits::DEVICE_NAME_CHARS)),
    }
}

impl Hosts {
    pub fn device(&self, id: &DeviceId) -> Option<&Device> {
        self.devices.iter().find(|device| device.id == *id)
    }

    pub fn device_mut(&mut self, id: &DeviceId) -> Option<&mut Device> {
        self.devices.iter_mut().find(|device| device.id == *id)
    }

    /// The device that holds the secret with this hash.
    pub fn holder(&self, hash: &str) -> Option<(&Device, &Credential)> {
        self.devices
            .iter()
            .find_map(|device| Some((device, device.credentials.iter().find(|held| held.hash == hash)?)))
    }

    /// The person's device to which this token or code was offered.
    pub fn invited(&self, token: &Token, token_or_code: &str, now: u64) -> Option<&Device> {
        self.invited_of_any_kind(token, token_or_code, now).filter(|device| !device.kind.is_peer())
    }

    pub(super) fn invited_of_any_kind(
        &self,
        token: &Token,
        token_or_code: &str,
        now: u64,
    ) -> Option<&Device> {
        let (token_hash, code_hash) = (token.hash(token_or_code), token.hash(&normal_code(token_or_code)));
        let fits = |offer: &Offer| {
            offer.left(now) > 0 && (offer.token_hash == token_hash || offer.code_hash == code_hash)
        };
        self.devices.iter().find(|device| device.offer.as_ref().is_some_and(fits))
    }

    /// Spends an offer, and gives its device the claimant's secret.
    pub fn claim(&mut self, token: &Token, claimant: &Claimant, now: u64) -> Result<Device, Refusal> {
        let id = self.invited(token, claimant.token_or_code, now).map(|device| device.id.clone());
        let device = id.and_then(|id| self.device_mut(&id)).ok_or_else(spent)?;
        let terminal = device.kind == DeviceKind::Connect && !device.is_paired();
        if terminal {
            let own_key = claimant.key.clone().filter(|key| Some(key) != device.key.as_ref());
            let needs_key = "this pairing is for reins connect; for a browser, run reins pair --url";
            device.key = Some(own_key.ok_or_else(|| Refusal::invalid(needs_key))?);
        }
        device.offer = None;
        device.paired_at.get_or_insert(now);
        device.name = device.name.take().or_else(|| claimant.name.clone());
        if device.credentials.len() >= limits::CREDENTIALS {
            let oldest_browser = device.credentials.iter().position(|held| !held.terminal);
            device.credentials.remove(oldest_browser.unwrap_or(0));
        }
        let hash = token.hash(claimant.secret.expose());
        device.credentials.push(Credential { hash, origin: claimant.origin.clone(), terminal });
        Ok(device.clone())
    }

    pub fn remove(&mut self, id: &DeviceId) -> Option<Device> {
        let device = self.devices.remove(self.devices.iter().position(|device| device.id == *id)?);
        self.remember_origins(&device.credentials);
        self.former_devices.insert(0, id.clone());
        self.former_devices.truncate(64);
        Some(device)
    }

    /// Ends one secret, and its device if that has no other way in. Returns whether the device is gone.
    pub fn remove_credential(&mut self, hash: &str) -> bool {
        let Some(id) = self.holder(hash).map(|(device, _)| device.id.clone()) else { return true };
        let Some(device) = self.device_mut(&id) else { return true };
        let removed: Vec<_> = device.credentials.extract_if(.., |held| held.hash == hash).collect();
        // A passkey that has been lost must not lock the next browser.
        if device.credentials.iter().all(|held| held.terminal) {
            device.passkey = None;
        }
        let is_unused = device.credentials.is_empty() && device.key.is_none();
        self.remember_origins(&removed);
        is_unused && self.remove(&id).is_some()
    }

    fn remember_origins(&mut self, removed: &[Credential]) {
        for origin in removed.iter().filter_map(|held| held.origin.clone()) {
            self.former_origins.retain(|former| *former != origin);
            self.former_origins.insert(0, origin);
        }
        self.former_origins.truncate(16);
    }

    /// Drops offers that have run out, and devices that had nothing else.
    pub fn expire(&mut self, now: u64) {
        self.devices.retain_mut(|device| {
            device.offer.take_if(|offer| offer.left(now) == 0);
            device.is_paired() || device.offer.is_some()
        });
    }

    pub fn awaits_first_visit(&self) -> bool {
        self.devices
            .iter()
            .any(|device| device.offer.as_ref().is_some_and(|it| it.after_first_visit.is_some()))
    }

    /// Begins the time of the offers that waited for their address to answer.
    pub fn note_first_visit(&mut self, now: u64) {
        for offer in self.devices.iter_mut().filter_map(|device| device.offer.as_mut()) {
            if let Some(lifetime) = offer.after_first_visit.take() {
                offer.expires = offer.expires.min(now + lifetime);
            }
        }
    }

    /// In how many milliseconds the next offer runs out.
    pub fn next_expiry(&self, now: u64) -> Option<u64> {
        self.devices.iter().filter_map(|device| Some(device.offer.as_ref()?.left(now))).min()
    }

    /// Whether a page at this origin is, or was, a paired browser.
    pub fn knows_origin(&self, origin: &str) -> bool {
        let current = self
            .devices
            .iter()
            .flat_map(|device| &device.credentials)
            .filter_map(|held| held.origin.as_ref());
        current.chain(&self.former_origins).any(|known| known == origin)
    }
}

/// The refusal of a token or code that no offer matches.
pub fn spent() -> Refusal {
    Refusal::new(Code::Unpaired, "this pairing is unknown, used or expired; run reins pair again")
}
