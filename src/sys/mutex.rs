//! Locking. A panic under a lock may have left its data half changed, so the process exits: hooks then
//! fail open, and the service manager starts a new daemon.

use std::sync::{LockResult, Mutex, MutexGuard};

/// `EX_SOFTWARE` of sysexits.h.
const INTERNAL_ERROR: i32 = 70;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    unpoisoned(mutex.lock())
}

/// The guard in `result`. Exits if a thread panicked while it held the lock.
pub fn unpoisoned<T>(result: LockResult<T>) -> T {
    result.unwrap_or_else(|_| {
        log::error!("a thread panicked while it held a lock, so reins exits; please report this");
        std::process::exit(INTERNAL_ERROR)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;
    use std::{env, panic, thread};

    #[test]
    fn a_poisoned_lock_ends_the_process() {
        const IN_CHILD: &str = "POISON_A_LOCK";
        if env::var_os(IN_CHILD).is_some() {
            let mutex = Mutex::new(());
            let _ = panic::catch_unwind(|| {
                let _guard = lock(&mutex);
                panic!("a bug");
            });
            return drop(lock(&mutex));
        }
        let mut this_test = Command::new(env::current_exe().unwrap());
        this_test.args(["--exact", thread::current().name().unwrap()]).env(IN_CHILD, "1");
        assert_eq!(this_test.output().unwrap().status.code(), Some(INTERNAL_ERROR));
    }
}
