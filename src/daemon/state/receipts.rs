//! The receipts that test pushes carry, and whether each has come back.

use crate::sys::lock;
use std::sync::Mutex;

const KEPT: usize = 1024;

/// The newest first.
#[derive(Default)]
pub struct Receipts(Mutex<Vec<(String, bool)>>);

impl Receipts {
    pub fn expect(&self, ids: impl Iterator<Item = String>) {
        let mut receipts = lock(&self.0);
        receipts.splice(..0, ids.map(|id| (id, false)));
        receipts.truncate(KEPT);
    }

    pub fn receive(&self, id: &str) {
        lock(&self.0).iter_mut().for_each(|(expected, has_come)| *has_come |= expected == id);
    }

    pub fn received(&self) -> Vec<String> {
        lock(&self.0).iter().filter(|(_, has_come)| *has_come).map(|(id, _)| id.clone()).collect()
    }
}
