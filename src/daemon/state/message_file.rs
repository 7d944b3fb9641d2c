//! The file that keeps messages and starts across a restart.
//!
//! It is written before an agent is handed a message or started, so that a crash never leads to either
//! being done twice. A file that cannot be written stops neither.

use super::Daemon;
use crate::inbox::{Inbox, MessageFact, Now, TrackedMessage, TrackedStart};
use crate::protocol::MessageId;
use crate::sys::paths::Paths;
use crate::sys::{lock, stored};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredMessages {
    messages: Vec<TrackedMessage>,
    starts: Vec<TrackedStart>,
}

pub fn restore(paths: &Paths, inbox: &mut Inbox) {
    let stored = stored::load_or_default(&paths.messages(), VERSION);
    let StoredMessages { messages, starts } =
        stored.inspect_err(|error| log::warn!("{error}")).unwrap_or_default();
    inbox.restore_messages(messages);
    inbox.restore_starts(starts);
}

impl Daemon {
    /// Changes messages or starts, and stores them.
    pub fn change_messages<T>(&self, change: impl FnOnce(&mut Inbox, Now) -> T) -> T {
        let result = self.hub.with(|state, now| change(&mut state.inbox, now));
        let _writing = lock(&self.message_file);
        let content = self.hub.with(|state, _| StoredMessages {
            messages: state.inbox.messages().to_vec(),
            starts: state.inbox.starts().to_vec(),
        });
        if let Err(error) = stored::replace(&self.paths.messages(), VERSION, &content) {
            log::warn!("{error}");
        }
        result
    }

    pub fn update_message(&self, id: &MessageId, fact: MessageFact) {
        self.change_messages(|inbox, now| inbox.update_message(id, fact, now));
    }
}
