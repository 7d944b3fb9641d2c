//! Reading and switching the mode of a running agent.

use super::steering::Recipient;
use crate::protocol::controls::Mode;
use crate::sys::Result;

/// How an agent's mode is read and switched, for one session.
pub struct ModeSwitch {
    /// The mode that the session shows now.
    pub read: fn(&Recipient) -> Option<Mode>,
    /// The modes that can be reached from this one without passing one that bypasses permissions.
    pub reachable: fn(&Recipient, Mode) -> Vec<Mode>,
    /// Goes on to the next mode, and returns that as the agent shows it.
    pub next: fn(&Recipient) -> Result<Mode>,
    /// Whether the allow of a plan can put the session in [`Mode::AcceptEdits`].
    pub is_set_by_plan: bool,
}
