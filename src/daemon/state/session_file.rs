//! The sessions on disk, so that a restart changes no state.

use super::desks::{Desk, Desks};
use super::{Daemon, intake};
use crate::inbox::StoredSessions;
use crate::shim::checkout;
use crate::sys::{lock, stored};
use serde::{Deserialize, Serialize};
use std::sync::Mutex;

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SessionFile {
    sessions: StoredSessions,
    desks: Desks,
}

/// Held while the file is written. It holds whether the last word has been written.
#[derive(Default)]
pub struct Saving(Mutex<bool>);

impl Daemon {
    /// A file that cannot be read costs only what the agents' own records cannot tell.
    pub fn restore_sessions(&self) {
        let loaded =
            stored::load(&self.paths.sessions(), VERSION).inspect_err(|error| log::error!("{error}"));
        let SessionFile { sessions, desks } = loaded.unwrap_or_default();
        // A branch comes with each hook, and no daemon has heard those meanwhile.
        let branch = |desk: &Desk| checkout::branch(desk.checkout()).as_deref().map(intake::line);
        let branches: Vec<_> =
            desks.iter().filter_map(|(id, desk)| Some((id.clone(), branch(desk)?))).collect();
        self.hub.with(|state, now| {
            state.inbox.restore(sessions, now);
            branches.into_iter().for_each(|(id, branch)| state.inbox.set_branch(&id, branch, now));
            state.desks = desks;
            state.desks.retain(|session| state.inbox.session(session).is_some());
        });
    }

    /// With `is_final`, nothing is written afterwards: what a stopping daemon withdraws is still true.
    pub fn save_sessions(&self, is_final: bool) {
        let mut is_closed = lock(&self.saving.0);
        if *is_closed || self.folder.is_lost() {
            return;
        }
        *is_closed = is_final;
        let file = self
            .hub
            .with(|state, _| SessionFile { sessions: state.inbox.store(), desks: state.desks.clone() });
        if let Err(error) = stored::replace(&self.paths.sessions(), VERSION, &file) {
            log::error!("{error}");
        }
    }
}
