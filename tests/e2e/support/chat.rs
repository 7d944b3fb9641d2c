//! One session's chat, as a browser follows and steers it.

use super::http::{Http, Reply};
use serde_json::{Value, json};

pub struct Chat {
    pub browser: Http,
    pub stream: Reply,
    pub session: String,
    /// Items that have come, and that no call has matched yet.
    unread: Vec<Value>,
}

/// The text of a message or a note, or else a call's target or its result.
pub fn text_of(item: &Value) -> String {
    match item {
        Value::String(text) => text.clone(),
        Value::Array(nodes) => nodes.iter().map(text_of).collect(),
        Value::Object(fields) => ["nodes", "children", "text", "target"]
            .iter()
            .find_map(|name| fields.get(*name))
            .map(text_of)
            .unwrap_or_default(),
        _ => String::new(),
    }
}

impl Chat {
    pub fn open(browser: &Http, session: &Value) -> Self {
        let session = session.as_str().unwrap().to_owned();
        let stream = browser.get(&format!("/v1/chat?session={session}"));
        Self { browser: browser.clone(), stream, session, unread: Vec::new() }
    }

    /// The next item of this kind whose text has `text` in it. Those before it are passed over.
    #[track_caller]
    pub fn expect(&mut self, kind: &str, text: &str) -> Value {
        loop {
            if let Some(index) =
                self.unread.iter().position(|item| item["kind"] == kind && text_of(item).contains(text))
            {
                return self.unread.drain(..=index).next_back().unwrap();
            }
            let event = self.stream.events().find(|event| event["items"].is_array());
            let event =
                event.unwrap_or_else(|| panic!("no {kind} with {text:?} among {:#}", json!(self.unread)));
            self.unread.extend(event["items"].as_array().unwrap().iter().cloned());
        }
    }

    /// Waits until a message can be sent.
    #[track_caller]
    pub fn ready(&mut self) {
        let unread = &mut self.unread;
        let ready = self.stream.events().find(|event| {
            unread.extend(event["items"].as_array().into_iter().flatten().cloned());
            event["type"] == "steering" && event["no_send"].is_null()
        });
        ready.expect("the session never took messages");
    }

    pub fn send(&self, text: &str) -> Reply {
        self.browser.post("/v1/send", &json!({"session": self.session, "text": text}))
    }

    pub fn stop(&self) -> Reply {
        self.browser.post("/v1/stop", &json!({"session": self.session}))
    }

    /// The page before `page`.
    pub fn earlier(&self, page: &Value) -> Reply {
        self.browser.post("/v1/chat/earlier", &json!({"session": self.session, "earlier": page["earlier"]}))
    }
}
