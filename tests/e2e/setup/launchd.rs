//! Setup under a stand-in for launchctl.

use crate::support::*;

/// After `bootout` it refuses `bootstrap` a few times, as launchd does for a few seconds.
const LAUNCHCTL: &str = r#"cd
case "$1 $2" in
'print gui/0') ;;
'print gui/0/reins') test -e pid && printf '\tstate = running\n' ;;
bootout*) kill "$(cat pid)" && rm pid && echo 4 >refusals ;;
bootstrap*)
    left=$(cat refusals 2>/dev/null || echo 0)
    if [ "$left" -gt 0 ]; then
        echo $((left - 1)) >refusals
        echo 'Bootstrap failed: 5: Input/output error' >&2
        exit 5
    fi
    "$(sed -n 's|.*<string>\(/.*\)</string>|\1|p' "$3")" serve >/dev/null 2>&1 &
    echo $! >pid ;;
*) exit 1 ;;
esac"#;

#[test]
fn a_restart_outlasts_the_refusals_after_bootout_and_the_protected_folders_are_named() {
    let home = Home::new();
    let namespace = Namespace::new(&home);
    home.script("bin/launchctl", LAUNCHCTL);
    // launchd is used only in the account's own home.
    home.write("passwd", format!("root:x:0:0::{}:/bin/sh\n", home.path().display()));
    namespace.shell(&home, "mount --bind ~/passwd /etc/passwd");
    let setup = |args: &[&str]| namespace.run(&home, &[&["setup", "--advertise=false"], args].concat());

    let first = setup(&["--no-pair"]);
    let again = setup(&["--no-pair"]);
    let restart = setup(&["--no-pair", "--timeout", "3m"]);
    let report = namespace.run(&home, &["doctor", "--json"]).stdout;
    let refusals = home.read("refusals");
    setup(&["--undo"]).ok();

    assert!(first.ok().contains("started as the launchd agent"));
    assert!(again.ok().contains("already running"));
    assert!(restart.ok().contains("Documents, Desktop and Downloads"));
    assert_eq!(refusals, "0\n");
    assert!(finding(&report, "settings").starts_with("ok"));
    assert!(finding(&report, "folders").starts_with("warning: macOS keeps"));
    assert!(!home.join("Library/LaunchAgents/reins.plist").exists() && !namespace.serves_app(&home, 7777));
}
