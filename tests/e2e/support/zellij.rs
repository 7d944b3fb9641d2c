//! A real zellij session, attached from a tmux pane.

use super::{Home, Process, Tmux, eventually};
use std::process::Command;

pub struct Zellij {
    /// The terminal that it is attached from.
    pub desk: Tmux,
    kill: Command,
}

impl Zellij {
    pub const SESSION: &str = "work";

    /// Starts a session whose one pane runs this shell script.
    pub fn start(home: &Home, script: &str) -> Self {
        let program = home.script("zellij-pane", script);
        let layout = home.write("layout.kdl", format!("layout {{ pane command={program:?}; }}"));
        let config = "show_startup_tips false\nshow_release_notes false\nsession_serialization false\n";
        home.write(".config/zellij/config.kdl", config);
        let mut zellij = Self::command(home, "env");
        zellij.args(["-u", "TMUX", "-u", "TMUX_PANE", "zellij", "-s", Self::SESSION, "-n"]).arg(layout);
        let mut kill = Self::command(home, "zellij");
        kill.args(["kill-session", Self::SESSION]);
        Self { desk: Tmux::start(home, &zellij, (100, 30)), kill }
    }

    fn command(home: &Home, program: &str) -> Command {
        let mut command = home.program(program);
        command.env("ZELLIJ_SOCKET_DIR", home.join("zellij")).env("TMPDIR", home.path());
        command
    }

    /// Whether the zellij on the `PATH` is 0.44 or later.
    pub fn takes_pane_id(home: &Home) -> bool {
        let help = Self::command(home, "zellij").args(["action", "write", "--help"]).output().unwrap();
        String::from_utf8_lossy(&help.stdout).contains("--pane-id")
    }

    /// Runs `zellij action`, once the session takes one.
    pub fn action(home: &Home, args: &[&str]) {
        eventually("zellij to act", || {
            let mut zellij = Self::command(home, "zellij");
            let finished = Process::start(zellij.args(["-s", Self::SESSION, "action"]).args(args)).finish();
            (finished.code == Some(0)).then_some(())
        });
    }
}

impl Drop for Zellij {
    fn drop(&mut self) {
        let _ = self.kill.output();
    }
}
