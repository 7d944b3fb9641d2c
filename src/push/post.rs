//! One POST to a push service, and what its answer means.
//!
//! Addresses are secrets, so no error or detail from here repeats one.

use crate::protocol::limits;
use crate::protocol::push::{Attempt, Sent};
use crate::sys::{Result, clock};
use serde_json::Value;
use std::time::{Duration, SystemTime};
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};

/// A redirect is not followed: it would lead past the list of hosts that a phone may name. The proxy
/// variables are, since some hosts have no other way out.
pub fn agent() -> ureq::Agent {
    let tls =
        TlsConfig::builder().provider(TlsProvider::NativeTls).root_certs(RootCerts::PlatformVerifier).build();
    let config = ureq::Agent::config_builder()
        .tls_config(tls)
        .max_redirects(0)
        .http_status_as_error(false)
        .user_agent("reins");
    config.proxy(ureq::Proxy::try_from_env()).build().into()
}

/// Parses an http or https address.
pub fn address(text: &str) -> Result<Uri> {
    let uri = text
        .parse::<Uri>()
        .ok()
        .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some());
    Ok(uri.ok_or("that is not an http or https address")?)
}

/// The host and port of an address, which are no secret.
pub fn host(text: &str) -> String {
    let authority =
        address(text).ok().and_then(|uri| Some(uri.authority()?.as_str().rsplit('@').next()?.to_owned()));
    authority.unwrap_or_default()
}

pub fn attempt(result: Sent, detail: &str) -> Attempt {
    // The service's own words: kept to plain ASCII, since they go to terminals and logs.
    let detail = detail
        .chars()
        .map(|c| if c.is_ascii_graphic() { c } else { ' ' })
        .take(limits::SUMMARY_CHARS)
        .collect::<String>();
    Attempt {
        at: clock::unix_ms(),
        result,
        detail: detail.trim().into(),
        retry_at: None,
        is_temporary: false,
    }
}

/// Makes the POSTs of one round of sending.
pub struct HttpPoster<'a> {
    pub agent: &'a ureq::Agent,
    pub deadline: Duration,
}

/// What came back.
pub struct PostResponse {
    /// 0 if no response did.
    pub status: u16,
    pub json: Value,
    /// As the status alone would have it. Only a transport knows which status means "expired".
    pub attempt: Attempt,
}

impl HttpPoster<'_> {
    pub fn post(&self, url: &str, headers: &[(&str, &str)], body: &[u8]) -> PostResponse {
        let request =
            headers.iter().fold(self.agent.post(url), |request, (name, value)| request.header(*name, *value));
        let left = self.deadline.saturating_sub(clock::now());
        let mut response = match request.config().timeout_global(Some(left)).build().send(body) {
            Ok(response) => response,
            Err(error) => {
                return PostResponse { status: 0, json: Value::Null, attempt: failure(url, &error) };
            }
        };
        let status = response.status().as_u16();
        let retry_after =
            response.headers().get("retry-after").and_then(|value| seconds_to_wait(value.to_str().ok()?));
        let text = response
            .body_mut()
            .with_config()
            .limit(1 << 16)
            .lossy_utf8(true)
            .read_to_string()
            .unwrap_or_default();
        let json: Value = serde_json::from_str(&text).unwrap_or_default();
        let result = match status {
            200..300 => Sent::Accepted,
            429 | 503 => Sent::Throttled,
            _ => Sent::Refused,
        };
        let reason = if result == Sent::Accepted { "" } else { stated_reason(&json, &text) };
        let reason = without_secrets(reason, url, headers);
        let mut attempt = attempt(result, &format!("HTTP {status} {reason}"));
        attempt.is_temporary = matches!(status, 408 | 429 | 500..);
        attempt.retry_at =
            retry_after.filter(|_| attempt.is_temporary).map(|seconds| attempt.at + seconds.min(3600) * 1000);
        PostResponse { status, json, attempt }
    }
}

/// `Retry-After` is a number of seconds or a date.
fn seconds_to_wait(value: &str) -> Option<u64> {
    let until = || httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok();
    value.parse().ok().or_else(|| Some(until()?.as_secs() + 1))
}

/// Each service has its own place for it. A page of HTML is none.
fn stated_reason<'a>(json: &'a Value, text: &'a str) -> &'a str {
    let places = ["/error/message", "/error_description", "/reason", "/message", "/error"];
    let plain = if json.is_null() && !text.contains('<') { text } else { "" };
    places.into_iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(plain)
}

/// Some services quote the address or the credential that they refuse.
fn without_secrets(reason: &str, url: &str, headers: &[(&str, &str)]) -> String {
    let authorization = headers.iter().find(|(name, _)| *name == "Authorization");
    let secrets = [url.rsplit('/').next(), authorization.and_then(|(_, value)| value.rsplit(' ').next())];
    let secrets = secrets.into_iter().flatten().filter(|secret| secret.len() > 5);
    secrets.fold(reason.to_owned(), |reason, secret| reason.replace(secret, "..."))
}

fn failure(url: &str, error: &ureq::Error) -> Attempt {
    let host = host(url);
    let failed = match error {
        ureq::Error::Timeout(_) => attempt(
            Sent::TimedOut,
            &format!("{host} did not answer within {}", clock::roughly(limits::PUSH_TIMEOUT)),
        ),
        ureq::Error::BadUri(_) | ureq::Error::Http(_) => {
            return attempt(Sent::Refused, "the address or a header is not valid");
        }
        other => attempt(Sent::Refused, &format!("cannot reach {host}: {other}")),
    };
    Attempt { is_temporary: true, ..failed }
}
