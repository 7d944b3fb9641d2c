//! Shell scripts and paths, read from their text alone.

pub mod path;
pub mod script;
