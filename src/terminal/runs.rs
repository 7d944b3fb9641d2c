//! Runs: agents that reins starts, each in a tmux server of its own.
//!
//! Its own server gives the agent exactly its starter's environment, outlives the daemon, and leaves
//! the user's tmux alone. Arguments travel as variables, so neither tmux nor a shell ever parses them.

use super::panes::PaneHandle;
use super::panes::tmux::{self, Tmux};
use crate::protocol::limits::{END_TIMEOUT, PANE_TIMEOUT, RUNS, SETTINGS_BYTES};
use crate::sys::paths::Paths;
use crate::sys::process::Process;
use crate::sys::wire::Wire;
use crate::sys::{self, Context, Error, Result, clock, file, login, process};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde::Serialize;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// A server's first pane.
const PANE: &str = "%0";

/// These make tmux all but invisible: every key but Ctrl-Z is the agent's.
const SETTINGS: [&str; 11] = [
    "set -g status off",
    "set -g prefix None",
    "set -g mouse on",
    "set -g set-titles on",
    "set -g set-titles-string #T",
    "set -s escape-time 10",
    "set -s focus-events on",
    "set -sq extended-keys on",
    "set -gq allow-passthrough on",
    "set -sa terminal-overrides ,*256col*:Tc",
    "bind -n C-z detach-client",
];

/// Runs the agent, then keeps its exit status and last screen, which would vanish with the server.
const SCRIPT: &str = r#"tmux=$REINS_TMUX ending=$REINS_ENDING
unset REINS_TMUX REINS_ENDING
trap : INT QUIT
"$@"
status=$?
umask 077
{ echo "$status"; "$tmux" -u capture-pane -p -J -t "$TMUX_PANE"; } >"$ending""#;

/// One run, which may have ended.
pub struct Run {
    pub name: String,
    pub socket: PathBuf,
}

/// A run as `reins run --list` shows it.
#[derive(Serialize)]
pub struct RunRow {
    pub name: String,
    pub agent: String,
    pub folder: String,
    pub attached: bool,
    /// Unix time in milliseconds.
    pub started: u64,
}

