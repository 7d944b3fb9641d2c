//! Limits how often a pairing code can be guessed.

use crate::protocol::api::{Code, Refusal};
use crate::protocol::limits;
use crate::sys::{clock, lock};
use std::sync::Mutex;
use std::time::Duration;

/// When wrong codes were tried. Tokens are not counted, so nobody can lock out a QR by guessing.
#[derive(Default)]
pub struct CodeAttempts(Mutex<Vec<Duration>>);

impl CodeAttempts {
    pub fn check<T>(&self, attempt: impl FnOnce() -> Option<T>) -> Result<Option<T>, Refusal> {
        let mut failures = lock(&self.0);
        failures.retain(|then| clock::now() < *then + Duration::from_secs(60));
        if failures.len() >= limits::CODE_ATTEMPTS {
            return Err(Refusal::new(Code::Busy, "too many wrong codes; wait a minute, or use the link"));
        }
        let result = attempt();
        failures.extend(result.is_none().then(clock::now));
        Ok(result)
    }
}
