//! Shell scripts, paths and diffs, worked out from their text alone.

pub mod diff;
pub mod path;
pub mod script;
