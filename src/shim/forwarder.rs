//! Forwards a relay's reports and requests to the daemon. Each is noted there before the next starts, so a
//! request is never overtaken by the report that ends it. Each dials afresh, so the daemon may come and go.

use super::relay::{Describe, ToPlugin};
use super::{await_verdict, deliver, dial};
use crate::agents::plugin::{EncodeVerdict, PluginRequest};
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

pub enum Job {
    Report(Origin, Event),
    Ask(u64, PluginRequest),
    Cancel(u64),
}

/// A job, its rough size in bytes, and when the daemon must have shown itself. That counts from
/// when it was sent, so that a frozen daemon's delays do not add up.
type Queued = (Job, usize, Duration);

pub struct Forwarder {
    queue: Sender<Queued>,
    thread: JoinHandle<()>,
}

impl Forwarder {
    pub fn start(paths: Paths, describe: Describe) -> Self {
        let (queue, jobs) = crossbeam_channel::unbounded();
        let mut worker = Worker { paths, describe, waiting: HashMap::new() };
        Self { queue, thread: thread::spawn(move || jobs.iter().for_each(|job| worker.run(job))) }
    }

    pub fn send(&self, job: Job, size: usize) {
        let _ = self.queue.send((job, size, clock::now() + ASK_TIMEOUT));
    }

    /// Waits for all that was sent to be delivered, but for no verdict.
    pub fn finish(self) {
        drop(self.queue);
        let _ = self.thread.join();
    }
}

struct Worker {
    paths: Paths,
    describe: Describe,
    /// The connection and the thread of each request that may still be open.
    waiting: HashMap<u64, (Wire, JoinHandle<()>)>,
}

impl Worker {
    fn run(&mut self, (job, size, deadline): Queued) {
        self.waiting.retain(|_, (_, thread)| !thread.is_finished());
        let open = |opening| {
            let timeout = deadline.saturating_sub(clock::now());
            dial(&self.paths).and_then(|dialing| deliver(dialing, &opening, size, timeout)).ok()
        };
        match job {
            Job::Report(origin, event) => {
                if let Some(mut channel) = open(Opening::Report(origin, event)) {
                    await_verdict(&mut channel, drop);
                }
            }
            Job::Ask(id, PluginRequest { origin, ask, draws_dialog, reply }) => {
                let dialog = draws_dialog.then(|| (self.describe)(&ask, &origin, &self.paths.home));
                match open(Opening::Ask(origin, ask)) {
                    Some(channel) => self.wait(id, channel, dialog, reply),
                    None => ToPlugin::Done { id, reply: None }.print(),
                }
            }
            Job::Cancel(id) => self.waiting.remove(&id).into_iter().for_each(|(wire, _)| wire.close()),
        }
    }

    /// Leaves a thread to wait for the verdict, and returns once the daemon has spoken or hung up.
    fn wait(&mut self, id: u64, mut channel: Channel, dialog: Option<String>, reply: EncodeVerdict) {
        ToPlugin::Taken { id, ms: ASK_TIMEOUT.as_millis(), dialog }.print();
        let wire = channel.wire().clone();
        let (pending, granted) = crossbeam_channel::bounded::<()>(0);
        let thread = thread::spawn(move || {
            let mut pending = Some(pending);
            let verdict = await_verdict(&mut channel, |wait| {
                pending = None;
                ToPlugin::Taken { id, ms: wait.as_millis(), dialog: None }.print();
            });
            ToPlugin::Done { id, reply: verdict.map(reply) }.print();
        });
        self.waiting.insert(id, (wire, thread));
        let _ = granted.recv();
    }
}
