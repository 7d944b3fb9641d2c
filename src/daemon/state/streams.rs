//! What other threads do to event streams.

use super::hub::Stream;
use super::{Caller, Daemon};
use crate::protocol::api::Event;
use crate::protocol::limits::QUEUED_CARD_BYTES;
use crate::sys::{clock, wire};
use std::time::Duration;

/// Ends the streams of callers who have been removed, or whose app has locked.
pub fn recheck(daemon: &Daemon) {
    daemon.hub.with(|state, _| {
        let paired = &daemon.paired();
        let refusal =
            |(&id, stream): (&u64, &Stream)| Some((id, stream.caller.actor(daemon, paired).err()?.error));
        for (id, reason) in state.streams.iter().filter_map(refusal).collect::<Vec<_>>() {
            if let Some(stream) = state.drop_stream(id) {
                let _ = stream.queue.try_send(Event::Closed { reason }.into());
            }
        }
    });
}

/// Ends the streams whose clients have hung up, which a stream's own thread learns only by writing.
pub fn prune(daemon: &Daemon) {
    let streams: Vec<_> = daemon
        .hub
        .with(|state, _| state.streams.iter().map(|(&id, stream)| (id, stream.wire.clone())).collect());
    for id in wire::hung_up(streams) {
        daemon.hub.with(|state, _| state.drop_stream(id));
    }
}

/// Tells the inbox of a response that may keep this caller from acknowledging a request in time.
pub fn note_download(daemon: &Daemon, caller: &Caller, bytes: usize) {
    if bytes > QUEUED_CARD_BYTES
        && let Ok(actor) = caller.actor(daemon, &daemon.paired())
    {
        daemon.hub.with(|state, now| state.inbox.note_download(&actor, bytes, now));
    }
}

/// Gives every stream a moment to send what is queued.
pub fn drain(daemon: &Daemon) {
    const PAUSE: Duration = Duration::from_millis(10);
    let is_taken =
        || daemon.hub.with(|state, _| state.streams.values().all(|stream| stream.queue.is_empty()));
    clock::wait_until(20 * PAUSE, PAUSE, is_taken);
    // What has been taken off a queue has yet to be written.
    std::thread::sleep(PAUSE);
}
