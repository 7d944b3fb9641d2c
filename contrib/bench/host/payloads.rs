//! Large payloads, at two sizes, so that time which grows faster than size shows.

use crate::approvals::{Answerer, Host};
use crate::footprint::Footprint;
use crate::shim::Hook;
use crate::stopwatch::{Times, report};
use crate::support::payload;
use std::fs;

/// Real source code, which has the quotes, escapes and line lengths that made-up text lacks. Each line is
/// numbered, so that no two are alike.
fn source(bytes: usize) -> Vec<String> {
    let lines = include_str!("../../../src/inbox/requests.rs").lines().cycle();
    let mut size = 0;
    let numbered = lines.enumerate().map(|(number, line)| format!("{line} // {number}\n"));
    numbered.take_while(|line| (size += line.len(), size < bytes).1).collect()
}

pub fn run() {
    let host = Host::start();
    let client = host.client();
    for megabytes in [1, 10] {
        let measure = |name: &str, sample: &mut dyn FnMut() -> f64| {
            let median = Times::from_iter((0..9).map(|_| sample())).median();
            report(&format!("{megabytes:>2} MB: {name}"), median, "ms", None);
        };
        let lines = source(megabytes * 1_000_000);
        let file = host.home.join("project/large.rs");
        let [mut write, mut wrote] = ["PermissionRequest.Write", "PostToolUse.Write"].map(|recording| {
            let mut event = payload(recording);
            event["tool_input"]["file_path"] = file.to_str().into();
            event["tool_input"]["content"] = lines.concat().into();
            Hook::new(&host.home, &event)
        });
        measure("PostToolUse", &mut || wrote.time());

        let edited = |every: usize| {
            let kept = lines.iter().enumerate().filter(|(number, _)| number % every != 1);
            kept.map(|(_, line)| line.as_str()).collect::<String>()
        };
        let befores = [
            ("a new file", None),
            ("over a file that differs in 10 places", Some(edited(lines.len() / 10))),
            ("over a file that differs all through", Some(edited(3))),
        ];
        for (name, before) in befores {
            match before {
                Some(text) => fs::write(&file, text).unwrap(),
                None => drop(fs::remove_file(&file)),
            }
            let mut at_desk = Answerer::start(&mut host.home.reins(&["inbox", "--json"]));
            measure(&format!("Write, {name}, to its verdict"), &mut || at_desk.time(&mut write));
            drop(at_desk);
            let mut answerer = host.answerer(&client);
            measure("  the same through sshd", &mut || answerer.time(&mut write));
        }
    }
    report("the daemon afterwards, resident", Footprint::of(&host.daemon).resident_mib, "MiB", None);
}
