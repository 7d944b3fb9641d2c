//! Web Push (RFC 8030), encrypted (RFC 8291) and signed (RFC 8292), to Apple's stricter rules: always
//! a body, a TTL above 0, no `Topic`, and a subject whose host resolves.

use super::post::{self, HttpPoster};
use super::{PushMessage, PushTransport, jwt};
use crate::protocol::limits;
use crate::protocol::push::{Attempt, Sent, WebSubscription};
use crate::sys::ttl_map::TtlMap;
use crate::sys::{self, Context, Error, Result, clock};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use openssl::bn::BigNumContext;
use openssl::derive::Deriver;
use openssl::ec::{EcGroup, EcKey, EcPoint, PointConversionForm};
use openssl::error::ErrorStack;
use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::pkey::{PKey, Private, Public};
use openssl::sign::Signer;
use openssl::symm::{Cipher, encrypt_aead};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::time::Duration;

/// A real contact would tell the service who is pushing, so this names nobody. Apple refuses a subject
/// at a local or reserved name, and takes an https address.
const SUBJECT: &str = "https://www.rfc-editor.org/info/rfc8292";
/// Every body is padded to this, so that its length says nothing.
const PADDED_BYTES: usize = 1024;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct WebPush(pub WebSubscription);

/// A subscription's keys, decoded.
struct Keys {
    browser: PKey<Public>,
    browser_point: Vec<u8>,
    auth: Vec<u8>,
    vapid: PKey<Private>,
}

/// Whether `host` belongs to a browser maker's push service.
fn is_push_service(host: &str) -> bool {
    let numbered_google = host.strip_prefix("jmt").and_then(|rest| rest.strip_suffix(".google.com"));
    host == "fcm.googleapis.com"
        || numbered_google
            .is_some_and(|number| !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()))
        || [".push.apple.com", ".push.services.mozilla.com", ".notify.windows.com"]
            .iter()
            .any(|domain| host.ends_with(domain))
}

impl WebPush {
    /// Accepts what a phone sent, if it leads to a known push service or to one of the owner's `hosts`.
    pub fn new(subscription: WebSubscription, hosts: &[String]) -> Result<Self> {
        let uri = post::address(&subscription.endpoint)?;
        let authority = uri.authority().map_or("", |authority| authority.as_str());
        let is_plain = authority.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-:".contains(&byte));
        if uri.scheme_str() != Some("https")
            || !is_plain
            || !(is_push_service(authority) || hosts.iter().any(|host| host == authority))
        {
            return Err(Error::fixed(
                "that is not a known push service",
                "the machine's owner can allow it with reins serve --push-host",
            ));
        }
        post::address(subscription.navigate.split('#').next().unwrap_or_default())?;
        if subscription.endpoint.len() > 4096
            || json!(subscription.navigate).to_string().len() > limits::NAME_BYTES
        {
            return Err("the subscription's address is too long".into());
        }
        let web = Self(subscription);
        web.keys().map(|_| web)
    }

    fn keys(&self) -> Result<Keys> {
        let decode = |text: &str| BASE64_URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).ok();
        let keys = || {
            let (group, browser_point) = (curve().ok()?, decode(&self.0.p256dh)?);
            let point = EcPoint::from_bytes(&group, &browser_point, &mut *BigNumContext::new().ok()?).ok()?;
            let browser = PKey::from_ec_key(EcKey::from_public_key(&group, &point).ok()?).ok()?;
            let vapid = PKey::private_key_from_der(&decode(&self.0.vapid)?).ok()?;
            let auth = decode(&self.0.auth).filter(|auth| auth.len() == 16)?;
            let is_p256 = vapid.ec_key().ok()?.group().curve_name() == group.curve_name();
            (is_p256 && browser_point.len() == 65).then_some(Keys { browser, browser_point, auth, vapid })
        };
        Ok(keys().ok_or("the subscription's keys are not valid P-256 keys")?)
    }

    /// Apple asks that a token be renewed at most once an hour.
    fn authorization(&self, vapid: &PKey<Private>) -> Result<String> {
        static TOKENS: TtlMap<String, String> = TtlMap::new();
        const HOUR: u64 = 3600;
        let audience = format!("https://{}", post::host(&self.0.endpoint));
        let public = BASE64_URL_SAFE_NO_PAD.encode(point(vapid).context("cannot read the VAPID key")?);
        let purpose = format!("{audience} {public}");
        if let Some(header) = TOKENS.get(&purpose) {
            return Ok(header);
        }
        let claims = json!({ "aud": audience, "exp": clock::unix_ms() / 1000 + 12 * HOUR, "sub": SUBJECT });
        let header = format!("vapid t={}, k={public}", jwt::sign(vapid, &claims)?);
        TOKENS.insert(purpose, header.clone(), Duration::from_secs(6 * HOUR));
        Ok(header)
    }
}

