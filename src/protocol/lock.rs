//! App lock: a passkey that the daemon checks before a device's secret is good for anything.
//!
//! | Route | Works while locked | Body | Response |
//! |---|---|---|---|
//! | `POST /v1/lock` | no | [`Passkey`] | [`Unlocked`] |
//! | `DELETE /v1/lock` | no | | `{}` |
//! | `POST /v1/challenge` | yes | | [`Challenge`] |
//! | `POST /v1/unlock` | yes | [`Assertion`] | [`Unlocked`] |
//! | `DELETE /v1/unlock` | yes | | `{}` |
//!
//! Unpairing and `POST /v1/receipt` work while locked too. Every other route answers `locked`
//! unless the bearer is `SECRET.KEY`. Binary fields are unpadded base64url.

use serde::{Deserialize, Serialize};

/// Turns the lock on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passkey {
    /// The credential's raw id.
    pub id: String,
    /// SubjectPublicKeyInfo, from `getPublicKey()`: ES256, RS256 or Ed25519.
    pub public_key: String,
}

/// Good for one [`Assertion`], for two minutes.
#[derive(Debug, Serialize, Deserialize)]
pub struct Challenge {
    /// 16 bytes. Join those of several machines end to end, and one gesture unlocks them all.
    pub challenge: String,
    /// The [`Passkey::id`] to ask for.
    pub passkey: String,
}

/// What `navigator.credentials.get()` returned. The user must have been verified.
#[derive(Debug, Serialize, Deserialize)]
pub struct Assertion {
    pub client_data: String,
    pub authenticator_data: String,
    pub signature: String,
}

/// Keep it in memory only. It lapses five minutes after the client was last `present`, and with the
/// daemon; the stream then ends with `closed`.
#[derive(Serialize, Deserialize)]
pub struct Unlocked {
    pub key: String,
    /// 32 bytes that are the same at each unlock with this secret, for encrypting what the client stores.
    pub storage_key: String,
}
