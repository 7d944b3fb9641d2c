//! A lock for each key, so that slow work on one key delays no other.

use super::{lock, unpoisoned};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

pub struct KeyedLock<K> {
    locked: Mutex<Vec<K>>,
    released: Condvar,
}

/// Releases its key when it is dropped.
pub struct KeyGuard<'a, K: PartialEq>(&'a KeyedLock<K>, K);

impl<K: PartialEq + Clone> KeyedLock<K> {
    /// `None` if the key is still locked after `timeout`.
    pub fn lock(&self, key: K, timeout: Duration) -> Option<KeyGuard<'_, K>> {
        let waited =
            self.released.wait_timeout_while(lock(&self.locked), timeout, |keys| keys.contains(&key));
        let (mut keys, _) = unpoisoned(waited);
        (!keys.contains(&key)).then(|| {
            keys.push(key.clone());
            KeyGuard(self, key)
        })
    }
}

impl<K> Default for KeyedLock<K> {
    fn default() -> Self {
        Self { locked: Mutex::default(), released: Condvar::new() }
    }
}

impl<K: PartialEq> Drop for KeyGuard<'_, K> {
    fn drop(&mut self) {
        lock(&self.0.locked).retain(|key| *key != self.1);
        self.0.released.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_locked_key_holds_up_only_itself() {
        let locks = KeyedLock::default();
        let first = locks.lock("a", Duration::ZERO).unwrap();
        assert!(locks.lock("a", Duration::from_millis(1)).is_none());
        assert!(locks.lock("b", Duration::ZERO).is_some());
        drop(first);
        assert!(locks.lock("a", Duration::ZERO).is_some());
    }
}
