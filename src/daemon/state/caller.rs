//! Who a caller is, and whether they are paired and unlocked now.

use super::{Daemon, Paired};
use crate::pairing::devices::{Credential, Device};
use crate::protocol::DeviceId;
use crate::protocol::api::{Actor, Code, Refusal};

/// On whose behalf a request is made.
#[derive(Clone, PartialEq)]
pub enum Caller {
    Anyone,
    Owner,
    /// The forced command, for the device whose key sshd accepted.
    Keyed(DeviceId),
    /// A device of a gateway that this machine has joined.
    Relayed(Actor),
    /// A holder of a device's secret, and perhaps of a key to its app lock. Both are hashed.
    Bearer {
        secret: String,
        key: Option<String>,
    },
}

pub fn unpaired() -> Refusal {
    Refusal::new(Code::Unpaired, "this device is not paired with this machine; run reins pair there")
}

impl Caller {
    /// The device that is calling, and the credential that it used if any.
    pub fn device<'a>(&self, paired: &'a Paired) -> Result<(&'a Device, Option<&'a Credential>), Refusal> {
        match self {
            Self::Owner => return Err(Refusal::forbidden("only a paired device can do that")),
            Self::Anyone => None,
            Self::Relayed(_) => {
                return Err(Refusal::forbidden("ask that of the gateway, which has the pairing"));
            }
            _ if paired.fault.is_some() => paired.check().map(|()| None)?,
            Self::Keyed(id) => {
                paired.hosts.device(id).filter(|device| device.is_paired()).map(|device| (device, None))
            }
            Self::Bearer { secret, .. } => {
                paired.hosts.holder(secret).map(|(device, credential)| (device, Some(credential)))
            }
        }
        .filter(|(device, _)| !device.kind.is_peer())
        .ok_or_else(unpaired)
    }

    /// Whether app lock applies to this caller.
    pub fn has_lock(&self, paired: &Paired) -> bool {
        self.device(paired)
            .is_ok_and(|(device, held)| device.passkey.is_some() && held.is_some_and(|held| !held.terminal))
    }

    /// Who this is, if they may watch and answer right now.
    pub fn actor(&self, daemon: &Daemon, paired: &Paired) -> Result<Actor, Refusal> {
        if *self == Self::Owner {
            return Ok(Actor { id: None, name: "reins inbox".into() });
        }
        if let Self::Relayed(actor) = self {
            paired.check()?;
            let is_listed = actor.id.as_ref().is_some_and(|id| daemon.links.relays(paired, id));
            return is_listed.then(|| actor.clone()).ok_or_else(unpaired);
        }
        let (device, _) = self.device(paired)?;
        if self.has_lock(paired) && !daemon.unlocks.is_open(self) {
            return Err(Refusal::new(Code::Locked, "the app is locked; unlock it with your passkey"));
        }
        Ok(device.actor())
    }
}
