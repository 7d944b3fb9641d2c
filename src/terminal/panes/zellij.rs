//! A zellij pane. zellij 0.43 acts only on the pane that an attached client has in focus, and says
//! nothing when there is none, so the focus is checked before each use.

use super::{CLOSED, ELSEWHERE, Reached, bracketed};
use crate::protocol::limits::{PANE_TIMEOUT, SETTINGS_BYTES};
use crate::protocol::terminal::State;
use crate::sys::paths::Paths;
use crate::sys::process::{self, Process};
use crate::sys::{self, Error, Result, file, login};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

pub struct Zellij {
    /// Where the server keeps its sockets, which depends on an environment that we may not share.
    sockets: PathBuf,
    session: String,
    id: String,
    root: Process,
}

impl Zellij {
    /// zellij lists no processes, so the pane is known by what the server told the one that it started.
    pub fn reach(session: &str, id: &str, agent: &Process) -> Result<Self> {
        let root = process::lineage(agent.pid).take_while(|one| one.terminal == agent.terminal).last();
        let root = root.filter(|root| root.variable("ZELLIJ_PANE_ID").as_deref() == Some(id));
        let root = root.ok_or(ELSEWHERE)?;
        let server = Process::find(root.parent).filter(|server| !server.is_confined()).ok_or(ELSEWHERE)?;
        let arguments = server.arguments().ok_or(CLOSED)?;
        let socket = arguments.iter().skip_while(|word| *word != "--server").nth(1).map(Path::new);
        let sockets = socket.filter(|socket| socket.ends_with(session)).and_then(|it| it.parent()?.parent());
        Ok(Self { sockets: sockets.ok_or(ELSEWHERE)?.into(), session: session.into(), id: id.into(), root })
    }

    fn action(&self, name: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        // Two commands at once can be given one client id, and one then finds no session. That is before
        // it has acted, so it can be repeated.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let mut zellij = Command::new(login::find("zellij").ok_or("zellij is not on your PATH")?);
        zellij.env("ZELLIJ_SOCKET_DIR", &self.sockets).arg(format!("--session={}", self.session));
        zellij.args(["action", name]).args(arguments);
        let _turn = sys::lock(&ONE_AT_A_TIME);
        let missed = |error: &Error| {
            ["no active session", "not found"].iter().any(|it| error.to_string().contains(it))
        };
        let mut tries = (0..4).map(|_| process::output(&mut zellij, PANE_TIMEOUT));
        tries.find(|result| !result.as_ref().is_err_and(missed)).unwrap_or(Err(CLOSED.into()))
    }
}

impl Reached for Zellij {
    fn root(&self) -> &Process {
        &self.root
    }

    fn check(&self) -> Result<()> {
        // The list can come back empty while someone else's command runs, so that is asked about again.
        let mut lists = (0..4).map(|_| self.action("list-clients", None::<&str>));
        let listed = lists.find(|list| !list.as_ref().is_ok_and(|list| list.lines().count() < 2));
        let clients = listed.transpose()?.unwrap_or_default();
        let focused: Vec<_> = clients.lines().skip(1).filter_map(|it| it.split_whitespace().nth(1)).collect();
        if focused.is_empty() {
            Err(Error::fixed(
                "zellij takes keys only while its session is attached",
                "attach it, or use reins run",
            ))
        } else if focused.iter().any(|pane| pane.strip_prefix("terminal_") != Some(&self.id)) {
            Err(Error::fixed(
                "zellij reaches only the pane in focus",
                "focus the agent's pane, or use reins run",
            ))
        } else {
            Ok(())
        }
    }

    fn press(&self, bytes: &[u8]) -> Result<()> {
        bytes
            .chunks(8192)
            .try_for_each(|piece| self.action("write", piece.iter().map(u8::to_string)).map(drop))
    }

    fn paste(&self, text: &str) -> Result<()> {
        // The text is an argument, and Linux takes at most 128 KiB in one.
        let marked: Vec<_> = bracketed(text).chars().collect();
        let write = |piece: &[char]| self.action("write-chars", ["--", &String::from_iter(piece)]).map(drop);
        marked.chunks(30_000).try_for_each(write)
    }

    fn capture(&self, _: usize) -> Result<(State, String)> {
        self.check()?;
        let dump = Paths::from_env()?.state.join(format!("screen-{}", sys::random_hex::<8>()?));
        let dumped = self.action("dump-screen", [&dump]);
        let text = dumped.and_then(|_| file::read_text(&dump, SETTINGS_BYTES));
        let _ = std::fs::remove_file(&dump);
        Ok((State::default(), text?.ok_or("zellij did not show its screen")?))
    }
}
