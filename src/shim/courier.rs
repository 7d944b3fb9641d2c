//! The relay's errands to the daemon. Each is noted there before the next starts, so a request is
//! never overtaken by the news that ends it. Each dials afresh, so the daemon may come and go.

use super::relay::{Describe, Said};
use super::{await_verdict, deliver, dial};
use crate::agents::plugin::{Reply, Request};
use crate::pairing::channel::Channel;
use crate::protocol::hook::{Event, Opening, Origin};
use crate::protocol::limits::ASK_TIMEOUT;
use crate::sys::clock;
use crate::sys::paths::Paths;
use crate::sys::wire::Wire;
use crossbeam_channel::Sender;
use std::collections::HashMap;
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub enum Errand {
    Report(Origin, Event),
    Ask(u64, Request),
    Cancel(u64),
}

/// An errand, its rough size in bytes, and when the daemon must have shown itself. That counts from
/// when it was sent, so that a frozen daemon's delays do not add up.
type Queued = (Errand, usize, Duration);

pub struct Courier {
    queue: Sender<Queued>,
    thread: JoinHandle<()>,
}

impl Courier {
    pub fn start(paths: Paths, describe: Describe) -> Self {
        let (queue, errands) = crossbeam_channel::unbounded();
        let mut rounds = Rounds { paths, describe, waiting: HashMap::new() };
        Self { queue, thread: thread::spawn(move || errands.iter().for_each(|errand| rounds.run(errand))) }
    }

    pub fn send(&self, errand: Errand, size: usize) {
        let _ = self.queue.send((errand, size, clock::now() + ASK_TIMEOUT));
    }

    /// Waits for all that was sent to be delivered, but for no verdict.
    pub fn finish(self) {
        drop(self.queue);
        let _ = self.thread.join();
    }
}

struct Rounds {
    paths: Paths,
    describe: Describe,
    /// The connection and the thread of each request that may still be open.
    waiting: HashMap<u64, (Wire, JoinHandle<()>)>,
}

impl Rounds {
    fn run(&mut self, (errand, size, deadline): Queued) {
        self.waiting.retain(|_, (_, thread)| !thread.is_finished());
        let open = |opening| {
            let timeout = deadline.saturating_sub(clock::now());
            dial(&self.paths).and_then(|dialing| deliver(dialing, &opening, size, timeout)).ok()
        };
        match errand {
            Errand::Report(origin, event) => {
                if let Some(mut channel) = open(Opening::Report(origin, event)) {
                    await_verdict(&mut channel, drop);
                }
            }
            Errand::Ask(id, Request { origin, ask, draws_dialog, reply }) => {
                let dialog = draws_dialog.then(|| (self.describe)(&ask, &origin, &self.paths.home));
                match open(Opening::Ask(origin, ask)) {
                    Some(channel) => self.wait(id, channel, dialog, reply),
                    None => Said::Done { id, reply: None }.say(),
                }
            }
            Errand::Cancel(id) => self.waiting.remove(&id).into_iter().for_each(|(wire, _)| wire.close()),
        }
    }

    /// Leaves a thread to wait for the verdict, and returns once the daemon has spoken or hung up.
    fn wait(&mut self, id: u64, mut channel: Channel, dialog: Option<String>, reply: Reply) {
        Said::Taken { id, ms: ASK_TIMEOUT.as_millis(), dialog }.say();
        let wire = channel.wire().clone();
        let (unheard, heard) = crossbeam_channel::bounded::<()>(0);
        let thread = thread::spawn(move || {
            let mut unheard = Some(unheard);
            let verdict = await_verdict(&mut channel, |wait| {
                unheard = None;
                Said::Taken { id, ms: wait.as_millis(), dialog: None }.say();
            });
            Said::Done { id, reply: verdict.map(reply) }.say();
        });
        self.waiting.insert(id, (wire, thread));
        let _ = heard.recv();
    }
}
