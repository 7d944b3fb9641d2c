//! SSH keys: the Ed25519 keys that reins mints, and public keys as OpenSSH writes them.

use super::Secret;
use crate::sys::{self, Context, Error, Result};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use openssl::pkey::{Id, PKey, Private};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// An Ed25519 private key, kept as its seed in base64url.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PrivateKey(pub Secret);

impl PrivateKey {
    pub fn generate() -> Result<Self> {
        Ok(Self(BASE64_URL_SAFE_NO_PAD.encode(sys::random::<32>()?).into()))
    }

    fn load(&self) -> Result<PKey<Private>> {
        let seed = BASE64_URL_SAFE_NO_PAD.decode(self.0.expose()).map_err(|_| "the SSH key is damaged")?;
        Ok(PKey::private_key_from_raw_bytes(&seed, Id::ED25519).map_err(|_| "the SSH key is damaged")?)
    }

    /// The form that libssh2 takes from memory.
    pub fn pem(&self) -> Result<Secret> {
        let pem = self.load()?.private_key_to_pem_pkcs8().context("cannot encode the SSH key")?;
        Ok(String::from_utf8_lossy(&pem).into_owned().into())
    }

    pub fn public(&self) -> Result<PublicKey> {
        let point = self.load()?.raw_public_key().context("cannot encode the SSH key")?;
        let blob = [b"\0\0\0\x0bssh-ed25519\0\0\0\x20", &point[..]].concat();
        Ok(PublicKey { kind: "ssh-ed25519".into(), blob })
    }
}

/// A public key, without options or comment, so that it is safe to put in a key line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PublicKey {
    kind: String,
    blob: Vec<u8>,
}

impl PublicKey {
    /// The family that an SSH handshake chooses between: `ed25519`, `ecdsa` or `rsa`.
    pub fn family(&self) -> &'static str {
        ["ed25519", "ecdsa"].into_iter().find(|family| self.kind.contains(family)).unwrap_or("rsa")
    }

    /// As `ssh-keygen -l` prints it.
    pub fn fingerprint(&self) -> String {
        fingerprint(&crate::sys::sha256([&self.blob]))
    }
}

/// A key's SHA-256 hash, as `ssh-keygen -l` prints it.
pub fn fingerprint(hash: &[u8]) -> String {
    format!("SHA256:{}", BASE64_STANDARD_NO_PAD.encode(hash))
}

impl FromStr for PublicKey {
    type Err = Error;

    /// Reads `TYPE BASE64 [COMMENT]`.
    fn from_str(text: &str) -> Result<Self> {
        const KINDS: [&str; 7] = [
            "ssh-ed25519",
            "ssh-rsa",
            "ecdsa-sha2-nistp256",
            "ecdsa-sha2-nistp384",
            "ecdsa-sha2-nistp521",
            "sk-ssh-ed25519@openssh.com",
            "sk-ecdsa-sha2-nistp256@openssh.com",
        ];
        if text.contains("PRIVATE KEY") {
            return Err(Error::fixed(
                "that is a private key",
                "give the public one, whose name ends in .pub",
            ));
        }
        if text.contains("BEGIN SSH2 PUBLIC KEY") {
            return Err(Error::fixed(
                "that key is in RFC 4716 format",
                "convert it with ssh-keygen -i -f FILE",
            ));
        }
        let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        let mut keys = lines.by_ref().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let mut words = keys.next().unwrap_or_default().split_whitespace();
        if keys.next().is_some() {
            return Err(Error::fixed("there is more than one line", "give one public key, on one line"));
        }
        let kind = words.next().filter(|kind| KINDS.contains(kind));
        let blob = words.next().and_then(|blob| BASE64_STANDARD.decode(blob).ok());
        match kind.zip(blob) {
            Some((kind, blob)) if is_whole(kind, &blob) => Ok(Self { kind: kind.into(), blob }),
            _ => Err("that is not a whole OpenSSH public key, such as `ssh-ed25519 AAAA…`".into()),
        }
    }
}

/// Whether `blob` is a run of length-prefixed fields, of which the first is `kind`.
fn is_whole(kind: &str, mut blob: &[u8]) -> bool {
    let mut fields = Vec::new();
    while let Some((length, rest)) = blob.split_first_chunk() {
        let Some((field, rest)) = rest.split_at_checked(u32::from_be_bytes(*length) as usize) else { break };
        fields.push(field);
        blob = rest;
    }
    blob.is_empty() && fields.len() > 1 && fields[0] == kind.as_bytes()
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, BASE64_STANDARD.encode(&self.blob))
    }
}

impl TryFrom<String> for PublicKey {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        key.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_read_as_people_save_it_and_nothing_else_gets_through() {
        let key = PrivateKey::generate().unwrap().public().unwrap();
        for text in
            [format!("{key}"), format!("\u{feff}{key} me@phone\r\n"), format!("# mine\n\n  {key}\t\n\n")]
        {
            assert_eq!(text.parse(), Ok(key.clone()), "{text:?}");
        }
        let cut = &key.to_string()[..72];
        let relabelled = key.to_string().replace("ssh-ed25519", "ssh-rsa");
        for text in ["", cut, &relabelled, &format!("command=\"sh\" {key}"), &format!("{key}\n{key}")] {
            assert!(text.parse::<PublicKey>().is_err(), "{text:?}");
        }
    }
}
