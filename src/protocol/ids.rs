//! Identifiers that cannot be mistaken for one another.

use serde::{Deserialize, Serialize};
use std::fmt;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(test, derive(ts_rs::TS))]
        pub struct $name(pub String);

        impl From<&str> for $name {
            fn from(id: &str) -> Self {
                Self(id.to_owned())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

id! {
    /// Names one request. Never reused, even across restarts, so a late answer cannot reach another.
    RequestId
}
id! {
    /// The agent's own name for a session.
    SessionId
}
id! {
    /// Names a paired device.
    DeviceId
}
id! {
    /// Names a message or a start. The client makes it, so that it can repeat either safely.
    MessageId
}
