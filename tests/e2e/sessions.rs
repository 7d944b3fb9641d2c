//! Each of Claude Code's events, as the phone sees it.

use crate::support::*;
use serde_json::json;

#[test]
fn a_session_is_followed_from_start_to_end() {
    let home = Home::new();
    let _daemon = home.serve(&[]);
    let mut phone = home.phone();
    for (event, expected) in [
        (
            "SessionStart.startup",
            json!({"state": "idle", "id": "one", "agent": "Claude Code", "project": "project"}),
        ),
        ("UserPromptSubmit", json!({"state": "running"})),
        ("PostToolUseFailure.Bash", json!({"state": "running", "failing": {"tool": "Bash", "count": 1}})),
        ("PostToolUseFailure.Bash", json!({"state": "running", "failing": {"count": 2}})),
        ("PostToolUse.Bash", json!({"state": "running", "failing": null})),
        (
            "PermissionDenied.Bash",
            json!({"blocked": "Bash: python3 -c \"print(1)\" (Classifier unavailable)"}),
        ),
        (
            "Notification.elicitation_dialog",
            json!({"state": "needs_you", "waiting": "Claude Code needs your input"}),
        ),
        ("Notification.elicitation_response", json!({"state": "running", "waiting": null})),
        ("Stop", json!({"state": "idle", "message": "ECHO: \"Hello,\\nthis is two lines\""})),
        ("UserPromptSubmit", json!({"state": "running"})),
        ("Interrupt.user-stop", json!({"state": "idle"})),
        (
            "StopFailure.rate_limit",
            json!({"state": "failed", "message": "rate_limit: API Error: Request rejected (429) · mock error 429"}),
        ),
        ("SessionEnd.other", json!({"state": "ended"})),
    ] {
        home.report(&payload(event));
        let line = phone.expect(json!({"type": "session"}));
        phone.unread = vec![line];
        assert_eq!(phone.seen(expected).len(), 1, "after {event}: {:?}", phone.unread);
        phone.unread.retain(|line| line["type"] != "session");
    }
    assert_eq!(
        home.log().iter().map(|entry| &entry["kind"]).collect::<Vec<_>>(),
        ["blocked", "finished", "failed"]
    );
}

#[test]
fn a_session_that_began_before_the_daemon_ends_when_its_process_dies() {
    let home = Home::new();
    let agent = Process::start(home.program("sleep").arg("600"));
    let _daemon = home.serve(&[]);
    let mut phone = home.phone();
    let hook = home.hook(&bash("ls"), &[ATTENDED[0], ("CLAUDE_PID", &agent.pid().to_string())]);
    let request = phone.request();
    phone.session("needs_you");
    drop(agent);
    phone.session("ended");
    assert_eq!(phone.resolved(&request)["outcome"], "withdrawn");
    hook.finish().assert_silent();
}

#[test]
fn a_session_that_died_unwatched_is_not_in_the_next_snapshot() {
    let home = Home::new();
    let agent = Process::start(home.program("sleep").arg("600"));
    let _daemon = home.serve(&[]);
    home.hook(&payload("UserPromptSubmit"), &[("CLAUDE_PID", &agent.pid().to_string())])
        .finish()
        .assert_silent();
    drop(agent);
    assert!(home.phone().seen(json!({"type": "session"})).is_empty());
}
