//! Whether each agent would call reins.

use super::Check;
use crate::agents::install::WiringState;
use crate::cli::agents::{self, Standing};
use crate::sys::paths::Paths;

pub fn check(paths: &Paths) -> Vec<Check> {
    let agents = agents::survey(paths, &[]);
    let mut checks: Vec<_> = agents.iter().map(one).collect();
    if agents.iter().all(|agent| matches!(agent.status.state, WiringState::NotWired)) {
        checks.push(Check::broken("hooks", "no agent is wired", "reins setup, or reins install-hooks"));
    }
    checks
}

fn one(agent: &Standing) -> Check {
    let (name, detail) = (agent.name, format!("{}, {}", agent.version(), agent.wiring()));
    let install = format!("reins install-hooks --agent {name}");
    if let (WiringState::Wired { .. }, Some((why, fix))) = (&agent.status.state, agent.distrust()) {
        return Check::broken(name, format!("{detail}: {why}"), fix);
    }
    match &agent.status.state {
        WiringState::NotWired if agent.installed => Check::warning(name, detail, install),
        WiringState::NotWired | WiringState::Wired { .. } => Check::ok(name, detail),
        WiringState::Stale { why, .. } => Check::broken(name, format!("{detail}: {why}"), install),
        WiringState::Foreign => Check::warning(
            name,
            format!("{detail}: reins did not write what is in {}", agent.file),
            format!("remove that, then {install}"),
        ),
        WiringState::Broken { why } => Check::failed(name, why),
    }
}
