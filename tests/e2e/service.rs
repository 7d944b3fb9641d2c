//! The daemon as a packaged service: started by a socket, and upgraded while it runs.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::json;
use std::fs;
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::process::Child;

/// Stops when it is dropped.
struct Activated(Child);

impl Drop for Activated {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn a_held_port_is_taken_over_at_each_start_and_readiness_means_ready() {
    let home = Home::new();
    let held = TcpListener::bind("127.0.0.1:0").unwrap();
    // systemd hands it over like this.
    held.set_nonblocking(true).unwrap();
    let address = held.local_addr().unwrap();
    let name = home.join("notify").display().to_string();
    for (named, place) in [
        (name.clone(), SocketAddr::from_pathname(&name)),
        (format!("@{name}"), SocketAddr::from_abstract_name(&name)),
    ] {
        let manager = UnixDatagram::bind_addr(&place.unwrap()).unwrap();
        manager.set_read_timeout(Some(TIMEOUT)).unwrap();
        let early = std::thread::spawn(move || Http::new(address.port()).get("/").status);
        let mut serve = home.program("sh");
        serve.args(["-c", r#"LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&0 </dev/null"#, "sh", REINS, "serve"]);
        serve.args(["--advertise=false", "--log-level=error", "--listen", &address.to_string()]);
        serve.env("NOTIFY_SOCKET", named).stdin(OwnedFd::from(held.try_clone().unwrap()));
        let _daemon = Activated(serve.spawn().unwrap());

        let mut message = [0; 64];
        let length = manager.recv(&mut message).unwrap();
        assert_eq!(&message[..length], b"READY=1");
        assert_eq!(home.run(&["release", "--json"]).json()["changed"], false);
        assert_eq!(early.join().unwrap(), 200);
    }
}

/// Puts a copy of reins in place as dpkg does, by a rename. `build` takes the place of its version and commit.
fn install(home: &Home, build: &str) {
    let replace = r#"mkdir -p bin && perl -0777 -pe 'BEGIN { ($old, $new) = splice @ARGV, 1 } s/\Q$old/$new/g' "$@" >bin/new &&
        chmod +x bin/new && mv bin/new bin/reins"#;
    Process::start(home.program("sh").args(["-c", replace, "sh", REINS, reins::BUILD, build])).finish().ok();
}

#[test]
fn an_upgrade_under_a_running_daemon_keeps_hooks_and_pairings_and_doctor_asks_for_a_restart() {
    let (home, client) = (Home::new(), Home::new());
    let installed = |args: &[&str]| {
        let mut command = home.program(home.join("project/bin/reins"));
        command.args(args);
        command
    };
    let run = |args: &[&str]| Process::start(&mut installed(args)).finish();
    let serve = || Daemon::start(&mut installed(&["serve", "--listen", "127.0.0.1:0"]));
    let older = reins::BUILD.replace(|c: char| c.is_ascii_digit(), "0");
    install(&home, &older);
    let (daemon, sshd) = (serve(), Sshd::start(&home, &[]));
    run(&["install-hooks"]).ok();
    let link = run(&[&["pair", "--json"], &sshd.flags()[..]].concat()).json()["link"].take();
    let mut phone = Phone::start(&client, &["connect", link.as_str().unwrap(), "--json"]);
    let settings: serde_json::Value = serde_json::from_str(&home.read(".claude/settings.json")).unwrap();
    let entry = settings["hooks"]["PermissionRequest"][0]["hooks"][0]["command"].as_str().unwrap();
    let ask = || {
        Process::start(home.program("sh").args(["-c", entry]).envs(ATTENDED.iter().copied()))
            .fed(bash("make").to_string())
    };
    let approve = |phone: &mut Phone, hook: Process| {
        let request = phone.request();
        phone.allow(&request);
        assert_eq!(hook.decision()["behavior"], "allow");
    };

    let before = ask();
    install(&home, reins::BUILD);
    approve(&mut phone, before);
    drop(phone);
    let mut phone = Phone::start(&client, &["connect", "--json"]);
    approve(&mut phone, ask());
    let doctor = run(&["doctor"]);
    assert!(
        doctor.code == Some(1) && doctor.stdout.contains(&older) && doctor.stdout.contains("restart it"),
        "{doctor:?}"
    );

    // The old daemon rewrites key lines at a claim, when Linux calls its binary "reins (deleted)".
    let link = run(&[&["pair", "--json"], &sshd.flags()[..]].concat()).json()["link"].take();
    Home::new().run(&["connect", link.as_str().unwrap(), "--json"]).ok();
    let program = fs::canonicalize(home.join("project/bin/reins")).unwrap();
    let keys = home.read(".ssh/authorized_keys");
    assert!(keys.matches(program.to_str().unwrap()).count() == 2 && !keys.contains("deleted"), "{keys}");

    daemon.process.signal(Signal::SIGTERM);
    daemon.process.finish().ok();
    let _daemon = serve();
    phone.expect(json!({"type": "ready"}));
    approve(&mut phone, ask());
    run(&["doctor"]).ok();
}
