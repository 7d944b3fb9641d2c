//! From the hook's spawn to its exit with a verdict, given by a client that allows at once.

use crate::footprint::Footprint;
use crate::shim::Hook;
use crate::stopwatch::{Race, report, time};
use crate::support::{Daemon, Home, Phone, Sshd, bash, payload, until};
use serde_json::json;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

const RUNS: usize = 2000;

/// A process that is killed when dropped. Unlike the tests' own, it costs this one no threads.
struct Bare(Child);

impl Bare {
    fn start(command: &mut Command, stdout: Stdio) -> Self {
        Self(command.stdin(Stdio::piped()).stdout(stdout).spawn().unwrap())
    }
}

impl Drop for Bare {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A JSON-lines client, read on the timing thread itself.
pub struct Answerer {
    client: Bare,
    lines: BufReader<ChildStdout>,
    line: String,
}

impl Answerer {
    pub fn start(command: &mut Command) -> Self {
        let mut client = Bare::start(command, Stdio::piped());
        let lines = BufReader::with_capacity(1 << 20, client.0.stdout.take().unwrap());
        let mut answerer = Self { client, lines, line: String::new() };
        answerer.skip_to("ready");
        answerer
    }

    pub fn skip_to(&mut self, kind: &str) {
        let start = format!(r#"{{"type":"{kind}""#);
        self.line.clear();
        while !self.line.starts_with(&start) {
            self.line.clear();
            assert_ne!(self.lines.read_line(&mut self.line).unwrap(), 0, "the client ended");
        }
    }

    pub fn allow_next(&mut self) {
        self.skip_to("request");
        let id = self.line.split_once(r#""id":""#).and_then(|(_, rest)| rest.split('"').next()).unwrap();
        let answer = json!({"type": "answer", "id": id, "decision": "allow"}).to_string() + "\n";
        self.client.0.stdin.as_mut().unwrap().write_all(answer.as_bytes()).unwrap();
    }

    /// Times a hook that asks.
    pub fn time(&mut self, hook: &mut Hook) -> f64 {
        let (ms, verdict) = time(&mut hook.command, &hook.input, || self.allow_next());
        assert!(verdict.contains("allow"), "{verdict:?}");
        ms
    }
}

/// A daemon behind an sshd.
pub struct Host {
    pub sshd: Sshd,
    pub daemon: Daemon,
    pub home: Home,
}

impl Host {
    pub fn start() -> Self {
        let home = Home::new();
        Self { daemon: home.serve(&[]), sshd: Sshd::start(&home, &[]), home }
    }

    /// Pairs a client in a home of its own.
    pub fn client(&self) -> Home {
        let client = Home::new();
        self.sshd.phone(&self.home, &client);
        client
    }

    pub fn answerer(&self, client: &Home) -> Answerer {
        Answerer::start(&mut client.reins(&["connect", "--json"]))
    }

    /// Each approval is followed, untimed, by the event that says that the command ran.
    pub fn race(&self, answerer: &mut Answerer) -> Race {
        Race::run(&self.home, RUNS, |run| {
            let mut call = bash(&format!("cargo test --workspace -- --skip case_{run} && git status"));
            let ms = answerer.time(&mut Hook::new(&self.home, &call));
            call["hook_event_name"] = "PostToolUse".into();
            Hook::new(&self.home, &call).time();
            ms
        })
    }
}

pub fn idle() {
    let host = Host::start();
    let mut at_desk = Answerer::start(&mut host.home.reins(&["inbox", "--json"]));
    host.race(&mut at_desk).report("verdict, no SSH", None);
    drop(at_desk);
    let client = host.client();
    let race = host.race(&mut host.answerer(&client));
    race.report("verdict through sshd", Some(4.0));
    race.report_time("  99th percentile", race.ours.p99(), Some(10.0));
}

/// Every phone is a real client with an sshd process of its own, all on this machine's cores.
pub fn loaded() {
    const SESSIONS: usize = 200;
    const REQUESTS: usize = 1000;
    const PHONES: usize = 10;
    let host = Host::start();
    let clients: Vec<_> = (0..PHONES).map(|_| host.client()).collect();
    let idle = host.race(&mut host.answerer(&clients[0])).ours.median();

    let mut counter = Phone::start(&host.home, &["inbox", "--json"]);
    let open = |number| {
        let mut request = payload("PermissionRequest.Edit");
        request["session_id"] = format!("session-{}", number % SESSIONS).into();
        request["tool_input"]["new_string"] = format!("edit {number}\n").repeat(10).into();
        let mut hook = Hook::new(&host.home, &request);
        let mut shim = Bare::start(&mut hook.command, Stdio::null());
        shim.0.stdin.take().unwrap().write_all(&hook.input).unwrap();
        counter.request();
        shim
    };
    let mut shims: Vec<_> = (0..REQUESTS).map(open).collect();
    drop(counter);
    let mut report_with = |phones: usize| {
        let watch = |client: &Home| Bare::start(&mut client.reins(&["connect", "--json"]), Stdio::null());
        let _others: Vec<_> = clients[1..phones].iter().map(watch).collect();
        let mut answerer = host.answerer(&clients[0]);
        until("every phone to connect", || {
            let devices = host.home.run(&["devices", "--json"]).ok();
            devices.matches("attached").count() == phones
        });
        let ms = host.race(&mut answerer).ours.median();
        assert!(shims.iter_mut().all(|shim| shim.0.try_wait().unwrap().is_none()), "a request closed");
        let name = format!("{REQUESTS} open, {SESSIONS} sessions, phones: {phones}");
        report(&format!("verdict with {name}: {ms:.2} ms, idle {idle:.2} ms"), ms / idle, "x", Some(2.0));
        report("  the daemon's memory", Footprint::of(&host.daemon).resident_mib, "MiB", Some(64.0));
    };
    report_with(1);
    report_with(PHONES);
}
