//! When to push. A person at the desk delays a push, and a burst shares one.

use super::push_retries::Failure;
use super::requests::{Asker, NewRequest, OpenRequest, Phase};
use super::{Effect, Inbox, Now};
use crate::protocol::{Away, DeviceId, SessionId, Wake, limits};
use std::collections::HashMap;
use std::time::Duration;

/// Scripts' questions that come this close together share a push.
const SAME_MOMENT: Duration = Duration::from_secs(1);

/// A device with a push registration.
#[derive(Clone, Debug, PartialEq)]
pub struct Wakeable {
    pub device: DeviceId,
    /// Whether it wants finished and failed turns too.
    pub turns: bool,
}

#[derive(Default)]
pub struct Pushes {
    pub devices: Vec<Wakeable>,
    /// Each device's latest push, until it comes back.
    pub latest: HashMap<DeviceId, (Wake, Duration)>,
    pub failures: HashMap<DeviceId, Failure>,
    cooling_until: Duration,
}

impl Pushes {
    pub fn is_on(&self) -> bool {
        !self.devices.is_empty()
    }

    pub fn is_cooling(&self, now: Now) -> bool {
        now.clock < self.cooling_until
    }

    pub fn cool_down(&mut self, now: Now) {
        self.cooling_until = now.clock + limits::PUSH_COOL_DOWN;
    }

    pub fn came_back(&mut self, device: Option<&DeviceId>) {
        self.cooling_until = Duration::ZERO;
        if let Some(device) = device {
            self.latest.remove(device);
            self.failures.entry(device.clone()).and_modify(|failure| failure.retry = None);
        }
    }
}

impl Inbox {
    /// Whether a holding request may wait for a phone that has to be woken first.
    pub(super) fn may_await_push(&self, request: &NewRequest, now: Now) -> bool {
        let is_hopeless = self.pushes.is_cooling(now) || self.is_push_paused(now);
        let is_wanted = !is_hopeless && !self.is_at_desk(request.source.session.as_ref(), now);
        self.pushes.is_on() && (is_wanted || request.asker != Asker::Agent)
    }

    /// Pushes for a hold. An agent's shares the push of another that still waits. A script's always rings.
    pub(super) fn push_for_hold(&mut self, seq: u64, now: Now) {
        let is_question = self.requests.get(&seq).is_some_and(OpenRequest::is_question);
        let shares = |other: &OpenRequest| match is_question {
            true => now.clock < other.opened.clock + SAME_MOMENT,
            false => other.phase == Phase::AwaitingPush && !self.every_push_fails(),
        };
        if !self.requests.values().any(|other| other.pushed && shares(other)) {
            if is_question {
                self.pushes.latest.clear();
            }
            self.push(Wake::NeedsYou, now);
        }
        self.requests.entry(seq).and_modify(|open| open.pushed = true);
    }

    pub(super) fn awaits_push(&self, open: &OpenRequest, now: Now) -> bool {
        self.pushes.is_on() && !open.pushed && open.opened.clock + limits::PUSH_DELAY <= now.clock
    }

    /// Whether a push that fell due at `since` may go: the desk has been looked at since, and is empty.
    fn may_push(&self, id: Option<&SessionId>, since: Duration, now: Now) -> bool {
        let session = id.and_then(|id| self.sessions.get(id));
        let looked = session.is_none_or(|session| session.headless || session.typing_checked >= Some(since));
        looked && !self.is_at_desk(id, now)
    }

    pub(super) fn push_due(&mut self, now: Now) {
        let is_due = |open: &OpenRequest| {
            let session = open.request.source.session.as_ref();
            self.awaits_push(open, now) && self.may_push(session, open.opened.clock + limits::PUSH_DELAY, now)
        };
        let mut wake = None;
        for seq in self.select(is_due) {
            self.requests.entry(seq).and_modify(|open| open.pushed = true);
            wake = Some(Wake::NeedsYou);
        }
        let owing =
            self.sessions.iter().filter_map(|(id, session)| Some((id.clone(), session.owed?, session.typed)));
        for (id, (owed, since), typed) in owing.collect::<Vec<_>>() {
            // A person who was at the desk after a turn ended needs no word of it.
            let at_desk = self.is_at_desk(Some(&id), now);
            let is_known =
                owed != Wake::NeedsYou && at_desk && (self.away == Away::Off || typed > Some(since));
            let goes = self.may_push(Some(&id), since, now);
            if goes || is_known || !self.pushes.is_on() {
                self.sessions.entry(id).and_modify(|session| session.owed = None);
            }
            wake = wake.max(goes.then_some(owed));
        }
        if let Some(wake) = wake {
            self.push(wake, now);
        }
    }

    /// Wakes each device that wants this news, is not showing it, and has not just had the like.
    pub(super) fn push(&mut self, wake: Wake, now: Now) {
        self.pushes.latest.retain(|_, (_, then)| now.clock < *then + limits::PUSH_BURST);
        let wanted = |target: &&Wakeable| {
            let covered = self.pushes.latest.get(&target.device).is_some_and(|(earlier, _)| *earlier >= wake);
            (target.turns || wake == Wake::NeedsYou) && !covered && !self.is_showing(&target.device, now)
        };
        let devices: Vec<_> =
            self.pushes.devices.iter().filter(wanted).map(|target| target.device.clone()).collect();
        if !devices.is_empty() {
            self.send_push(devices, wake, now);
        }
    }

    pub(super) fn send_push(&mut self, devices: Vec<DeviceId>, wake: Wake, now: Now) {
        self.pushes.latest.extend(devices.iter().map(|device| (device.clone(), (wake, now.clock))));
        self.effects.push(Effect::Push(devices, wake));
    }
}
