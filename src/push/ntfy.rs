//! ntfy. Whoever knows an open topic can read it, and its server can in any case.

use super::post::{self, HttpPoster};
use super::{PushMessage, PushTransport};
use crate::protocol::Wake;
use crate::protocol::push::Attempt;
use crate::sys::Result;
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Ntfy {
    pub url: String,
    token: Option<String>,
    /// What a tap opens.
    click: Option<String>,
}

impl Ntfy {
    pub fn new(url: &str, token: Option<String>, click: Option<String>) -> Result<Self> {
        let url = url.trim().trim_end_matches('/');
        if post::address(url).map_or(true, |uri| uri.path().len() < 2) {
            return Err("give the topic's whole address, such as https://ntfy.sh/a-long-random-name".into());
        }
        let token = token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        if token.as_ref().is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err("an access token is one word, such as tk_…".into());
        }
        let opens_an_app = |url: &str| {
            let rest =
                ["ssh://", "webssh://", "termius://"].iter().find_map(|scheme| url.strip_prefix(scheme));
            rest.is_some_and(|rest| !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_graphic()))
        };
        if click.as_deref().is_some_and(|url| !opens_an_app(url) && post::address(url).is_err()) {
            return Err("--click takes an http, https, ssh, webssh or termius address".into());
        }
        Ok(Self { url: url.into(), token, click })
    }
}

impl PushTransport for Ntfy {
    fn name(&self) -> &'static str {
        "ntfy"
    }

    fn through(&self) -> String {
        format!("the relay {}", post::host(&self.url))
    }

    fn gives_receipts(&self) -> bool {
        false
    }

    // No `Cache: no`: the iPhone app fetches each message from the server's cache.
    fn send(&self, poster: &HttpPoster, message: &PushMessage) -> Result<Attempt> {
        let bearer = self.token.as_ref().map(|token| format!("Bearer {token}"));
        let mut headers = vec![
            ("Title", "reins"),
            ("Priority", if message.wake == Wake::NeedsYou { "high" } else { "default" }),
        ];
        headers.extend(bearer.as_deref().map(|bearer| ("Authorization", bearer)));
        headers.extend(self.click.as_deref().map(|click| ("Click", click)));
        Ok(poster.post(&self.url, &headers, message.text().as_bytes()).attempt)
    }
}
