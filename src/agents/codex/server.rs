//! One call to Codex's app server: on a server's own pipes, or on the shared daemon's WebSocket.

use super::websocket::WebSocket;
use crate::protocol::limits::SETTINGS_BYTES;
use crate::sys::wire::Wire;
use serde_json::{Value, json};
use std::io::{self, BufRead, BufReader, Read, Write};

const CALL_ID: u8 = 2;

/// The handshake that a server requires, and then the call.
fn messages(method: &str, params: Value) -> [Value; 3] {
    let client = json!({"name": "reins", "version": env!("CARGO_PKG_VERSION")});
    [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}}),
        json!({"method": "initialized"}),
        json!({"id": CALL_ID, "method": method, "params": params}),
    ]
}

/// `stdin` is held to the end, since a server drops what it has not answered when that closes.
pub fn call_on_pipes(mut stdin: impl Write, stdout: Wire, method: &str, params: Value) -> Option<Value> {
    for message in messages(method, params) {
        stdin.write_all(format!("{message}\n").as_bytes()).ok()?;
    }
    let lines = BufReader::new(stdout.take(SETTINGS_BYTES as u64)).lines().map_while(Result::ok);
    lines
        .filter_map(|line| serde_json::from_str::<Value>(&line).ok())
        .find(|message| message["id"] == CALL_ID)
}

pub fn call_on_socket(stream: Wire, method: &str, params: Value) -> io::Result<Value> {
    let mut socket = WebSocket::open(stream)?;
    let mut answer = Value::Null;
    for message in messages(method, params) {
        socket.send(&message.to_string())?;
        while message.get("id").is_some_and(|id| answer["id"] != *id || answer["method"].is_string()) {
            answer = serde_json::from_slice(&socket.receive()?).unwrap_or_default();
        }
    }
    Ok(answer)
}
