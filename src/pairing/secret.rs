//! Secrets, which cannot be printed by accident, and the token that keys every stored hash.

use crate::sys::paths::Paths;
use crate::sys::{self, Result, file, sha256};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use std::fmt;

const LENGTH: usize = 48;

/// Up to 64 random characters of 5 bits each, with none that look like another.
pub fn random_text(length: usize) -> Result<String> {
    const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    Ok(sys::random::<64>()?[..length].iter().map(|byte| ALPHABET[usize::from(byte % 32)] as char).collect())
}

/// Text that grants access. It has no `Display`, and its `Debug` hides it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secret(String);

impl Secret {
    pub fn generate() -> Result<Self> {
        random_text(LENGTH).map(Self)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// The content of `~/.reins/token`. It never leaves the process that read it.
#[derive(Clone, Debug)]
pub struct Token(Secret);

impl Token {
    /// The token, unless reins has never run here.
    pub fn load(paths: &Paths) -> Result<Option<Self>> {
        Ok(Self::parse(file::read(&paths.token(), 4096)?.as_deref()))
    }

    pub fn load_or_create(paths: &Paths) -> Result<Self> {
        if let Some(token) = Self::load(paths)? {
            return Ok(token);
        }
        paths.create_state()?;
        let mut token = Self(Secret::generate()?);
        file::update(&paths.token(), 4096, |old| {
            token = Self::parse(old).unwrap_or_else(|| token.clone());
            Ok(Some(token.0.expose().into()))
        })?;
        Ok(token)
    }

    fn parse(bytes: Option<&[u8]>) -> Option<Self> {
        let text = String::from_utf8_lossy(bytes?);
        let text = text.trim_start_matches('\u{feff}').trim_ascii();
        (!text.is_empty()).then(|| Self(Secret(text.into())))
    }

    /// A tag over `parts` that only a holder of the token can make.
    pub fn mac(&self, parts: &[&[u8]]) -> [u8; 32] {
        hmac(self.0.expose().as_bytes(), parts)
    }

    /// What is stored in place of a secret.
    pub fn hash(&self, secret: &str) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(self.mac(&[b"secret:", secret.as_bytes()]))
    }

    /// A public name for this token, and so for the machine.
    pub fn id(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(&self.mac(&[b"id"])[..12])
    }
}

/// HMAC-SHA-256 on OpenSSL's bare hash. OpenSSL's own HMAC first loads its providers, which would add about
/// 0.8 ms to each hook, or 0.2 ms with unsafe code that skips part of its start-up. A test compares the two.
pub(super) fn hmac(key: &[u8], parts: &[&[u8]]) -> [u8; 32] {
    let mut block = [0; 64];
    match block.get_mut(..key.len()) {
        Some(start) => start.copy_from_slice(key),
        None => block[..32].copy_from_slice(&sha256([key])),
    }
    let inner = sha256([&block.map(|byte| byte ^ 0x36)[..]].into_iter().chain(parts.iter().copied()));
    sha256([&block.map(|byte| byte ^ 0x5c)[..], &inner])
}

#[cfg(test)]
mod tests {
    use openssl::{hash::MessageDigest, pkey::PKey, sign::Signer};

    #[test]
    fn hmac_agrees_with_openssl() {
        for length in [1, 32, 48, 64, 65, 200] {
            let key = vec![7; length];
            let pkey = PKey::hmac(&key).unwrap();
            let expected =
                Signer::new(MessageDigest::sha256(), &pkey).unwrap().sign_oneshot_to_vec(b"one two");
            assert_eq!(super::hmac(&key, &[b"one", b" two"])[..], expected.unwrap());
        }
    }
}
