//! The machines that have joined a fleet's own. Each gets a link like any other, through its gateway's.

use super::endpoint::Connector;
use super::fleet::{FleetState, LinkState, LinkedMachine};
use crate::protocol::DeviceId;
use crate::protocol::link::JoinedMachine;
use crate::ssh::LinkError;
use crate::sys::{self, Error, printable};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

/// A try costs no login, so it need not wait long.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// The way to a joined machine.
#[derive(Clone, PartialEq)]
pub struct Via {
    /// The gateway's number in the fleet.
    gateway: usize,
    id: DeviceId,
}

/// Whether the fleet has a link of its own to this machine, which is then used instead.
fn is_reached_directly(machines: &[LinkedMachine], joined: &JoinedMachine) -> bool {
    let is_hopeful = |link: &LinkState| matches!(link, LinkState::Connecting | LinkState::Up);
    machines.iter().any(|own| own.id.as_ref() == Some(&joined.machine) && is_hopeful(&own.link))
}

impl Via {
    fn connector(&self, machines: &[LinkedMachine]) -> Result<Connector, LinkError> {
        let gateway = machines.get(self.gateway).ok_or(LinkError::Fatal("the client has ended".into()))?;
        let name = &gateway.name;
        if let LinkState::Refused(cause) = &gateway.link {
            return Err(LinkError::Fatal(format!("{name}: {cause}").into()));
        }
        let Some(joined) = gateway.joined.iter().find(|joined| joined.id == self.id) else {
            return Err(LinkError::Fatal(format!("it has left its gateway, {name}").into()));
        };
        let cause = match gateway.connector() {
            _ if is_reached_directly(machines, joined) => "it is reached directly instead".into(),
            None => format!("its gateway, {name}, is not connected"),
            Some(_) if !joined.online => format!("it is not connected to its gateway, {name}"),
            Some(connector) => return Ok(Connector::Joined(connector, self.id.clone())),
        };
        Err(Error::from(cause).into())
    }
}

impl FleetState {
    /// Takes a gateway's list. A joined machine's own is of no use, since a gateway is not passed on.
    pub(super) fn set_joined(self: &Arc<Self>, index: usize, joined: Vec<JoinedMachine>) {
        if let Some(gateway) = self.lock().get_mut(index).filter(|machine| machine.via.is_none()) {
            gateway.joined = joined;
        }
        self.sync_joined();
    }

    /// Starts a link to each joined machine that needs one, and ends those that are not needed.
    pub(super) fn sync_joined(self: &Arc<Self>) {
        let mut machines = self.lock();
        for gateway in 0..machines.len() {
            for joined in machines[gateway].joined.clone() {
                let via = Via { gateway, id: joined.id.clone() };
                let known = machines.iter().find(|machine| machine.via.as_ref() == Some(&via));
                match (known, is_reached_directly(&machines, &joined)) {
                    (Some(machine), true) => machine.disconnect(),
                    (None, false) => self.add_joined(&mut machines, via, &joined),
                    _ => {}
                }
            }
        }
        self.changed.notify_all();
    }

    fn add_joined(self: &Arc<Self>, machines: &mut Vec<LinkedMachine>, via: Via, joined: &JoinedMachine) {
        let mut name = printable(&joined.name);
        if machines.iter().any(|other| other.name == name && !matches!(other.link, LinkState::Refused(_))) {
            name = format!("{name} via {}", machines[via.gateway].name);
        }
        if !self.observer.add_machine(&name) {
            return;
        }
        let (fleet, index) = (self.clone(), machines.len());
        machines.push(LinkedMachine::new(name, None, Some(via.clone())));
        thread::spawn(move || fleet.keep_linked(index, LONGEST_PAUSE, || fleet.await_connector(index, &via)));
    }

    /// Fails once for each new obstacle, so that it is shown, and then waits for it to pass.
    fn await_connector(&self, index: usize, via: &Via) -> Result<Connector, LinkError> {
        let is_shown = |machines: &mut Vec<LinkedMachine>| match via.connector(machines) {
            Err(LinkError::Transient(cause)) => machines[index].link == LinkState::Down(cause),
            _ => false,
        };
        via.connector(&sys::unpoisoned(self.changed.wait_while(self.lock(), is_shown)))
    }
}
