//! The one error type: what failed and what to do about it, as words for a person.

use serde::{Serialize, Serializer};
use std::any::Any;
use std::borrow::Cow;
use std::fmt::{self, Display};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Displays as `cause; next step`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub cause: Cow<'static, str>,
    pub next_step: Option<Cow<'static, str>>,
}

impl Error {
    pub fn new(cause: impl Display, next_step: impl Display) -> Self {
        Self { cause: cause.to_string().into(), next_step: Some(next_step.to_string().into()) }
    }

    /// [`Error::new`] for a constant.
    pub const fn fixed(cause: &'static str, next_step: &'static str) -> Self {
        Self { cause: Cow::Borrowed(cause), next_step: Some(Cow::Borrowed(next_step)) }
    }

    /// Any error as ours. One that is ours already keeps its next step.
    fn of(error: impl Display + Any) -> Self {
        (&error as &dyn Any).downcast_ref().cloned().unwrap_or_else(|| error.to_string().into())
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.next_step.iter().try_for_each(|step| write!(f, "; {step}"))
    }
}

impl std::error::Error for Error {}

/// As the text that it displays.
impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl From<String> for Error {
    fn from(cause: String) -> Self {
        Self { cause: cause.into(), next_step: None }
    }
}

impl From<&str> for Error {
    fn from(cause: &str) -> Self {
        cause.to_owned().into()
    }
}

/// Adds to the error of a lower layer.
pub trait Context<T> {
    /// Says what was being attempted.
    fn context(self, attempt: impl Display) -> Result<T>;

    /// Says what to do, unless the lower layer has.
    fn next_step(self, step: impl Display) -> Result<T>;
}

impl<T, E: Display + Any> Context<T> for Result<T, E> {
    fn context(self, attempt: impl Display) -> Result<T> {
        self.map_err(Error::of)
            .map_err(|error| Error { cause: format!("{attempt}: {}", error.cause).into(), ..error })
    }

    fn next_step(self, step: impl Display) -> Result<T> {
        self.map_err(Error::of).map_err(|error| match error.next_step {
            Some(_) => error,
            None => Error::new(error.cause, step),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_step_outlasts_context_and_a_semicolon_in_the_cause() {
        let failed: Result<()> = Err(Error::new("no file a; b", "make it"));
        let error = failed.context("cannot start").next_step("try again").unwrap_err();
        assert_eq!(error, Error::new("cannot start: no file a; b", "make it"));
        assert_eq!(error.to_string(), "cannot start: no file a; b; make it");
    }
}
