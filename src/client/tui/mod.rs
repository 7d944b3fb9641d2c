//! The terminal inbox. One thread owns the screen and all state, and sleeps until something happens.
//!
//! A person counts as present only while the terminal itself answers. An SSH app that a phone has
//! suspended leaves its link open, and must not keep agents waiting.

mod board;
mod card;
mod form;
mod frame;
mod guard;
mod input;
pub mod keys;
mod overview;
mod text;
mod words;

use super::fleet::{Audience, Fleet, Link};
use super::received::ReceivedEvent;
use super::source::Source;
use crate::protocol::api::{Event, Reply};
use crate::protocol::limits;
use crate::sys::signals::Signals;
use crate::sys::tty::{self, FullScreen};
use crate::sys::waker::{self, WakeReceiver, Waker};
use crate::sys::{Context, Error, Result, clock};
use board::{Board, CardId};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use frame::Framer;
use input::Action;
use keys::{Decoder, Key};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::thread;
use std::time::Duration;
use text::Row;

const GONE: &str = "the terminal has gone";

/// What other threads tell the screen's.
enum Message {
    Event(usize, Box<Event>),
    Link(usize, Link),
    Undelivered(CardId, Error),
    /// Wants a reply once the terminal has shown that it is there.
    RollCall(Sender<()>),
    Resized,
    End(Result<()>),
}

struct Mailbox {
    messages: Sender<Message>,
    /// Holds one token for each event in `messages`, so that a stuck screen holds the streams up.
    room: Sender<()>,
    waker: Waker,
    present: bool,
}

struct Inbox {
    board: Board,
    framer: Framer,
    screen: FullScreen,
    colour: bool,
    /// What the screen shows.
    painted: Vec<Row>,
    roll_calls: Vec<Sender<()>>,
    mailbox: Arc<Mailbox>,
    fleet: Fleet,
}

/// Runs until the person quits, a signal says so, or no machine is left. Unless `present`, agents do
/// not wait for this client.
pub fn run(sources: Vec<Source>, present: bool, colour: bool) -> Result<()> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(Error::fixed("the inbox needs a terminal", "in a script, add --json"));
    }
    let ((messages, unread), (room, taken)) = (unbounded(), bounded(limits::RECENT_ENTRIES));
    let (waker, wakeups) = waker::pair().context("cannot start the inbox")?;
    let mailbox = Arc::new(Mailbox { messages, room, waker, present });
    let mut signals = Signals::catch(&[
        Signal::SIGWINCH,
        Signal::SIGINT,
        Signal::SIGTERM,
        Signal::SIGHUP,
        Signal::SIGQUIT,
    ])?;
    let signalled = mailbox.clone();
    thread::spawn(move || {
        while signals.wait() == Ok(Signal::SIGWINCH) {
            signalled.post(Message::Resized);
        }
        signalled.post(Message::End(Ok(())));
    });
    let mut inbox = Inbox {
        board: Board::new(sources.iter().map(|source| source.name.clone())),
        framer: Framer::default(),
        screen: FullScreen::enter()?,
        colour,
        painted: Vec::new(),
        roll_calls: Vec::new(),
        fleet: Fleet::start(sources, mailbox.clone()),
        mailbox,
    };
    inbox.serve(wakeups, &unread, &taken)
}

impl Inbox {
    fn serve(
        &mut self,
        mut wakeups: WakeReceiver,
        unread: &Receiver<Message>,
        taken: &Receiver<()>,
    ) -> Result<()> {
        let (mut decoder, mut give_up) = (Decoder::default(), None);
        loop {
            self.board.settle();
            let now = clock::now();
            self.paint(now)?;
            let wake = frame::next_change(&self.board, now).into_iter().chain(give_up).min();
            let keys = match read(&mut wakeups, wake)? {
                Some(bytes) => {
                    let keys = decoder.feed(&bytes);
                    give_up = decoder.timeout().map(|timeout| clock::now() + timeout);
                    keys
                }
                None if give_up.take_if(|at| *at <= clock::now()).is_some() => {
                    Vec::from_iter(decoder.give_up())
                }
                None => Vec::new(),
            };
            if !self.press(keys) {
                return Ok(());
            }
            for message in unread.try_iter().take(unread.len()) {
                match message {
                    Message::Event(machine, event) => {
                        let _ = taken.try_recv();
                        self.board.event(machine, *event, clock::now());
                    }
                    Message::Link(machine, link) => self.board.link(machine, link),
                    Message::Undelivered(id, cause) => self.board.undelivered(&id, &cause),
                    Message::RollCall(reply) => self.roll_call(reply)?,
                    Message::Resized => self.painted.clear(),
                    Message::End(outcome) => return outcome,
                }
            }
        }
    }

