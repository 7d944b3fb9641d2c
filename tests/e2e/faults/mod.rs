//! What reins promises while things around it break.

mod audit;
mod clock;
mod disk;
mod handset;
mod shortage;
mod storm;
mod writes;

use crate::support::*;
use nix::sys::signal::Signal;
use reins::pairing::key::PrivateKey;

const SETTINGS: &str = ".claude/settings.json";
const KEYS: &str = ".ssh/authorized_keys";

/// The path of a new public key.
fn new_key(home: &Home, name: &str) -> String {
    let key = PrivateKey::generate().unwrap().public().unwrap();
    home.write(&format!("{name}.pub"), key.to_string()).to_str().unwrap().into()
}

/// The arguments that pair an SSH app's key, with no sshd to ask.
fn pairing(key: &str) -> [&str; 7] {
    ["pair", "--key", key, "--route", "127.0.0.1", "--host-key", key]
}

/// Ends a process as a crash would.
fn crash(process: &mut Process) {
    process.signal(Signal::SIGKILL);
    until("a killed process to go", || !process.is_running());
}
