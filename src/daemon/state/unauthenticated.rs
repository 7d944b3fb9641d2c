//! Bounds the TCP connections that have shown no credential, so that they cannot crowd out hooks and devices.

use crate::protocol::limits;
use crate::sys::lock;
use crate::sys::wire::Wire;
use std::collections::VecDeque;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

/// Oldest first. The oldest is closed when there are too many.
#[derive(Default)]
pub struct Unauthenticated(Mutex<VecDeque<Wire>>);

impl Unauthenticated {
    pub fn add(&self, wire: &Wire) {
        let mut wires = lock(&self.0);
        wires.push_back(wire.clone());
        if wires.len() > limits::UNAUTHENTICATED {
            wires.pop_front().inspect(Wire::close);
        }
    }

    /// Closes the older half, and gives their threads a moment to end. Returns whether there were any.
    pub fn make_room(&self) -> bool {
        let mut wires = lock(&self.0);
        let half = wires.len().div_ceil(2);
        wires.drain(..half).for_each(|wire| wire.close());
        drop(wires);
        thread::sleep(Duration::from_millis(if half > 0 { 10 } else { 0 }));
        half > 0
    }

    /// Takes a connection off the list: it has proved itself, or ended.
    pub fn remove(&self, wire: &Wire) {
        lock(&self.0).retain(|other| other != wire);
    }
}
