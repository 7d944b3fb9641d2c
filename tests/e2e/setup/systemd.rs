//! Setup under a real `systemd --user`.

use crate::support::*;
use serde_json::Value;

const UNITS: &str = ".config/systemd/user";

struct Login {
    manager: Option<Process>,
    namespace: Namespace,
    home: Home,
}

impl Login {
    fn new() -> Self {
        let home = Home::named("it's reins");
        let namespace = Namespace::new(&home);
        let manager =
            Process::start(&mut namespace.command(&home, &[in_tests("rigs/systemd").to_str().unwrap()]));
        assert_eq!(manager.line(), "ready");
        Self { manager: Some(manager), namespace, home }
    }

    #[track_caller]
    fn systemctl(&self, words: &str) -> String {
        self.namespace
            .shell(&self.home, &format!("XDG_RUNTIME_DIR=/run/user/0 systemctl --user {words} || true"))
    }

    /// `runtime` is `XDG_RUNTIME_DIR`.
    fn setup(&self, runtime: Option<&str>, args: &[&str]) -> Process {
        let mut setup =
            self.namespace.reins(&self.home, &[&["setup", "--json", "--advertise=false"], args].concat());
        Process::start(setup.envs(runtime.map(|folder| ("XDG_RUNTIME_DIR", folder))))
    }

    #[track_caller]
    fn changes(&self, runtime: Option<&str>, args: &[&str]) -> Value {
        self.setup(runtime, args).finish().json()["changed"].take()
    }

    /// That both units run, and that the daemon is theirs and has the usual port. Returns its pid.
    #[track_caller]
    fn managed_daemon(&self) -> String {
        assert_eq!(self.systemctl("is-active reins.service reins.socket"), "active\nactive\n");
        let pid = self.systemctl("show --property=MainPID --value reins.service").trim().to_owned();
        let report = self.namespace.run(&self.home, &["doctor", "--json"]).stdout;
        assert!(finding(&report, "daemon").starts_with(&format!("ok: process {pid},")), "{report}");
        assert_eq!(finding(&report, "port"), "ok: 127.0.0.1:7777");
        pid
    }

    fn log_out(&mut self) {
        self.manager.take().map(|manager| manager.fed("").finish());
    }

    fn unit_files(&self) -> String {
        Process::start(self.home.program("find").arg(self.home.join(UNITS)).args(["-name", "reins.*"]))
            .finish()
            .ok()
    }
}

impl Drop for Login {
    fn drop(&mut self) {
        self.log_out();
    }
}

const SESSION: Option<&str> = Some("/run/user/0");

#[test]
fn from_cron_or_su_it_finds_the_manager_and_leaves_the_daemon_in_its_hands() {
    let login = Login::new();
    assert_eq!(login.changes(SESSION, &["--no-pair"]), true);
    let first = login.managed_daemon();
    for runtime in [None, Some("/run/user/1000"), SESSION] {
        assert_eq!(login.changes(runtime, &["--no-pair"]), false);
    }
    assert_eq!(login.managed_daemon(), first);

    assert_eq!(login.changes(None, &["--no-pair", "--timeout", "3m"]), true);
    assert_ne!(login.managed_daemon(), first);

    assert_eq!(login.changes(None, &["--undo"]), true);
    assert_eq!(login.systemctl("list-units --all --no-legend 'reins.*'") + &login.unit_files(), "");
    assert!(!login.namespace.serves_app(&login.home, 7777));
    assert_eq!(login.changes(None, &["--undo"]), false);
}

#[test]
fn failed_units_beside_a_stray_daemon_are_noticed_and_repaired_and_so_is_a_removed_folder() {
    let login = Login::new();
    login.changes(SESSION, &["--no-pair"]);
    login.systemctl("stop reins.socket reins.service");
    let mut stray = Daemon::start(&mut login.namespace.reins(&login.home, &["serve"]));
    login.systemctl("start reins.service");
    assert_eq!(login.systemctl("is-active reins.socket"), "failed\n");
    let report = login.namespace.run(&login.home, &["doctor", "--json"]).stdout;
    assert!(finding(&report, "service").contains("started apart"), "{report}");

    assert_eq!(login.changes(SESSION, &["--no-pair"]), true);
    assert!(!stray.process.is_running());
    let first = login.managed_daemon();

    // The stored settings go too, and the daemon must stay off the network.
    login.systemctl("set-environment REINS_ADVERTISE=false");
    std::fs::rename(login.home.join(".reins"), login.home.join("old")).unwrap();
    until("a new daemon", || login.namespace.run(&login.home, &["release"]).code == Some(0));
    assert_ne!(login.managed_daemon(), first);
}

#[test]
fn a_unit_that_overrides_off_fails_the_setup() {
    let login = Login::new();
    let drop_in = "[Service]\nEnvironment=REINS_ALLOW_CHAT_SEND=true\n";
    login.home.write(&format!("{UNITS}/reins.service.d/mine.conf"), drop_in);
    let error = login.setup(SESSION, &["--no-pair", "--allow-chat-send=false"]).finish().error();
    assert!(error.contains("runs with --allow-chat-send=true"), "{error}");
}

#[test]
fn a_manager_out_of_reach_gets_no_rival_and_undo_still_removes_its_units() {
    let mut login = Login::new();
    login.changes(SESSION, &["--no-pair"]);
    let daemon = login.managed_daemon();
    let hidden = login.home.script("bin/systemctl", "exit 1");
    assert_eq!(login.changes(None, &["--no-pair"]), false);
    for args in [&["--no-pair", "--timeout", "3m"][..], &["--undo"]] {
        assert!(login.setup(None, args).finish().error().contains("systemd runs the daemon"));
    }
    std::fs::remove_file(hidden).unwrap();
    assert_eq!(login.managed_daemon(), daemon);

    login.log_out();
    assert!(login.setup(None, &["--no-pair"]).finish().error().contains("enable-linger"));
    assert!(!login.namespace.serves_app(&login.home, 7777));
    assert_eq!(login.changes(None, &["--undo"]), true);
    assert_eq!(login.unit_files(), "");
}
