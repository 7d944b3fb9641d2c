//! A chat's stream and calls. Each has a thread and a connection of its own, since typing into an agent can
//! take seconds, and neither the screen nor an answer may wait for that.

use super::ChatCall;
use crate::client::api::ApiError;
use crate::client::endpoint::Connector;
use crate::protocol::SessionId;
use crate::protocol::api::Reply;
use crate::protocol::chat::{Earlier, Event, Item, Stop};
use crate::protocol::message::{Dismiss, NewMessage};
use crate::sys::{Context, Result};
use crossbeam_channel::{Sender, bounded};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

const RETRY: Duration = Duration::from_secs(1);

/// Follows one chat until it is dropped, or its machine's link ends.
pub struct ChatStream {
    pub serial: usize,
    connector: Weak<Connector>,
    _alive: Sender<()>,
}

impl ChatStream {
    pub fn start(
        serial: usize,
        connector: &Arc<Connector>,
        session: &SessionId,
        deliver: impl Fn(Event) + Send + 'static,
    ) -> Self {
        let path = format!("/v1/chat?session={}", utf8_percent_encode(&session.0, NON_ALPHANUMERIC));
        let ((alive, dropped), weak) = (bounded::<()>(0), Arc::downgrade(connector));
        let this = Self { serial, connector: weak.clone(), _alive: alive };
        thread::spawn(move || {
            while let Some(api) = weak.upgrade().map(|connector| connector.api()) {
                match api.and_then(|api| api.stream(&path)) {
                    Ok(mut events) => {
                        let (wire, dropped) = (events.wire().clone(), dropped.clone());
                        let (_reading, ended) = bounded::<()>(0);
                        thread::spawn(move || {
                            crossbeam_channel::select! { recv(dropped) -> _ => {}, recv(ended) -> _ => {} }
                            wire.close();
                        });
                        while let Ok(json) = events.receive_json() {
                            parse(&json).into_iter().for_each(&deliver);
                        }
                    }
                    Err(ApiError::Refused(refusal)) => deliver(Event::Missing { reason: refusal.message }),
                    Err(ApiError::Link(_)) => {}
                }
                if dropped.recv_timeout(RETRY).is_err_and(|why| why.is_disconnected()) {
                    return;
                }
            }
        });
        this
    }

    pub fn goes_through(&self, connector: &Arc<Connector>) -> bool {
        self.connector.as_ptr() == Arc::as_ptr(connector)
    }
}

/// A later version's kind of item becomes a note, so that the rest of its page is still shown.
fn parse(json: &[u8]) -> Option<Event> {
    let mut event: Value = serde_json::from_slice(json).ok()?;
    for item in event.get_mut("items").and_then(Value::as_array_mut).into_iter().flatten() {
        if serde_json::from_value::<Item>(item.clone()).is_err() {
            let text = "This version of reins cannot show this part.";
            *item =
                serde_json::json!({"key": item.get("key"), "kind": "note", "text": text, "failed": false});
        }
    }
    serde_json::from_value(event).ok()
}

/// Makes a call, and waits for its response.
pub fn call(connector: Option<Arc<Connector>>, session: SessionId, call: &ChatCall) -> Result<Value> {
    let mut api = connector.ok_or("the machine is not connected")?.api()?;
    Ok(match call {
        ChatCall::Send(id, text) => {
            let (id, text) = (Some(id.clone()), text.clone());
            api.post("/v1/send", &NewMessage { id, session, text, attachments: Vec::new(), exact: false })
        }
        ChatCall::Stop => api.post("/v1/stop", &Stop { session }),
        ChatCall::Recall(id, _) => {
            let body = serde_json::to_vec(&Dismiss { id: id.clone() }).context("cannot encode a message")?;
            api.call("DELETE", "/v1/message", &body)
        }
        ChatCall::Earlier(earlier) => {
            api.post("/v1/chat/earlier", &Earlier { session, earlier: earlier.clone() })
        }
        ChatCall::Read(since) => api.post("/v1/reply", &Reply::Read { session, since: Some(*since) }),
    }?)
}
