//! The reading of a session's repository as its turns begin and finish. No hook waits for it.
//!
//! Jobs are queued under the hub's lock. Whoever next uses the session's baselines does them first, in order.

use super::Daemon;
use crate::changes::Baselines;
use crate::protocol::SessionId;
use crate::protocol::changes::Since;
use crate::protocol::limits::GIT_TIMEOUT;
use crate::sys::{Error, Result};
use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;

pub enum BaselineJob {
    /// Note the files around this folder, for a turn that began at this Unix time in milliseconds.
    Begin(PathBuf, u64),
    /// Count the turn's changes, for the history entry with this id.
    Count(String),
}

#[derive(Default)]
pub struct BaselineJobs(HashMap<SessionId, VecDeque<BaselineJob>>);

impl BaselineJobs {
    /// Returns whether the session had none waiting.
    pub fn push(&mut self, session: SessionId, job: BaselineJob) -> bool {
        let jobs = self.0.entry(session).or_default();
        let is_first = jobs.is_empty();
        if matches!(job, BaselineJob::Begin(..)) {
            // Of the turns that are over, only the earliest can still matter: it may be the session's first.
            jobs.retain(|job| matches!(job, BaselineJob::Begin(..)));
            jobs.truncate(1);
        }
        jobs.push_back(job);
        is_first
    }

    fn pop(&mut self, session: &SessionId) -> Option<BaselineJob> {
        let jobs = self.0.get_mut(session)?;
        let job = jobs.pop_front();
        if jobs.is_empty() {
            self.0.remove(session);
        }
        job
    }
}

impl Daemon {
    /// Brings a session's baselines up to date, then lets `act` use them.
    pub fn with_baselines<T>(
        &self,
        session: &SessionId,
        act: impl FnOnce(&Baselines) -> Result<T>,
    ) -> Result<T> {
        let busy = Error::fixed("git is still reading this session's repository", "try again");
        let _guard = self.baselines.lock(session.clone(), GIT_TIMEOUT).ok_or(busy)?;
        let baselines = Baselines::of(&self.paths, session);
        while let Some(job) = self.hub.with(|state, _| state.baseline_jobs.pop(session)) {
            match job {
                BaselineJob::Begin(folder, at) => {
                    if let Err(error) = baselines.begin_turn(&folder, at) {
                        log::warn!("cannot note a session's files: {error}");
                    }
                }
                BaselineJob::Count(entry) => self.count_changes(&baselines, session, &entry),
            }
        }
        act(&baselines)
    }

    fn count_changes(&self, baselines: &Baselines, session: &SessionId, entry: &str) {
        let Some(changes) = baselines.compare(Since::Turn, None).ok().filter(|it| !it.files.is_empty())
        else {
            return;
        };
        self.hub.with(|state, _| {
            // If the next turn has begun, some of what was counted may be its work.
            if !state.baseline_jobs.0.contains_key(session) {
                state.inbox.set_changes(entry, changes.summary());
            }
        });
    }
}
