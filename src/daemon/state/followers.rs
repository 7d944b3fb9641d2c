//! The threads that follow a chat, so that each can be woken for what its transcript does not show.

use super::Caller;
use crate::protocol::SessionId;
use crate::sys::lock;
use crate::sys::waker::Waker;
use std::sync::{Arc, Mutex, Weak};

pub struct Follower {
    pub session: SessionId,
    /// Absent for a thread of the daemon's own.
    pub caller: Option<Caller>,
    pub waker: Waker,
}

#[derive(Default)]
pub struct Followers(Mutex<Vec<Weak<Follower>>>);

impl Followers {
    /// Lists a stream, for as long as it holds the result.
    pub fn add(&self, follower: Follower) -> Arc<Follower> {
        let (follower, mut all) = (Arc::new(follower), lock(&self.0));
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&follower));
        follower
    }

    /// Says that something has happened in a session.
    pub fn notify(&self, session: &SessionId) {
        self.wake_if(|follower| follower.session == *session);
    }

    pub fn wake_if(&self, is_meant: impl Fn(&Follower) -> bool) {
        for follower in lock(&self.0).iter().filter_map(Weak::upgrade).filter(|follower| is_meant(follower)) {
            follower.waker.wake();
        }
    }
}