impl PushTransport for WebPush {
    fn name(&self) -> &'static str {
        "web"
    }

    fn through(&self) -> String {
        format!("the relay {}", post::host(&self.0.endpoint))
    }

    fn is_encrypted(&self) -> bool {
        true
    }

    fn send(&self, poster: &HttpPoster, message: &PushMessage) -> Result<Attempt> {
        // Safari shows this declarative form by itself, and lets its service worker see only the
        // notification. Other browsers hand the worker all of it. The worker runs only for a
        // mutable push, which iOS up to 26.0 reads inside the notification, and later ones beside it.
        let data = json!({ "wake": message.wake, "receipt": message.receipt });
        let notification = json!({ "title": message.wake.title(), "body": message.machine, "navigate": self.0.navigate, "data": data, "mutable": true });
        let text = json!({ "web_push": 8030, "notification": notification, "mutable": true });
        let keys = self.keys()?;
        let body =
            encrypt(&keys, &sys::random()?, text.to_string().into()).context("cannot encrypt the push")?;
        let (authorization, lifetime) =
            (self.authorization(&keys.vapid)?, limits::PUSH_LIFETIME.as_secs().to_string());
        let headers = [
            ("Authorization", &authorization[..]),
            ("Content-Encoding", "aes128gcm"),
            ("Content-Type", "application/octet-stream"),
            ("TTL", &lifetime),
            ("Urgency", "high"),
        ];
        let answer = poster.post(&self.0.endpoint, &headers, &body);
        Ok(if matches!(answer.status, 404 | 410) {
            Attempt { result: Sent::Expired, ..answer.attempt }
        } else {
            answer.attempt
        })
    }
}

fn curve() -> Result<EcGroup, ErrorStack> {
    EcGroup::from_curve_name(Nid::X9_62_PRIME256V1)
}

fn point(key: &PKey<Private>) -> Result<Vec<u8>, ErrorStack> {
    let key = key.ec_key()?;
    key.public_key().to_bytes(key.group(), PointConversionForm::UNCOMPRESSED, &mut *BigNumContext::new()?)
}

/// HKDF-SHA-256, for outputs of one block.
fn hkdf(salt: &[u8], secret: &[u8], info: &[&[u8]]) -> Result<Vec<u8>, ErrorStack> {
    let hmac = |key: &[u8], data: &[u8]| {
        Signer::new(MessageDigest::sha256(), &*PKey::hmac(key)?)?.sign_oneshot_to_vec(data)
    };
    hmac(&hmac(salt, secret)?, &[&info.concat()[..], &[1]].concat())
}

/// One `aes128gcm` record, with its header.
fn encrypt(keys: &Keys, salt: &[u8; 16], mut text: Vec<u8>) -> Result<Vec<u8>, ErrorStack> {
    const LAST_RECORD: u8 = 2;
    let ours = PKey::from_ec_key(EcKey::generate(&*curve()?)?)?;
    let our_point = point(&ours)?;
    let mut exchange = Deriver::new(&ours)?;
    exchange.set_peer(&keys.browser)?;
    let secret =
        hkdf(&keys.auth, &exchange.derive_to_vec()?, &[b"WebPush: info\0", &keys.browser_point, &our_point])?;
    let key = hkdf(salt, &secret, &[b"Content-Encoding: aes128gcm\0"])?;
    let nonce = hkdf(salt, &secret, &[b"Content-Encoding: nonce\0"])?;
    text.push(LAST_RECORD);
    text.resize(text.len().max(PADDED_BYTES), 0);
    let mut tag = [0; 16];
    let sealed = encrypt_aead(Cipher::aes_128_gcm(), &key[..16], Some(&nonce[..12]), &[], &text, &mut tag)?;
    Ok([&salt[..], &4096u32.to_be_bytes(), &[our_point.len() as u8], &our_point, &sealed, &tag].concat())
}
