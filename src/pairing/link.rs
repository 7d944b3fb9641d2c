//! The text of a pairing QR: all that `reins connect` needs to find, verify and claim a machine.
//!
//! ```text
//! reins://USER@ROUTE,ROUTE/PORT/TOKEN/KEY/FAMILY:HASH,FAMILY:HASH
//! ```
//!
//! It avoids characters that a shell treats specially, so that it can be pasted without quotes.

use super::Secret;
use super::key::{PrivateKey, PublicKey};
use crate::sys::{Error, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// Where a machine's sshd is, and how to know it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub user: String,
    pub routes: Vec<SshRoute>,
    /// For routes that name no port of their own.
    pub port: u16,
    pub host_keys: Vec<HostKey>,
    /// The name for which the client's own ssh has a jump host or a ProxyCommand. A link never holds one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
}

/// A host name or IP address.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SshRoute {
    pub host: String,
    pub port: Option<u16>,
}

/// A pinned host key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostKey {
    /// `ed25519`, `ecdsa` or `rsa`.
    pub family: String,
    /// `SHA256:…`.
    pub fingerprint: String,
}

impl From<&PublicKey> for HostKey {
    fn from(key: &PublicKey) -> Self {
        Self { family: key.family().into(), fingerprint: key.fingerprint() }
    }
}

/// One pairing, ready to claim.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub address: Address,
    pub token: Secret,
    /// Good only for claiming.
    pub key: PrivateKey,
}

impl Link {
    pub fn text(&self) -> Secret {
        let Address { user, routes, port, host_keys, .. } = &self.address;
        let user = utf8_percent_encode(user, ESCAPED);
        let routes = routes.iter().map(SshRoute::to_string).collect::<Vec<_>>().join(",");
        let pin = |key: &HostKey| key.fingerprint.replacen("SHA256", &key.family, 1);
        let pins = host_keys.iter().map(pin).collect::<Vec<_>>().join(",");
        format!("reins://{user}@{routes}/{port}/{}/{}/{pins}", self.token.expose(), self.key.0.expose())
            .into()
    }

    fn parse(text: &str) -> Option<Self> {
        let (user, rest) = text.strip_prefix("reins://")?.split_once('@')?;
        let [routes, port, token, key, pins] = rest.splitn(5, '/').collect::<Vec<_>>()[..] else {
            return None;
        };
        let pin = |pin: &str| {
            let (family, hash) = pin.split_once(':').filter(|(_, hash)| hash.len() == 43)?;
            let family = ["ed25519", "ecdsa", "rsa"].into_iter().find(|known| *known == family)?;
            Some(HostKey { family: family.into(), fingerprint: format!("SHA256:{hash}") })
        };
        let address = Address {
            user: percent_decode_str(user)
                .decode_utf8()
                .ok()
                .filter(|user| !user.contains(char::is_control))?
                .into(),
            routes: routes.split(',').map(|route| route.parse().ok()).collect::<Option<_>>()?,
            port: port.parse().ok()?,
            host_keys: pins.split(',').map(pin).collect::<Option<_>>()?,
            via: None,
        };
        let key = PrivateKey(key.to_owned().into());
        let sound = key.public().is_ok() && token.chars().all(|c| c.is_ascii_alphanumeric());
        sound.then(|| Self { address, token: token.to_owned().into(), key })
    }
}

impl FromStr for Link {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // A link copied from a terminal often brings the line breaks of its wrapping along.
        let text: String = text.split_whitespace().collect();
        Self::parse(&text).ok_or_else(|| {
            Error::fixed(
                "that is not a whole pairing link",
                "copy all of the reins://… text that reins pair prints",
            )
        })
    }
}

impl FromStr for SshRoute {
    type Err = Error;

    /// Reads `HOST`, `HOST:PORT`, `IPV6` or `[IPV6]:PORT`.
    fn from_str(text: &str) -> Result<Self> {
        let is_v6 = |host: &str| host.parse::<Ipv6Addr>().is_ok();
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !is_v6(text) && !text.ends_with(']') => (host, Some(port.parse())),
            _ => (text, None),
        };
        let host = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
        let is_name =
            !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        match port.transpose() {
            Ok(port) if is_name || is_v6(host) => Ok(Self { host: host.into(), port }),
            _ => Err(format!("{text:?} is not a host name or IP address, with or without :PORT").into()),
        }
    }
}

impl fmt::Display for SshRoute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            None => f.write_str(&self.host),
            Some(port) if self.host.contains(':') => write!(f, "[{}]:{port}", self.host),
            Some(port) => write!(f, "{}:{port}", self.host),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link() -> Link {
        let key = PrivateKey::generate().unwrap();
        let routes = ["192.0.2.1", "box.example:2222", "2001:db8::1", "[2001:db8::2]:22"];
        let address = Address {
            user: "zoë@corp/x".into(),
            routes: routes.map(|route| route.parse().unwrap()).into(),
            port: 22,
            host_keys: vec![(&key.public().unwrap()).into()],
            via: None,
        };
        Link { address, token: Secret::generate().unwrap(), key }
    }

    #[test]
    fn a_link_survives_being_wrapped_and_copied() {
        let link = link();
        let mut text = link.text().expose().to_owned();
        text.insert_str(80, "\r\n  ");
        assert_eq!(text.parse(), Ok(link));
    }

    #[test]
    fn a_link_that_was_cut_short_is_refused() {
        let text = link().text();
        for end in 0..text.expose().len() {
            assert!(text.expose()[..end].parse::<Link>().is_err(), "{end}");
        }
    }
}
