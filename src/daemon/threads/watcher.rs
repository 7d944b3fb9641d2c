//! The thread that notices what nobody announces: a shim gone, an agent dead, a desk that answered,
//! an offer run out. With no phone, no request and no offer, it sleeps without a timer.

use crate::daemon::state::{Daemon, probes};
use crate::sys::{clock, wire};
use crossbeam_channel::Receiver;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;

pub fn run(daemon: &Arc<Daemon>, wakeups: &Receiver<()>) {
    let mut last_round = clock::now();
    loop {
        let pace = daemon.hub.with(|state, now| {
            state.pace = state.inbox.pace(now).unwrap_or(Duration::MAX);
            state.pace
        });
        if pace == Duration::MAX {
            last_round = clock::now();
        }
        let sleep =
            last_round.saturating_add(pace).saturating_sub(clock::now()).min(until_an_offer_ends(daemon));
        if wakeups.recv_timeout(sleep).is_err() {
            let _ = panic::catch_unwind(AssertUnwindSafe(|| round(daemon)));
            last_round = clock::now();
        }
    }
}

fn until_an_offer_ends(daemon: &Daemon) -> Duration {
    let next = daemon.paired().hosts.next_expiry(clock::unix_ms());
    // Capped, because the wall clock can jump and a timer stands still while a laptop sleeps.
    next.map_or(Duration::MAX, |left| Duration::from_millis(left.min(30_000)))
}

fn round(daemon: &Arc<Daemon>) {
    let waiting: Vec<_> = daemon.hub.with(|state, _| {
        state.waiters.iter().map(|(id, waiter)| (id.clone(), waiter.wire.clone())).collect()
    });
    let gone = wire::hung_up(waiting);
    probes::ask_panes_apart(daemon, probes::look(daemon, false));
    daemon.hub.with(|state, now| {
        gone.iter().for_each(|id| state.inbox.withdraw(id, now));
        state.inbox.tick(now);
    });
    if until_an_offer_ends(daemon).is_zero() {
        daemon.reload_devices();
    }
}
