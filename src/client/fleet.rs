//! Holds a link to each machine until it is dropped. Every machine has threads of its own, and no lock
//! is held across I/O, so one that is down slows no other.

use super::Fault;
use super::courier::{Courier, Errand, Post};
use super::received::ReceivedEvent;
use super::resync::Resync;
use super::source::{Reach, Source};
use crate::protocol::api::{Code, Event, Refusal};
use crate::protocol::limits;
use crate::sys::wire::Wire;
use crate::sys::{self, Error, Result, clock};
use crossbeam_channel::{Sender, unbounded};
use serde::Serialize;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

/// The state of one link.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Link {
    /// The first attempt is under way.
    #[default]
    Connecting,
    Up,
    /// It will be tried again.
    Down(Error),
    /// It will not.
    Refused(Error),
}

/// Whoever the client speaks to. Machines are numbered in the order of their sources.
pub trait Audience: Send + Sync {
    /// Blocks for as long as the audience cannot take it.
    fn event(&self, machine: usize, event: ReceivedEvent);

    fn link(&self, machine: usize, link: &Link);

    /// No machine is left.
    fn deserted(&self, cause: Error);

    /// Whether a person is there now.
    fn is_present(&self) -> bool;
}

/// One machine as it is now.
#[derive(Default)]
pub(super) struct Machine {
    pub name: String,
    pub link: Link,
    pub resync: Resync,
    /// Whether `resync` knows something that the audience has yet to take.
    pub is_telling: bool,
    line: Option<Line>,
}

struct Line {
    reach: Arc<Reach>,
    errands: Sender<Errand>,
    events: Wire,
}

struct Shared {
    /// Emptied when the fleet is dropped.
    machines: Mutex<Vec<Machine>>,
    changed: Condvar,
    audience: Arc<dyn Audience>,
}

/// The links. Dropping it ends them.
pub struct Fleet(Arc<Shared>);

impl Fleet {
    pub fn start(sources: Vec<Source>, audience: Arc<dyn Audience>) -> Self {
        let machine = |source: &Source| Machine { name: source.name.clone(), ..Machine::default() };
        let machines = Mutex::new(sources.iter().map(machine).collect());
        let shared = Arc::new(Shared { machines, changed: Condvar::new(), audience });
        for (index, source) in sources.into_iter().enumerate() {
            let shared = shared.clone();
            thread::spawn(move || shared.keep_linked(index, source));
        }
        Self(shared)
    }

    /// The machines, once `enough` holds or `timeout` has run out.
    pub(super) fn wait(
        &self,
        timeout: Duration,
        enough: impl Fn(&[Machine]) -> bool,
    ) -> MutexGuard<'_, Vec<Machine>> {
        let waited = self.0.changed.wait_timeout_while(self.0.lock(), timeout, |machines| !enough(machines));
        sys::unpoisoned(waited).0
    }

    /// Sends `body` without waiting. `done` learns how it went, possibly before this returns.
    pub fn post(
        &self,
        machine: usize,
        path: &'static str,
        body: &impl Serialize,
        done: impl FnOnce(Result<()>) + Send + 'static,
    ) {
        let body = serde_json::to_vec(body).expect("our types encode as JSON");
        let machines = self.0.lock();
        let Machine { name, line, .. } = &machines[machine];
        match line {
            Some(line) => drop(line.errands.send(Errand::Post(Post { path, body, done: Box::new(done) }))),
            None => {
                let message = format!("{name} is not connected, so that was not sent");
                drop(machines);
                done(Err(message.into()));
            }
        }
    }

    /// The way to a machine, while its link is up.
    pub(super) fn reach(&self, machine: usize) -> Option<Arc<Reach>> {
        self.0.lock()[machine].line.as_ref().map(|line| line.reach.clone())
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        self.0.lock().drain(..).filter_map(|machine| machine.line).for_each(|line| line.events.close());
    }
}

/// Whether every machine has been tried once.
pub(super) fn settled(machines: &[Machine]) -> bool {
    machines.iter().all(|machine| machine.link != Link::Connecting)
}

