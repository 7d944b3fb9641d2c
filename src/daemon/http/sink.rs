//! Server-sent events, for the streams of the inbox, chats and terminals. Each batch goes in one write.
//!
//! A client may ask for heartbeats: comment lines that follow each batch at once, and then more slowly.
//! Safari since 26.4 can hold a chunk of a `fetch` back until the next one arrives (WebKit bug 322545).

use super::Response;
use crate::protocol::limits::{HEARTBEAT_INTERVAL, LINK_SILENCE, PING_INTERVAL};
use crate::sys::clock;
use crate::sys::wire::Wire;
use serde::Serialize;
use std::io::{self, Write};
use std::time::Duration;

const PIECE: usize = 1 << 16;
/// Long enough after an event to arrive as a chunk of its own.
const FIRST_HEARTBEAT: Duration = Duration::from_millis(25);

pub struct Sink {
    wire: Wire,
    pending: Vec<u8>,
    next_ping: Duration,
    heartbeat: Option<Heartbeat>,
}

struct Heartbeat {
    due: Duration,
    interval: Duration,
}

impl Heartbeat {
    fn after(interval: Duration) -> Self {
        let interval = interval.clamp(FIRST_HEARTBEAT, HEARTBEAT_INTERVAL);
        Self { due: clock::now() + interval, interval }
    }
}

impl Sink {
    /// The response's head goes out with the first events.
    pub fn new(wire: Wire, response: Response, has_heartbeat: bool) -> Self {
        // X-Accel-Buffering keeps nginx from holding events back.
        let head = response
            .with("Content-Type", "text/event-stream")
            .with("Cache-Control", "no-store, no-transform")
            .with("X-Accel-Buffering", "no");
        let heartbeat = has_heartbeat.then(|| Heartbeat::after(Duration::ZERO));
        Self { wire, pending: head.encode(false, false), next_ping: clock::now() + PING_INTERVAL, heartbeat }
    }

    pub fn wire(&self) -> &Wire {
        &self.wire
    }

    /// Sends these events, or with none, a heartbeat if one is due.
    pub fn send(&mut self, events: impl IntoIterator<Item = impl Serialize>) -> io::Result<()> {
        let mut is_empty = true;
        for event in events {
            is_empty = false;
            self.write_all(b"data: ")?;
            serde_json::to_writer(&mut *self, &event)?;
            self.write_all(b"\n\n")?;
        }
        match &mut self.heartbeat {
            Some(heartbeat) if !is_empty => *heartbeat = Heartbeat::after(Duration::ZERO),
            Some(heartbeat) if heartbeat.due <= clock::now() => {
                *heartbeat = Heartbeat::after(4 * heartbeat.interval);
                self.pending.extend(b":\n\n");
            }
            _ => {}
        }
        self.flush()
    }

    /// How long the stream may sleep before it owes a ping or a heartbeat.
    pub fn until_due(&self) -> Duration {
        let heartbeat = self.heartbeat.as_ref().map_or(Duration::MAX, |heartbeat| heartbeat.due);
        self.next_ping.min(heartbeat).saturating_sub(clock::now())
    }

    /// Whether a ping is owed now. If so, the caller sends it, and the interval starts again.
    pub fn owes_ping(&mut self) -> bool {
        let is_due = self.next_ping <= clock::now();
        if is_due {
            self.next_ping = clock::now() + PING_INTERVAL;
        }
        is_due
    }
}

/// A large card leaves in pieces while it is still being encoded.
impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend(bytes);
        if self.pending.len() >= PIECE {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    /// The timeout is by the piece, so that such a card can cross a slow link.
    fn flush(&mut self) -> io::Result<()> {
        for piece in std::mem::take(&mut self.pending).chunks(PIECE) {
            self.wire.set_timeout(LINK_SILENCE);
            self.wire.write_all(piece)?;
        }
        Ok(())
    }
}
