//! Calls to Codex's app server: one of our own on its pipes, or the shared daemon on its WebSocket.

use super::websocket::WebSocket;
use crate::protocol::limits::SETTINGS_BYTES;
use crate::sys::wire::Wire;
use serde_json::{Value, json};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Take, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

enum ServerConnection {
    Pipes(Child, BufReader<Take<Wire>>),
    Socket(WebSocket<Wire>),
}

pub struct AppServer {
    transport: ServerConnection,
    calls: u64,
}

impl AppServer {
    /// Runs `codex` as a server, which has `timeout` for all of its calls.
    pub fn spawn(codex: &mut Command, timeout: Duration) -> io::Result<Self> {
        codex.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = codex.spawn()?;
        let mut stdout = Wire::new(child.stdout.take().ok_or(ErrorKind::BrokenPipe)?);
        stdout.set_timeout(timeout);
        Self::greet(ServerConnection::Pipes(child, BufReader::new(stdout.take(SETTINGS_BYTES as u64))))
    }

    pub fn connect(mut socket: Wire, timeout: Duration) -> io::Result<Self> {
        socket.set_timeout(timeout);
        Self::greet(ServerConnection::Socket(WebSocket::open(socket)?))
    }

    fn greet(transport: ServerConnection) -> io::Result<Self> {
        let mut server = Self { transport, calls: 0 };
        let client = json!({"name": "reins", "version": env!("CARGO_PKG_VERSION")});
        // The queue's calls are experimental.
        let hello = json!({"clientInfo": client, "capabilities": {"experimentalApi": true}});
        server.call("initialize", hello)?.map_err(io::Error::other)?;
        server.send(&json!({"method": "initialized"}))?;
        Ok(server)
    }

    pub fn is_shared(&self) -> bool {
        matches!(self.transport, ServerConnection::Socket(_))
    }

    /// The call's result, or the server's reason for refusing it. After an I/O error it may have been made.
    pub fn call(&mut self, method: &str, params: Value) -> io::Result<Result<Value, String>> {
        self.calls += 1;
        self.send(&json!({"id": self.calls, "method": method, "params": params}))?;
        loop {
            let mut answer: Value = serde_json::from_slice(&self.receive()?).unwrap_or_default();
            if answer["id"] == self.calls && answer["method"].is_null() {
                let refusal = answer["error"]["message"].as_str().map(String::from);
                return Ok(refusal.map_or_else(|| Ok(answer["result"].take()), Err));
            }
        }
    }

    fn send(&mut self, message: &Value) -> io::Result<()> {
        match &mut self.transport {
            ServerConnection::Pipes(child, _) => child
                .stdin
                .as_mut()
                .ok_or(ErrorKind::BrokenPipe)?
                .write_all(format!("{message}\n").as_bytes()),
            ServerConnection::Socket(socket) => socket.send(&message.to_string()),
        }
    }

    fn receive(&mut self) -> io::Result<Vec<u8>> {
        match &mut self.transport {
            ServerConnection::Pipes(_, stdout) => {
                stdout.split(b'\n').next().ok_or(ErrorKind::UnexpectedEof)?
            }
            ServerConnection::Socket(socket) => socket.receive(),
        }
    }
}

impl Drop for AppServer {
    fn drop(&mut self) {
        if let ServerConnection::Pipes(child, _) = &mut self.transport {
            // Closing its stdin also ends a server behind a wrapper script.
            drop(child.stdin.take());
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
