//! Whether the links to gateways and joined machines are up.

use super::Check;
use crate::pairing::devices::{Device, DeviceKind, Hosts};
use crate::protocol::api::Status;

pub fn check(hosts: &Hosts, status: Option<&Status>) -> Vec<Check> {
    let check = |device: &Device| {
        let (name, id) = (device.actor().name, &device.id);
        let topic = if device.kind == DeviceKind::Gateway { "gateway" } else { "machine" };
        let link = status.and_then(|status| status.link_to(id));
        if link.is_some_and(|link| link.online) {
            return Check::ok(topic, format!("{name} is connected"));
        }
        let problem = link.and_then(|link| link.problem.as_ref());
        let detail =
            format!("{name} is not connected{}", problem.map_or(String::new(), |it| format!(": {it}")));
        let fix = format!("check that it is awake and running reins, or part from it with reins revoke {id}");
        // A joined laptop is often asleep. Without its gateway, nobody hears this machine.
        match device.kind {
            DeviceKind::Gateway if device.dial.is_some() => Check::broken(topic, detail, fix),
            _ => Check::warning(topic, detail, fix),
        }
    };
    hosts.paired_as(DeviceKind::Gateway).chain(hosts.paired_as(DeviceKind::Machine)).map(check).collect()
}
