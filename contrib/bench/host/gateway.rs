//! What a gateway adds to a verdict, and what it holds with many machines.

use crate::approvals::Host;
use crate::footprint::Footprint;
use crate::stopwatch::report;
use crate::support::{Daemon, Home, Phone};
use serde_json::json;

const MACHINES: usize = 50;

fn join(gateway: &Host, home: &Home) {
    home.run(&["join", gateway.sshd.pair(&gateway.home, &["--machine"])["link"].as_str().unwrap()]).ok();
}

pub fn run() {
    let (gateway, joined) = (Host::start(), Host::start());
    let (direct, through) = (joined.client(), gateway.client());
    join(&gateway, &joined.home);
    let direct = joined.race(&mut joined.answerer(&direct)).ours.median();
    let mut answerer = gateway.answerer(&through);
    answerer.skip_to("ready");
    let relayed = joined.race(&mut answerer).ours.median();
    let name = format!("added to a verdict by a gateway: {relayed:.2} ms, directly {direct:.2} ms");
    report(&name, relayed - direct, "ms", Some(1.0));
    drop(answerer);

    let start = |_| {
        let home = Home::new();
        let daemon = home.serve(&[]);
        join(&gateway, &home);
        (daemon, home)
    };
    let _others: Vec<(Daemon, Home)> = (1..MACHINES).map(start).collect();
    let mut phone = Phone::start(&through, &["connect", "--json"]);
    (0..MACHINES).for_each(|_| drop(phone.expect(json!({"type": "ready"}))));
    let name = format!("a gateway with {MACHINES} machines and a client of them all, resident");
    report(&name, Footprint::of(&gateway.daemon).resident_mib, "MiB", Some(32.0));
}
