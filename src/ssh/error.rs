//! Whether a link that failed is worth another try.

use crate::protocol::api::{Code, Refusal};
use crate::sys::{Error, printable};

/// Why a machine is out of reach.
#[derive(Debug)]
pub enum LinkError {
    /// Trying again may help.
    Transient(Error),
    /// As `Transient`, but no sshd answered, so trying again troubles nobody.
    Unreachable(Error),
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
        let error = printable(&refusal.message).into();
        match refusal.error {
            Code::Unpaired | Code::Forbidden | Code::Locked => Self::Fatal(error),
            _ => Self::Transient(error),
        }
    }
}

impl From<LinkError> for Error {
    fn from(error: LinkError) -> Self {
        let (LinkError::Transient(error) | LinkError::Unreachable(error) | LinkError::Fatal(error)) = error;
        error
    }
}
