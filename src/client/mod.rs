//! The terminal client: the SSH tunnel, the API over it, and the inbox that a person or script sees.
//!
//! A [`fleet`] holds one link to each machine and tells a [`fleet::Audience`] what happens there.

pub mod api;
pub mod claim;
mod courier;
pub mod discover;
pub mod fleet;
pub mod lines;
pub mod machines;
pub mod plain;
pub mod received;
mod resync;
pub mod source;
mod ssh;
mod state;
pub mod tui;
pub mod web;

pub use ssh::Login;

use crate::protocol::api::{Code, Refusal};
use crate::sys::Error;

/// Why a machine is out of reach.
#[derive(Debug)]
pub enum Fault {
    /// Trying again may help.
    Passing(Error),
    /// Only a person can put it right.
    Final(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Passing(error)
    }
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        let error = plain::printable(&refusal.message).into();
        match refusal.error {
            Code::Unpaired | Code::Forbidden | Code::Locked => Self::Final(error),
            _ => Self::Passing(error),
        }
    }
}

impl From<api::Failure> for Fault {
    fn from(failure: api::Failure) -> Self {
        match failure {
            api::Failure::Refused(refusal) => refusal.into(),
            api::Failure::Link(error) => error.into(),
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let (Fault::Passing(error) | Fault::Final(error)) = fault;
        error
    }
}
