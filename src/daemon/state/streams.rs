//! Ends event streams from outside their own threads.

use super::Daemon;
use super::hub::Stream;
use crate::protocol::api::Event;
use crate::sys::{clock, wire};
use std::sync::Arc;
use std::time::Duration;

/// Ends the streams of callers who have been removed, or whose app has locked.
pub fn recheck(daemon: &Daemon) {
    daemon.hub.with(|state, _| {
        let paired = &daemon.paired();
        let refusal =
            |(&id, stream): (&u64, &Stream)| Some((id, stream.caller.actor(daemon, paired).err()?.error));
        for (id, reason) in state.streams.iter().filter_map(refusal).collect::<Vec<_>>() {
            if let Some(stream) = state.drop_stream(id) {
                let _ = stream.queue.try_send(Arc::new(Event::Closed { reason }));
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

/// Gives every stream a moment to send what is queued.
pub fn drain(daemon: &Daemon) {
    const PAUSE: Duration = Duration::from_millis(10);
    let is_taken =
        || daemon.hub.with(|state, _| state.streams.values().all(|stream| stream.queue.is_empty()));
    clock::wait_until(20 * PAUSE, PAUSE, is_taken);
    // What has been taken off a queue has yet to be written.
    std::thread::sleep(PAUSE);
}
