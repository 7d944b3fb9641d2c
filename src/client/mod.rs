//! The terminal client: the SSH tunnel, the API over it, and the inbox that a person or script sees.
//!
//! A [`fleet`] holds one link to each machine and tells a [`fleet::Observer`] what happens there.

pub mod api;
pub mod claim;
pub mod discover;
pub mod endpoint;
pub mod fleet;
pub mod lines;
pub mod machines;
pub mod plain;
pub mod received;
mod resync;
mod sender;
mod ssh;
mod state;
pub mod tui;
pub mod web;

pub use ssh::Login;

use crate::protocol::api::{Code, Refusal};
use crate::sys::Error;

/// Why a machine is out of reach.
#[derive(Debug)]
pub enum LinkError {
    /// Trying again may help.
    Transient(Error),
    /// Only a person can put it right.
    Fatal(Error),
}

impl From<Error> for LinkError {
    fn from(error: Error) -> Self {
        Self::Transient(error)
    }
}

impl From<Refusal> for LinkError {
    fn from(refusal: Refusal) -> Self {
        let error = plain::printable(&refusal.message).into();
        match refusal.error {
            Code::Unpaired | Code::Forbidden | Code::Locked => Self::Fatal(error),
            _ => Self::Transient(error),
        }
    }
}

impl From<api::ApiError> for LinkError {
    fn from(failure: api::ApiError) -> Self {
        match failure {
            api::ApiError::Refused(refusal) => refusal.into(),
            api::ApiError::Link(error) => error.into(),
        }
    }
}

impl From<LinkError> for Error {
    fn from(error: LinkError) -> Self {
        let (LinkError::Transient(error) | LinkError::Fatal(error)) = error;
        error
    }
}
