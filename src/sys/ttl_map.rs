//! A small map whose values expire. Expired values are dropped at the next use, not by a timer.

use super::{clock, lock};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

pub struct TtlMap<K, V>(Mutex<Vec<TimedValue<K, V>>>);

struct TimedValue<K, V> {
    key: K,
    value: V,
    until: Duration,
}

impl<K: PartialEq, V: Clone> TtlMap<K, V> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    fn live(&self) -> MutexGuard<'_, Vec<TimedValue<K, V>>> {
        let mut all = lock(&self.0);
        all.retain(|entry| clock::now() < entry.until);
        all
    }

    /// Stores `value`, in place of any that the key had.
    pub fn insert(&self, key: K, value: V, lifetime: Duration) {
        let mut all = self.live();
        all.retain(|entry| entry.key != key);
        all.push(TimedValue { key, value, until: clock::now() + lifetime });
    }

    /// Gives a value that has not expired a new lifetime.
    pub fn renew(&self, key: &K, lifetime: Duration) {
        if let Some(entry) = self.live().iter_mut().find(|entry| entry.key == *key) {
            entry.until = clock::now() + lifetime;
        }
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.live().iter().find(|entry| entry.key == *key).map(|entry| entry.value.clone())
    }

    pub fn take(&self, key: &K) -> Option<V> {
        self.live().extract_if(.., |entry| entry.key == *key).next().map(|entry| entry.value)
    }
}

impl<K: PartialEq, V: Clone> Default for TtlMap<K, V> {
    fn default() -> Self {
        Self::new()
    }
}
