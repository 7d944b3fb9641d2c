//! The connection between the daemon and other reins processes of the same user.
//!
//! Both ends prove that they know the token without sending it, and the daemon proves it first. Each
//! message is then tagged with a key that belongs to this one connection, so a stand-in on the socket
//! or the port can neither forge nor replay a verdict, even by relaying to the real daemon.
//!
//! ```text
//! caller:  "reins" VERSION nonce
//! daemon:  nonce proof
//! either:  length tag(length) tag(json) json
//! ```

use super::Token;
use super::secret::hmac;
use crate::protocol::api::Refusal;
use crate::protocol::hook::{self, Opening};
use crate::protocol::{DeviceId, limits};
use crate::sys::paths::Paths;
use crate::sys::wire::{self, Wire};
use crate::sys::{self, Context, Error, Result};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use openssl::memcmp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, OpenOptions};
use std::io::{BufReader, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::Duration;

const MAGIC: &[u8; 6] = &[b'r', b'e', b'i', b'n', b's', hook::VERSION];
const NO_DAEMON: Error = Error::fixed("no daemon is running", "start one with reins serve");
const SILENT: Error = Error::fixed("the daemon does not answer", "restart reins serve");
const CLOSED: &str = "the connection to the daemon ended";

/// How a channel travels. It is part of the key, so a handshake cannot be relayed from one to the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    Socket,
    Tcp,
}

/// A call whose daemon has not proved itself yet. The caller can do other work meanwhile.
pub struct Dialing {
    wire: BufReader<Wire>,
    token: Token,
    transport: Transport,
    nonce: [u8; 16],
}

impl Dialing {
    /// Calls the daemon on its socket.
    pub fn socket(paths: &Paths) -> Result<Self> {
        let wire = Wire::connect(&paths.socket()).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound | std::io::ErrorKind::ConnectionRefused => NO_DAEMON,
            _ => format!("cannot reach the daemon at {}: {error}", paths.socket().display()).into(),
        })?;
        Self::start(paths, BufReader::new(wire), Transport::Socket)
    }

    /// Calls the daemon at `http://HOST:PORT`.
    pub fn tcp(paths: &Paths, url: &str, timeout: Duration) -> Result<Self> {
        let authority = url.strip_prefix("http://").unwrap_or(url).trim_end_matches('/');
        let addresses =
            authority.to_socket_addrs().context("REINS_URL must look like http://127.0.0.1:7777")?;
        let stream = addresses.take(2).find_map(|to| TcpStream::connect_timeout(&to, timeout / 4).ok());
        let mut wire = Wire::tcp(stream.ok_or(NO_DAEMON)?).context(SILENT)?;
        wire.set_timeout(timeout / 2);
        let head = format!(
            "GET /v1/hook HTTP/1.1\r\nHost: {authority}\r\nConnection: upgrade\r\nUpgrade: reins\r\n\r\n"
        );
        wire.write_all(head.as_bytes()).context(SILENT)?;
        let mut wire = BufReader::new(wire);
        wire::read_head(&mut wire, limits::HEAD_BYTES).context(SILENT)?;
        Self::start(paths, wire, Transport::Tcp)
    }

    fn start(paths: &Paths, mut wire: BufReader<Wire>, transport: Transport) -> Result<Self> {
        let nonce = sys::random()?;
        wire.get_mut().write_all(&[&MAGIC[..], &nonce].concat()).context(SILENT)?;
        let token = Token::load(paths)?.ok_or(Error::fixed("the token is missing", "restart reins serve"))?;
        Ok(Self { wire, token, transport, nonce })
    }

    /// Waits for the daemon's proof.
    pub fn finish(mut self, timeout: Duration) -> Result<Channel> {
        let mut answer = [0; 48];
        self.wire.get_mut().set_timeout(timeout);
        self.wire.read_exact(&mut answer).context(SILENT)?;
        let channel =
            Channel::keyed(self.wire, &self.token, self.transport, [&self.nonce, &answer[..16]], CALLER);
        if !memcmp::eq(&channel.proof(), &answer[16..]) {
            return Err(Error::fixed(
                "what answers for the daemon does not know the token",
                "restart reins serve",
            ));
        }
        Ok(channel)
    }
}

/// The two directions, as indexes.
const CALLER: usize = 0;
const DAEMON: usize = 1;

/// An authenticated connection.
pub struct Channel {
    wire: BufReader<Wire>,
    key: [u8; 32],
    side: usize,
    /// Messages so far in each direction.
    counts: [u64; 2],
}

impl Channel {
    fn keyed(
        wire: BufReader<Wire>,
        token: &Token,
        transport: Transport,
        nonces: [&[u8]; 2],
        side: usize,
    ) -> Self {
        let key = token.mac(&[b"channel:", &[transport as u8], nonces[0], nonces[1]]);
        Self { wire, key, side, counts: [0; 2] }
    }

