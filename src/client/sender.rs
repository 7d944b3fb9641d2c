//! Sends a client's messages to one machine, in order, over a connection that is already open.
//!
//! Acknowledgements take the same connection, which keeps the daemon from dropping it as idle. They
//! are owed only for events that the observer has taken, so one that is stuck stops them.

use super::api::{Api, ApiError};
use crate::protocol::api::{Ack, Reply};
use crate::protocol::limits;
use crate::sys::Result;
use crate::sys::wire::Wire;
use crossbeam_channel::{Receiver, RecvTimeoutError};
use serde::de::IgnoredAny;
use std::time::{Duration, Instant};

pub enum SenderTask {
    Post(Post),
    /// Acknowledge requests up to `seen`, within this long.
    Ack {
        seen: u64,
        within: Duration,
    },
}

pub struct Post {
    pub path: &'static str,
    pub body: Vec<u8>,
    pub done: Box<dyn FnOnce(Result<()>) + Send>,
}

pub struct ReplySender {
    /// `None` once the link has failed.
    pub api: Option<Api>,
    pub stream: u64,
    /// The event stream, to be closed if the link fails, so that it is made anew.
    pub events: Wire,
}

impl ReplySender {
    /// Runs until `outgoing` has no sender left.
    pub fn run(mut self, outgoing: &Receiver<SenderTask>, is_present: impl Fn() -> bool) {
        let (mut highest, mut due) = (0, None::<Instant>);
        loop {
            let next = match due {
                Some(due) if due <= Instant::now() => Err(RecvTimeoutError::Timeout),
                Some(due) => outgoing.recv_deadline(due),
                None => outgoing.recv().map_err(Into::into),
            };
            match next {
                Ok(SenderTask::Post(Post { path, body, done })) => {
                    done(self.post(path, &body).map_err(Into::into))
                }
                Ok(SenderTask::Ack { seen, within }) => {
                    highest = seen.max(highest);
                    due = due.into_iter().chain([Instant::now() + within]).min();
                }
                Err(RecvTimeoutError::Timeout) => {
                    due = None;
                    let ack = Reply::Ack(Ack { stream: self.stream, seen: highest, present: is_present() });
                    let _ = self.post("/v1/reply", &serde_json::to_vec(&ack).expect("it is plain data"));
                }
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn post(&mut self, path: &str, body: &[u8]) -> Result<(), ApiError> {
        let failed = |message: &str| Err(ApiError::Link(message.into()));
        if body.len() > limits::BODY_BYTES {
            return failed(&format!(
                "that is more than the {} bytes that a message may have",
                limits::BODY_BYTES
            ));
        }
        let Some(api) = &mut self.api else { return failed("the link is down, so that was not sent") };
        match api.call::<IgnoredAny>("POST", path, body) {
            Err(ApiError::Link(_)) => {
                self.api = None;
                self.events.close();
                failed("the link was lost, so that may not have arrived")
            }
            answered => answered.map(drop),
        }
    }
}
