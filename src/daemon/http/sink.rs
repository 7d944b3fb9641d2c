//! Server-sent events, for the streams of the inbox, chats and terminals. Each batch goes in one write.

use super::Response;
use crate::protocol::limits::{LINK_SILENCE, PING_INTERVAL};
use crate::sys::clock;
use crate::sys::wire::Wire;
use serde::Serialize;
use std::io::{self, Write};
use std::time::Duration;

const PIECE: usize = 1 << 16;

pub struct Sink {
    wire: Wire,
    pending: Vec<u8>,
    next_ping: Duration,
}

impl Sink {
    /// The response's head goes out with the first events.
    pub fn new(wire: Wire, response: Response) -> Self {
        // X-Accel-Buffering keeps nginx from holding events back.
        let head = response
            .with("Content-Type", "text/event-stream")
            .with("Cache-Control", "no-store, no-transform")
            .with("X-Accel-Buffering", "no");
        Self { wire, pending: head.encode(false, false), next_ping: clock::now() + PING_INTERVAL }
    }

    pub fn wire(&self) -> &Wire {
        &self.wire
    }

    pub fn send(&mut self, events: impl IntoIterator<Item = impl Serialize>) -> io::Result<()> {
        for event in events {
            self.write_all(b"data: ")?;
            serde_json::to_writer(&mut *self, &event)?;
            self.write_all(b"\n\n")?;
        }
        self.flush()
    }

    /// How long the stream may sleep before it owes a ping.
    pub fn until_ping(&self) -> Duration {
        self.next_ping.saturating_sub(clock::now())
    }

    /// Whether a ping is owed now. If so, the caller sends it, and the interval starts again.
    pub fn owes_ping(&mut self) -> bool {
        let is_due = self.until_ping().is_zero();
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
