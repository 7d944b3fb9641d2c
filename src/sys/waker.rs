//! Wakes a thread that sleeps in `poll`. Waking never blocks, and several wake-ups may count as one.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

/// The end that wakes.
pub struct Waker(UnixStream);

/// The end to poll.
pub struct WakeReceiver(UnixStream);

pub fn pair() -> io::Result<(Waker, WakeReceiver)> {
    let (waker, receiver) = UnixStream::pair()?;
    waker.set_nonblocking(true)?;
    receiver.set_nonblocking(true)?;
    Ok((Waker(waker), WakeReceiver(receiver)))
}

impl Waker {
    pub fn wake(&self) {
        let _ = (&self.0).write(&[0]);
    }
}

impl WakeReceiver {
    /// Takes the wake-ups so far. Returns whether there were any.
    pub fn was_woken(&mut self) -> bool {
        self.0.read(&mut [0; 1024]).is_ok_and(|count| count > 0)
    }

    /// Takes the wake-ups so far. Returns whether the waker still exists.
    pub fn drain(&mut self) -> bool {
        self.0
            .read(&mut [0; 1024])
            .map_or_else(|error| error.kind() == ErrorKind::WouldBlock, |count| count > 0)
    }
}

impl AsFd for WakeReceiver {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