/// Why there is nothing left to wait for, if every machine has refused.
pub(super) fn deserted(machines: &[Machine]) -> Option<Error> {
    let cause = |machine: &Machine| match &machine.link {
        Link::Refused(cause) => Some(format!("{}: {cause}", machine.name)),
        _ => None,
    };
    Some(machines.iter().map(cause).collect::<Option<Vec<_>>>()?.join("\n").into())
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Vec<Machine>> {
        sys::lock(&self.machines)
    }

    /// `None` once the fleet has been dropped.
    fn with<T>(&self, index: usize, act: impl FnOnce(&mut Machine) -> T) -> Option<T> {
        self.lock().get_mut(index).map(act)
    }

    fn set_link(&self, index: usize, link: Link) {
        // The audience hears first, since whoever waits for the change may end the process.
        if self.with(index, |machine| machine.link != link) == Some(true) {
            self.audience.link(index, &link);
            self.with(index, |machine| machine.link = link);
            self.changed.notify_all();
        }
    }

    fn keep_linked(&self, index: usize, mut source: Source) {
        let mut last_up = clock::now();
        while self.with(index, |_| ()).is_some() {
            let Err(fault) = self.follow(index, &mut source) else { return };
            let was_up =
                self.with(index, |machine| machine.line.take().is_some() && machine.link == Link::Up);
            if was_up == Some(true) {
                last_up = clock::now();
            }
            match fault {
                Fault::Passing(cause) => self.set_link(index, Link::Down(cause)),
                Fault::Final(cause) => {
                    self.set_link(index, Link::Refused(cause));
                    let cause = deserted(&self.lock());
                    if let Some(cause) = cause {
                        self.audience.deserted(cause);
                    }
                    return;
                }
            }
            // The pause grows with the outage, so a short one is over soon after its cause is.
            let [shortest, longest] = limits::RECONNECT_PAUSE;
            thread::sleep(((clock::now() - last_up) / 4).clamp(shortest, longest));
        }
    }

    fn pass_on(&self, index: usize, event: ReceivedEvent) -> Option<()> {
        let news = self.with(index, |machine| {
            machine.is_telling = true;
            machine.resync.receive(event, clock::now())
        })?;
        news.into_iter().for_each(|event| self.audience.event(index, event));
        self.with(index, |machine| machine.is_telling = false)?;
        self.changed.notify_all();
        Some(())
    }

    /// Connects, and passes events on until the link fails or the fleet is dropped.
    fn follow(&self, index: usize, source: &mut Source) -> Result<(), Fault> {
        let reach = Arc::new(source.reach()?);
        let api = reach.api()?;
        let mut events = reach.api()?.events(self.audience.is_present())?;
        let mut received = events.receive()?;
        let Event::Hello(hello) = &received.event else {
            return Err(Error::from("the daemon did not say hello").into());
        };

        let (errands, queue) = unbounded();
        let wire = events.wire().clone();
        let courier = Courier { api: Some(api), stream: hello.stream, events: wire.clone() };
        let audience = self.audience.clone();
        thread::spawn(move || courier.run(&queue, || audience.is_present()));
        self.with(index, |machine| {
            machine.line = Some(Line { reach, errands: errands.clone(), events: wire })
        });

        loop {
            let ack = match &received.event {
                Event::Request(request) => Some(Errand::Ack { seen: request.seq, within: limits::ACK_DELAY }),
                // The daemon is quick to drop a connection that has shown no credential yet.
                Event::Ready => Some(Errand::Ack { seen: 0, within: limits::ACK_DELAY }),
                Event::Ping => Some(Errand::Ack { seen: 0, within: Duration::ZERO }),
                Event::Closed { reason } => return Err(closed(*reason)),
                _ => None,
            };
            let is_ready = matches!(received.event, Event::Ready);

            if self.pass_on(index, received).is_none() {
                return Ok(());
            }
            if is_ready {
                self.set_link(index, Link::Up);
            }

            if let Some(ack) = ack {
                let _ = errands.send(ack);
            }
            received = events.receive()?;
        }
    }
}

fn closed(reason: Code) -> Fault {
    let message = match reason {
        Code::Unpaired => "this device was revoked; run reins pair there again",
        Code::Locked => "app lock is on for this device; unlock it in the browser",
        _ => "the daemon ended the link",
    };
    Refusal::new(reason, message).into()
}
