//! Sleeping until a descriptor is ready. A signal may end the sleep early, so callers look again.

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use std::os::fd::BorrowedFd;
use std::time::Duration;

/// Sleeps until one of `fds` is ready, or for `timeout`. `Duration::MAX` sets no timer.
pub fn wait(fds: &mut [PollFd], timeout: Duration) {
    let timeout = PollTimeout::try_from(timeout.as_micros().div_ceil(1000));
    let _ = poll(fds, timeout.unwrap_or(PollTimeout::NONE));
}

/// Sleeps until one of `fds` is readable. Returns, for each, whether it has something to read or has ended.
pub fn readable<'a>(fds: impl IntoIterator<Item = BorrowedFd<'a>>, timeout: Duration) -> Vec<bool> {
    let mut fds: Vec<_> = fds.into_iter().map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
    wait(&mut fds, timeout);
    fds.iter().map(|fd| fd.any() == Some(true)).collect()
}
