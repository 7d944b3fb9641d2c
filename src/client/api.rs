//! The client's side of the HTTP API, over any connection.

use super::received::ReceivedEvent;
use crate::pairing::{Secret, channel};
use crate::protocol::api::Refusal;
use crate::protocol::{DeviceId, limits};
use crate::sys::paths::Paths;
use crate::sys::wire::{self, Wire};
use crate::sys::{Context, Error, Result};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{BufReader, ErrorKind, Read, Write};

const LOST: &str = "the link to the daemon was lost";

/// Why a call failed.
#[derive(Debug)]
pub enum ApiError {
    /// The daemon said no.
    Refused(Refusal),
    /// The daemon was not reached, or did not answer. The connection is of no more use.
    Link(Error),
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        Self::Link(error)
    }
}

impl From<ApiError> for Error {
    fn from(failure: ApiError) -> Self {
        match failure {
            ApiError::Refused(refusal) => refusal.message.into(),
            ApiError::Link(error) => error,
        }
    }
}

/// One connection, kept alive between calls.
pub struct Api {
    wire: BufReader<Wire>,
    bearer: Option<Secret>,
    /// The joined machine that calls are for, if they are not for the daemon itself.
    joined: Option<DeviceId>,
}

impl Api {
    pub fn new(wire: Wire, bearer: Option<Secret>) -> Self {
        Self { wire: BufReader::with_capacity(1 << 16, wire), bearer, joined: None }
    }

    /// The same connection, for a machine that has joined this one.
    pub fn to_joined(self, machine: &DeviceId) -> Self {
        Self { joined: Some(machine.clone()), ..self }
    }

    /// Connects to this user's own daemon, with `device`'s rights or else the owner's.
    pub fn local(paths: &Paths, device: Option<DeviceId>) -> Result<Self, ApiError> {
        Ok(Self {
            wire: channel::open_api(paths, device)?.map_err(ApiError::Refused)?,
            bearer: None,
            joined: None,
        })
    }

    pub fn get<T: DeserializeOwned>(&mut self, path: &str) -> Result<T, ApiError> {
        self.call("GET", path, &[])
    }

    pub fn post<T: DeserializeOwned>(&mut self, path: &str, body: &impl Serialize) -> Result<T, ApiError> {
        self.call("POST", path, &serde_json::to_vec(body).context("cannot encode a message")?)
    }

    pub fn call<T: DeserializeOwned>(
        &mut self,
        method: &str,
        path: &str,
        body: &[u8],
    ) -> Result<T, ApiError> {
        let length = self.exchange(method, path, body)?;
        Ok(self.read_body(length)?)
    }

    /// Turns the connection into the event stream.
    pub fn events(self, present: bool) -> Result<Events, ApiError> {
        self.stream(if present { "/v1/events?present&again" } else { "/v1/events?again" })
    }

    /// Turns the connection into the stream at `path`.
    pub fn stream(mut self, path: &str) -> Result<Events, ApiError> {
        self.exchange("GET", path, &[])?;
        Ok(Events(self.wire))
    }

    /// Sends a request and reads the head of a successful response. Returns its body's length.
    fn exchange(&mut self, method: &str, path: &str, body: &[u8]) -> Result<usize, ApiError> {
        let path = match &self.joined {
            Some(id) => path.replacen(
                "/v1/",
                &format!("/v1/joined/{}/", utf8_percent_encode(&id.0, NON_ALPHANUMERIC)),
                1,
            ),
            None => path.into(),
        };
        let mut head =
            format!("{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n", body.len());
        if let Some(bearer) = &self.bearer {
            head += &format!("Authorization: Bearer {}\r\n", bearer.expose());
        }
        self.wire.get_mut().set_timeout(limits::HTTP_TIMEOUT);
        // One write: a second would wait on sshd's Nagle timer.
        self.wire.get_mut().write_all(&[head.as_bytes(), b"\r\n", body].concat()).context(LOST)?;

        let (status, length) = wire::read_response_head(&mut self.wire, limits::HEAD_BYTES).context(LOST)?;
        let length = length.unwrap_or(0);
        match status {
            Some(200) => Ok(length),
            _ => Err(ApiError::Refused(self.read_body(length)?)),
        }
    }

    fn read_body<T: DeserializeOwned>(&mut self, length: usize) -> Result<T> {
        let mut body = Vec::new();
        self.wire
            .by_ref()
            .take(length.min(limits::FRAME_BYTES) as u64)
            .read_to_end(&mut body)
            .context(LOST)?;
        serde_json::from_slice(&body).context("the daemon's answer makes no sense")
    }
}

/// An open event stream.
pub struct Events(BufReader<Wire>);

impl Events {
    /// The next event. Fails once the link has ended, or has been silent for too long.
    pub fn receive(&mut self) -> Result<ReceivedEvent> {
        ReceivedEvent::parse(&self.receive_json()?)
    }

    /// As [`Self::receive`], for a stream of any kind.
    pub fn receive_json(&mut self) -> Result<Vec<u8>> {
        match wire::read_event_data(&mut self.0, 4 * limits::FRAME_BYTES, limits::LINK_SILENCE) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(LOST.into()),
            data => data.context(LOST),
        }
    }

    /// The connection, so that another thread can close it.
    pub fn wire(&self) -> &Wire {
        self.0.get_ref()
    }
}