    /// The daemon's half of the handshake. The caller's proof is its first message.
    pub fn accept(mut wire: BufReader<Wire>, token: &Token, transport: Transport) -> Result<Self> {
        let mut hello = [0; 22];
        wire.read_exact(&mut hello).context(CLOSED)?;
        let theirs = hello.strip_prefix(MAGIC).ok_or("the caller is not this version of reins")?;
        let ours = sys::random::<16>()?;
        let mut channel = Self::keyed(wire, token, transport, [theirs, &ours], DAEMON);
        let answer = [&ours[..], &channel.proof()].concat();
        channel.wire().write_all(&answer).context(CLOSED)?;
        Ok(channel)
    }

    fn proof(&self) -> [u8; 32] {
        hmac(&self.key, &[b"proof"])
    }

    fn tag(&self, side: usize, part: &[u8; 4], bytes: &[u8]) -> [u8; 32] {
        hmac(&self.key, &[part, &[side as u8], &self.counts[side].to_be_bytes(), bytes])
    }

    pub fn wire(&mut self) -> &mut Wire {
        self.wire.get_mut()
    }

    /// The sending half, for another thread. From now on only that one may send.
    pub fn sender(&self) -> Self {
        Self { wire: BufReader::with_capacity(0, self.wire.get_ref().clone()), ..*self }
    }

    pub fn send(&mut self, message: &impl Serialize) -> Result<()> {
        let mut frame = vec![0; 68];
        serde_json::to_writer(&mut frame, message).context("cannot encode a message")?;
        let (head, json) = frame.split_at_mut(68);
        if json.len() > limits::FRAME_BYTES {
            return Err(format!("the request is larger than {} bytes", limits::FRAME_BYTES).into());
        }
        let length = (json.len() as u32).to_be_bytes();
        head[..4].copy_from_slice(&length);
        head[4..36].copy_from_slice(&self.tag(self.side, b"size", &length));
        head[36..].copy_from_slice(&self.tag(self.side, b"json", json));
        self.counts[self.side] += 1;
        self.wire().write_all(&frame).context(CLOSED)
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        const FORGED: &str = "the peer does not know the token";
        let from = 1 - self.side;
        let mut head = [0; 68];
        self.wire.read_exact(&mut head).context(CLOSED)?;
        let length = u32::from_be_bytes([head[0], head[1], head[2], head[3]]) as usize;
        // The length has its own tag, so that a caller without the token cannot make us allocate.
        if !memcmp::eq(&self.tag(from, b"size", &head[..4]), &head[4..36]) || length > limits::FRAME_BYTES {
            return Err(FORGED.into());
        }
        let mut json = vec![0; length];
        self.wire.read_exact(&mut json).context(CLOSED)?;
        if !memcmp::eq(&self.tag(from, b"json", &json), &head[36..]) {
            return Err(FORGED.into());
        }
        self.counts[from] += 1;
        serde_json::from_slice(&json).context("cannot decode a message")
    }

    /// The file by which this connection's caller shows that it can write the state folder.
    fn pass(&self, paths: &Paths) -> PathBuf {
        paths.state.join(format!("pass.{}", BASE64_URL_SAFE_NO_PAD.encode(hmac(&self.key, &[b"pass"]))))
    }

    /// Whether the caller left its pass. It works once.
    pub fn take_pass(&self, paths: &Paths) -> bool {
        fs::remove_file(self.pass(paths)).is_ok()
    }

    /// The connection itself, for HTTP.
    pub fn into_wire(self) -> BufReader<Wire> {
        self.wire
    }
}

/// Opens a connection that speaks the HTTP API with `device`'s rights, or else the owner's.
pub fn open_api(paths: &Paths, device: Option<DeviceId>) -> Result<Result<BufReader<Wire>, Refusal>> {
    Ok(open_proven(paths, &Opening::Api(device))?.map(Channel::into_wire))
}

/// Opens a channel for something that takes a pass.
pub fn open_proven(paths: &Paths, opening: &Opening) -> Result<Result<Channel, Refusal>> {
    let mut channel = Dialing::socket(paths)?.finish(limits::ASK_TIMEOUT)?;
    let pass = channel.pass(paths);
    OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(&pass)
        .context(format_args!("this needs write access to {}", paths.state.display()))?;
    channel.wire().set_timeout(limits::ASK_TIMEOUT);
    let admitted = channel.send(opening).and_then(|()| channel.receive::<Result<(), Refusal>>());
    let _ = fs::remove_file(pass);
    Ok(admitted?.map(|()| channel))
}

/// Asks our own daemon for its port on `device`'s behalf. The wire closes when that stops being true.
pub fn greet(paths: &Paths, device: DeviceId) -> Result<Result<(hook::Greeting, Wire), Refusal>> {
    let mut channel = Dialing::socket(paths)?.finish(limits::ASK_TIMEOUT)?;
    channel.send(&Opening::Greet(device))?;
    let greeting: Result<hook::Greeting, Refusal> = channel.receive()?;
    Ok(greeting.map(|greeting| (greeting, channel.wire().clone())))
}