impl Run {
    pub fn named(paths: &Paths, name: &str) -> Result<Self> {
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Error::new(format!("there is no run {name:?}"), "reins run --list shows them"));
        }
        Ok(Self { name: name.into(), socket: sys::tmux::socket_folder(&paths.runs())?.join(name) })
    }

    /// The run whose agent has this tmux pane.
    pub fn with_pane(paths: &Paths, socket: &Path, pane: &str) -> Option<Self> {
        Self::named(paths, socket.file_name()?.to_str()?)
            .ok()
            .filter(|run| run.socket == socket && pane == PANE)
    }

    /// Starts `words`, detached, with the folder and environment that `prepare` gives to a command.
    pub fn start(
        paths: &Paths,
        agent: &str,
        words: &[OsString],
        (columns, rows): (usize, usize),
        prepare: impl FnOnce(&mut Command),
    ) -> Result<Self> {
        let program = login::find("tmux").ok_or(sys::tmux::MISSING)?;
        paths.create_state()?;
        file::create_private_dir(&paths.runs())?;
        if all(paths).len() >= RUNS {
            return Err(Error::new(
                format!("{RUNS} agents are running already"),
                "see reins run --list, and end one",
            ));
        }
        let run = Self::named(paths, &sys::random_hex::<3>()?)?;
        let mut tmux = Command::new(&program);
        prepare(&mut tmux);
        let names: Vec<_> = (0..words.len()).map(|index| format!("REINS_WORD_{index}")).collect();
        tmux.envs(names.iter().zip(words)).env("REINS_TMUX", program).env("REINS_ENDING", run.ending_file());
        let quoted: Vec<_> = names.iter().map(|name| format!("\"${name}\"")).collect();
        let script = format!("set -- {}\nunset {}\n{SCRIPT}", quoted.join(" "), names.join(" "));
        tmux.env("REINS_SCRIPT", format!("unset REINS_SCRIPT\n{script}")).env_remove("TMUX");
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(&run.socket);
        tmux.args(SETTINGS.iter().flat_map(|setting| setting.split(' ').chain([";"])));
        tmux.args(["new-session", "-d", "-s", agent, "-x", &columns.to_string(), "-y", &rows.to_string()]);
        tmux.args(["/bin/sh", "-c", "eval \"$REINS_SCRIPT\""]);
        process::output(login::detach(&mut tmux), PANE_TIMEOUT)
            .context(format_args!("cannot start {agent}"))?;
        Ok(run)
    }

    pub fn is_running(&self) -> bool {
        Wire::connect(&self.socket).is_ok()
    }

    pub fn pane(&self) -> Result<Box<dyn PaneHandle>> {
        Ok(Box::new(Tmux::connect(&self.socket, PANE)?))
    }

    /// Makes the agent exit, and waits until it has. It is asked first, so that it can save its work.
    pub fn end(&self) -> Result<()> {
        let printed = tmux::call(&self.socket, &["display-message", "-p", "-t", PANE, "#{pane_pid}"], "")?;
        let script = printed.trim().parse().ok().and_then(Process::find).ok_or("its agent has exited")?;
        // A launcher may stay as the parent of the agent itself.
        let agents: Vec<_> = script.children().collect();
        let inner: Vec<_> =
            agents.iter().flat_map(Process::children).filter(|child| child.foreground).collect();
        let all = || agents.iter().chain(&inner).filter_map(Process::again);
        let has_ended = || all().next().is_none() && script.again().is_none();
        for signal in [Signal::SIGTERM, Signal::SIGKILL] {
            all().for_each(|process| _ = kill(Pid::from_raw(process.pid as i32), signal));
            if clock::wait_until(END_TIMEOUT, Duration::from_millis(50), has_ended) {
                return Ok(());
            }
        }
        Err(Error::fixed("the agent does not exit", "look at its terminal"))
    }

    fn ending_file(&self) -> PathBuf {
        self.socket.with_extension("end")
    }

    /// Once the agent has exited, its status and the text that it left on the screen. Only one caller
    /// gets them.
    pub fn take_ending(&self) -> Option<(u8, String)> {
        let text = file::read_text(&self.ending_file(), SETTINGS_BYTES).ok()??;
        let _ = (fs::remove_file(self.ending_file()), fs::remove_file(&self.socket));
        let (status, screen) = text.split_once('\n')?;
        let lines: Vec<_> = screen.lines().map(str::trim_end).collect();
        Some((status.parse().ok()?, lines.join("\n").trim_matches('\n').into()))
    }

    fn describe(&self) -> Option<RunRow> {
        let format = "#{session_created} #{session_attached} #{session_name} #{session_path}";
        let printed = tmux::call(&self.socket, &["display-message", "-p", "-t", PANE, format], "").ok()?;
        let words: Vec<_> = printed.strip_suffix('\n')?.splitn(4, ' ').collect();
        let [started, clients, agent, folder] = words[..] else { return None };
        let (name, started) = (self.name.clone(), started.parse::<u64>().ok()? * 1000);
        Some(RunRow { name, agent: agent.into(), folder: folder.into(), attached: clients != "0", started })
    }
}

/// The runs that are going. What the others left behind is cleared away.
fn all(paths: &Paths) -> Vec<Run> {
    let is_old = |path: &Path| {
        Some(fs::metadata(path).ok()?.modified().ok()?.elapsed().ok()? > Duration::from_secs(60))
    };
    let going = |entry: fs::DirEntry| {
        let run = Run::named(paths, entry.file_name().to_str()?).ok().filter(Run::is_running);
        if run.is_none() && is_old(&entry.path())? {
            let _ = fs::remove_file(entry.path());
        }
        run
    };
    fs::read_dir(paths.runs()).into_iter().flatten().flatten().filter_map(going).collect()
}

/// The runs that are going, the oldest first.
pub fn list(paths: &Paths) -> Vec<RunRow> {
    let mut listed: Vec<_> = all(paths).iter().filter_map(Run::describe).collect();
    listed.sort_by_key(|run| run.started);
    listed
}
