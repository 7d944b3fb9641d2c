//! What reins has to pass over is shown by `doctor`, without any of the agent's text.

use crate::support::*;
use reins::protocol::limits;
use serde_json::{Value, json};
use std::os::unix::fs::PermissionsExt;

fn reported(home: &Home) -> Vec<String> {
    let report: Value = serde_json::from_str(&home.run(&["doctor", "--json"]).stdout).unwrap();
    let checks = report["checks"].as_array().unwrap().iter();
    checks.filter(|check| check["name"] == "skipped").map(|check| text_of(&check["detail"])).collect()
}

#[test]
fn an_unreadable_or_oversized_event_is_silent_and_doctor_names_it() {
    let home = Home::new();
    let feed =
        |args: &[&str], input: String| Process::start(home.reins(&["hook"]).args(args)).fed(input).finish();
    feed(&["Stop"], "secret".into()).assert_silent();
    assert!(!home.join(".reins").exists());

    let _daemon = home.serve(&[]);
    home.report(&payload("Stop"));
    assert_eq!(reported(&home), [""; 0]);
    feed(&["PermissionRequest"], json!({"sessionId": "secret"}).to_string()).assert_silent();
    feed(&["Stop", "--agent", "codex"], " ".repeat(limits::PAYLOAD_BYTES + 1)).assert_silent();
    let lines = [
        json!({"event": {"name": "hello", "payload": {"pid": "secret"}}}),
        json!({"oversized": {"name": "tool_call"}}),
    ];
    feed(&["--relay", "--agent", "pi"], format!("{}\n{}\n", lines[0], lines[1])).assert_silent();

    let expected = [
        "claude's PermissionRequest could not be read",
        "codex's Stop was too large",
        "pi's hello could not be read",
        "pi's tool_call was too large",
    ];
    let found = reported(&home);
    assert!(
        found.len() == 4 && found.iter().zip(expected).all(|(line, start)| line.starts_with(start)),
        "{found:?}"
    );
    assert!(!home.read(".reins/skipped").contains("secret"));
    assert_eq!(home.join(".reins/skipped").metadata().unwrap().permissions().mode() & 0o077, 0);

    (0..2 * limits::SKIPS).for_each(|n| feed(&[&format!("Novel{n}")], "{}".into()).assert_silent());
    assert_eq!(reported(&home).len(), limits::SKIPS);
}
