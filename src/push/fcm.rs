//! Firebase Cloud Messaging, HTTP v1, for a native client of a project that the user owns.

use super::post::{self, HttpPoster};
use super::{PushMessage, PushTransport, jwt};
use crate::protocol::limits;
use crate::protocol::push::{Attempt, Sent};
use crate::sys::ttl_map::TtlMap;
use crate::sys::{Context, Error, Result, clock};
use openssl::pkey::PKey;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::time::Duration;

/// By the private key that each was got with.
static ACCESS_TOKENS: TtlMap<String, String> = TtlMap::new();

/// What we keep of a service account's key file.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Project {
    pub(super) project_id: String,
    client_email: String,
    private_key: String,
    token_uri: String,
    #[serde(default)]
    endpoint: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Fcm {
    pub project: Project,
    /// The client's registration token.
    pub token: String,
}

impl Project {
    pub fn new(key_file: &str, endpoint: &str) -> Result<Self> {
        const WRONG: Error = Error::fixed(
            "that is not a service account's key file",
            "get one in the Firebase console, under Service accounts",
        );
        // serde's own message could quote the private key.
        let project: Self =
            serde_json::from_str(key_file.trim_start_matches('\u{feff}')).map_err(|_| WRONG)?;
        PKey::private_key_from_pem(project.private_key.as_bytes())
            .and_then(|key| key.rsa())
            .map_err(|_| WRONG)?;
        if !project.project_id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.:".contains(&byte)) {
            return Err(WRONG);
        }
        post::address(&project.token_uri).context("token_uri")?;
        post::address(endpoint).context("--endpoint")?;
        Ok(Self { endpoint: endpoint.trim_end_matches('/').into(), ..project })
    }

    /// An access token, or else the attempt that failed to get one.
    fn access_token(&self, poster: &HttpPoster) -> Result<Result<String, Attempt>> {
        if let Some(token) = ACCESS_TOKENS.get(&self.private_key) {
            return Ok(Ok(token));
        }
        let now = clock::unix_ms() / 1000;
        let scope = "https://www.googleapis.com/auth/firebase.messaging";
        let claims = json!({ "iss": self.client_email, "scope": scope, "aud": self.token_uri, "iat": now, "exp": now + 3600 });
        let key = PKey::private_key_from_pem(self.private_key.as_bytes())
            .context("cannot read the service account's key")?;
        let form = format!(
            "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer&assertion={}",
            jwt::sign(&key, &claims)?
        );
        let answer = poster.post(
            &self.token_uri,
            &[("Content-Type", "application/x-www-form-urlencoded")],
            form.as_bytes(),
        );
        let Some(token) = answer.json["access_token"].as_str().filter(|_| answer.status == 200) else {
            let result = Some(answer.attempt.result)
                .filter(|result| *result != Sent::Accepted)
                .unwrap_or(Sent::Refused);
            return Ok(Err(Attempt {
                result,
                detail: format!("no access token: {}", answer.attempt.detail),
                ..answer.attempt
            }));
        };
        let seconds = answer.json["expires_in"].as_u64().unwrap_or(0).min(3600);
        let lifetime = Duration::from_secs(seconds.saturating_sub(60));
        ACCESS_TOKENS.insert(self.private_key.clone(), token.into(), lifetime);
        Ok(Ok(token.into()))
    }
}

impl Fcm {
    pub fn new(project: Project, token: &str) -> Result<Self> {
        let token = token.trim();
        if token.is_empty() || token.len() > 4096 || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("that is not an FCM registration token".into());
        }
        Ok(Self { project, token: token.into() })
    }
}

impl PushTransport for Fcm {
    fn name(&self) -> &'static str {
        "fcm"
    }

    fn through(&self) -> String {
        format!("your own Firebase project {}", self.project.project_id)
    }

    fn send(&self, poster: &HttpPoster, message: &PushMessage) -> Result<Attempt> {
        let bearer = match self.project.access_token(poster)? {
            Ok(token) => format!("Bearer {token}"),
            Err(attempt) => return Ok(attempt),
        };
        // Data alone, so that the Android client runs and can send a receipt. iOS wakes only for an alert.
        let title = message.text();
        let body = json!({ "message": {
            "token": self.token,
            "data": { "title": title, "wake": message.wake, "receipt": message.receipt.as_deref().unwrap_or_default() },
            "android": { "priority": "HIGH", "ttl": format!("{}s", limits::PUSH_LIFETIME.as_secs()) },
            "apns": { "payload": { "aps": { "alert": { "title": title }, "sound": "default", "mutable-content": 1 } } },
        } });
        let url = format!("{}/v1/projects/{}/messages:send", self.project.endpoint, self.project.project_id);
        let answer = poster.post(
            &url,
            &[("Authorization", &bearer), ("Content-Type", "application/json")],
            body.to_string().as_bytes(),
        );
        if answer.status == 401 {
            ACCESS_TOKENS.take(&self.project.private_key);
        }
        // A bare 404 may be a wrong project, which says nothing about the token.
        let mut details = answer.json["error"]["details"].as_array().into_iter().flatten();
        let result = if details.any(|detail| detail["errorCode"] == "UNREGISTERED") {
            Sent::Expired
        } else {
            answer.attempt.result
        };
        // After a 401, the next try gets a new access token.
        let is_temporary = answer.attempt.is_temporary || answer.status == 401;
        let detail = answer.attempt.detail.replace(&self.token, "...");
        Ok(Attempt { result, detail, is_temporary, ..answer.attempt })
    }
}