    /// Returns whether to go on.
    fn press(&mut self, mut keys: Vec<Key>) -> bool {
        let now = clock::now();
        keys.retain(|key| {
            let Key::Echo(column) = key else { return true };
            self.board.guard.echo(*column, now);
            self.roll_calls.drain(..).for_each(|reply| reply.send(()).unwrap_or(()));
            false
        });
        for action in self.board.keys(&keys, now) {
            match action {
                Action::Send(id, answer) => {
                    let mailbox = self.mailbox.clone();
                    self.fleet.post(id.0, "/v1/reply", &Reply::Answer(answer), move |outcome| {
                        outcome.unwrap_or_else(|cause| mailbox.post(Message::Undelivered(id, cause)))
                    });
                }
                Action::Redraw => self.painted.clear(),
                Action::Quit => return false,
            }
        }
        true
    }

    fn roll_call(&mut self, reply: Sender<()>) -> Result<()> {
        if !self.board.guard.echoes() {
            let _ = reply.send(());
            return Ok(());
        }
        // Each machine has one call at a time, so any before those has been given up.
        if self.roll_calls.len() == self.board.machines.len() {
            self.roll_calls.remove(0);
        }
        self.roll_calls.push(reply);
        self.screen.write(&self.board.guard.query()).context(GONE)
    }

    /// Writes the rows that have changed.
    fn paint(&mut self, now: Duration) -> Result<()> {
        let rows = self.framer.frame(&mut self.board, tty::size(), now);
        let mut output = String::new();
        for (index, row) in rows.iter().enumerate() {
            if self.painted.get(index) != Some(row) {
                output += &format!("\x1b[{};1H\x1b[2K{}", index + 1, row.ansi(self.colour));
            }
        }
        self.painted = rows;
        if std::mem::take(&mut self.board.ring) {
            output.push('\x07');
        }
        if self.board.guard.drawn(clock::now()) {
            output += &self.board.guard.query();
        }
        self.screen.write(&output).context(GONE)
    }
}

/// Sleeps until the terminal sends something, another thread wakes it, or it is time to `wake`.
fn read(wakeups: &mut WakeReceiver, wake: Option<Duration>) -> Result<Option<Vec<u8>>> {
    let stdin = io::stdin();
    let mut fds =
        [PollFd::new(stdin.as_fd(), PollFlags::POLLIN), PollFd::new(wakeups.as_fd(), PollFlags::POLLIN)];
    let timeout = wake.map(|wake| wake.saturating_sub(clock::now()).as_millis().min(60_000) as u16 + 1);
    let _ = poll(&mut fds, PollTimeout::from(timeout));
    let has_input = fds[0].any() == Some(true);
    wakeups.drain();
    let mut bytes = [0; 4096];
    match has_input.then(|| nix::unistd::read(&stdin, &mut bytes)) {
        None | Some(Err(Errno::EINTR | Errno::EAGAIN)) => Ok(None),
        Some(Ok(0) | Err(_)) => Err(GONE.into()),
        Some(Ok(count)) => Ok(Some(bytes[..count].to_vec())),
    }
}

impl Mailbox {
    fn post(&self, message: Message) {
        let _ = self.messages.send(message);
        self.waker.wake();
    }
}

impl Audience for Mailbox {
    fn event(&self, machine: usize, received: ReceivedEvent) {
        let _ = self.room.send(());
        self.post(Message::Event(machine, received.event.into()));
    }

    fn link(&self, machine: usize, link: &Link) {
        self.post(Message::Link(machine, link.clone()));
    }

    fn deserted(&self, cause: Error) {
        self.post(Message::End(Err(cause)));
    }

    fn is_present(&self) -> bool {
        let (reply, replied) = bounded(1);
        self.present && {
            self.post(Message::RollCall(reply));
            replied.recv_timeout(limits::ECHO_TIMEOUT).is_ok()
        }
    }
}
