//! Which of the daemon's ports each device relies on.

use super::devices::{Device, DeviceKind, Hosts};
use crate::protocol::limits;
use std::collections::BTreeSet;

impl Hosts {
    /// The port for new pairings.
    pub fn port(&self) -> u16 {
        self.port.unwrap_or(limits::DEFAULT_PORT)
    }

    /// The ports that the daemon last held, which key lines allow.
    pub fn ports(&self) -> impl Iterator<Item = u16> {
        [self.port()].into_iter().chain(self.other_ports.clone())
    }

    pub fn holds(&self, port: u16) -> bool {
        self.ports().any(|held| held == port)
    }

    /// The port that a device relies on. `reins connect` asks for it at each login.
    pub fn port_of(&self, device: &Device) -> Option<u16> {
        matches!(device.kind, DeviceKind::Key | DeviceKind::Browser)
            .then(|| device.port.unwrap_or(self.port()))
    }

    /// The ports that any device relies on.
    pub fn needed_ports(&self) -> Vec<u16> {
        let ports: BTreeSet<_> = self.devices.iter().filter_map(|device| self.port_of(device)).collect();
        ports.into_iter().collect()
    }

    /// Sets the port for new pairings. Each device keeps the one that it has.
    pub fn move_to(&mut self, port: u16) {
        for index in 0..self.devices.len() {
            self.devices[index].port = self.port_of(&self.devices[index]).filter(|&own| own != port);
        }
        self.port = Some(port);
    }
}
