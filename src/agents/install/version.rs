//! Which version of an agent is installed, by asking it.

use super::program;
use crate::agents::Agent;
use crate::protocol::limits::VERSION_TIMEOUT;
use crate::sys::paths::Paths;
use crate::sys::process;
use serde::{Serialize, Serializer};
use std::fmt::{self, Display};
use std::process::Command;

/// Major, minor and patch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// The version of the first copy of the agent that states one.
    pub fn of(agent: &Agent, paths: &Paths) -> Option<Self> {
        program::all(agent, paths).find_map(|program| {
            Self::find(&process::output(Command::new(program).arg("--version"), VERSION_TIMEOUT).ok()?)
        })
    }

    fn find(text: &str) -> Option<Self> {
        text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
            let mut numbers = word.split('.').map(|number| number.parse().ok());
            Some(Self(numbers.next()??, numbers.next()??, numbers.next()??))
        })
    }
}

impl Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn a_version_is_found_among_other_words() {
        assert_eq!(Version::find("2.1.358 (Claude Code)\n"), Some(Version(2, 1, 358)));
        assert_eq!(Version::find("codex-cli v0.177.4-alpha.1"), Some(Version(0, 177, 4)));
        assert_eq!(Version::find("error 1.2"), None);
    }
}
