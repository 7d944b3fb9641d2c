//! Which clients have app lock open. It is kept in memory alone, so a restart locks them all.

use super::Caller;
use crate::protocol::limits;
use crate::sys::ttl_map::TtlMap;

#[derive(Default)]
pub struct Unlocks {
    /// Callers with a key that fits.
    pub open: TtlMap<Caller, ()>,
    /// For the hash of each credential, its one outstanding challenge.
    pub challenges: TtlMap<String, [u8; 16]>,
}

impl Unlocks {
    pub fn is_open(&self, caller: &Caller) -> bool {
        self.open.get(caller).is_some()
    }

    /// Keeps an open lock open: its client is in front of a person.
    pub fn prolong(&self, caller: &Caller) {
        self.open.renew(caller, limits::UNLOCK_LIFETIME);
    }
}
