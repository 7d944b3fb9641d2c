//! Idle sleep, with a stand-in for systemd-inhibit and power supplies of the test's own making.

use crate::support::*;
use nix::sys::signal::Signal;

struct Laptop {
    daemon: Daemon,
    namespace: Namespace,
    home: Home,
}

impl Laptop {
    fn new(is_plugged_in: bool, flags: &[&str]) -> Self {
        let home = Home::new();
        home.script("bin/systemd-inhibit", r#"echo "$*" >~/held; shift 4; "$@"; rm ~/held"#);
        home.write("class/power_supply/BAT0/type", "Battery\n");
        home.write("class/power_supply/BAT0/status", "Discharging\n");
        home.write("class/power_supply/AC/online", if is_plugged_in { "1\n" } else { "0\n" });
        let namespace = Namespace::new(&home);
        namespace.shell(&home, "mount --bind ~/class /sys/class");
        let daemon = Daemon::start(&mut namespace.reins(&home, &[&["serve"], flags].concat()));
        Self { daemon, namespace, home }
    }

    fn pair(&self) {
        self.namespace.pair_browser(&self.home, &["--url", "http://localhost:7777"]);
    }

    fn is_held(&self) -> bool {
        self.home.join("held").exists()
    }
}

#[test]
fn sleep_is_held_off_only_while_a_paired_host_on_mains_has_work() {
    let others =
        [Laptop::new(false, &[]), Laptop::new(true, &["--stay-awake=false"]), Laptop::new(true, &[])];
    others[..2].iter().for_each(Laptop::pair);
    others.iter().for_each(|other| other.home.report(&payload("UserPromptSubmit")));

    let laptop = Laptop::new(true, &[]);
    laptop.pair();
    laptop.home.report(&payload("UserPromptSubmit"));
    until("a turn to hold sleep off", || laptop.is_held());
    laptop.home.report(&payload("Stop"));
    until("its end to let go", || !laptop.is_held());
    let _hook = laptop.home.hook(&bash("ls"), ATTENDED);
    until("a request to hold sleep off", || laptop.is_held());
    laptop.daemon.process.signal(Signal::SIGKILL);
    until("the daemon's death to let go", || !laptop.is_held());

    assert_eq!(others.each_ref().map(Laptop::is_held), [false; 3]);
    others[2].pair();
    until("a pairing to hold sleep off", || others[2].is_held());
}
