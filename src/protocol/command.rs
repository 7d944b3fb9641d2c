//! An agent's own commands, such as `/compact`. Only one that is listed can be run, and a message never
//! runs one.
//!
//! | Route | Body | Response |
//! |---|---|---|
//! | `GET /v1/commands?session=ID` | | [`CommandList`] |
//! | `POST /v1/command` | [`RunCommand`] | `{}` |

use super::SessionId;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct SlashCommand {
    /// Without the slash.
    pub name: String,
    pub description: String,
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CommandList {
    pub commands: Vec<SlashCommand>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RunCommand {
    pub session: SessionId,
    pub name: String,
    #[serde(default)]
    pub arguments: String,
}
