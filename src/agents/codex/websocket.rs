//! A WebSocket client (RFC 6455) for text messages on a local socket.
//!
//! The key and the mask are fixed. They guard against caching proxies, and a Unix socket has none.

use crate::protocol::limits::{HEAD_BYTES, SETTINGS_BYTES};
use crate::sys::wire;
use std::io::{self, BufReader, ErrorKind, Read, Write};

/// The example key of RFC 6455, and the answer that a server must give to it.
const KEY: &str = "dGhlIHNhbXBsZSBub25jZQ==";
const ACCEPT: &str = "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=";

/// In a frame's first byte: this is the last frame of its message.
const FINAL: u8 = 0x80;
/// In its second: a mask follows the length.
const MASKED: u8 = 0x80;

const CONTINUATION: u8 = 0;
const TEXT: u8 = 1;
const CLOSE: u8 = 8;
const PING: u8 = 9;
const PONG: u8 = 10;

pub struct WebSocket<S>(BufReader<S>);

fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.into())
}

impl<S: Read + Write> WebSocket<S> {
    pub fn open(mut stream: S) -> io::Result<Self> {
        let request = format!(
            "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
            Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {KEY}\r\n\r\n"
        );
        stream.write_all(request.as_bytes())?;
        let mut stream = BufReader::new(stream);
        let head = wire::read_head(&mut stream, HEAD_BYTES)?;
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut response = httparse::Response::new(&mut headers);
        response.parse(&head).map_err(|cause| invalid(cause.to_string()))?;
        let accepts = |header: &httparse::Header| {
            header.name.eq_ignore_ascii_case("sec-websocket-accept") && header.value == ACCEPT.as_bytes()
        };
        match response.code.unwrap_or_default() {
            101 if response.headers.iter().any(accepts) => Ok(Self(stream)),
            101 => Err(invalid("it did not accept the WebSocket key")),
            status => Err(invalid(format!("it refused a WebSocket with status {status}"))),
        }
    }

    pub fn send(&mut self, text: &str) -> io::Result<()> {
        self.write_frame(TEXT, text.as_bytes())
    }

    /// The next text message, put together from its fragments. Pings are answered on the way.
    pub fn receive(&mut self) -> io::Result<Vec<u8>> {
        let mut message: Option<Vec<u8>> = None;
        loop {
            let (first, payload) = self.read_frame(SETTINGS_BYTES - message.as_ref().map_or(0, Vec::len))?;
            // With no extension agreed, a reserved bit makes an opcode that is not known.
            match (first & !FINAL, &mut message) {
                (TEXT, None) => message = Some(payload),
                (CONTINUATION, Some(message)) => message.extend(payload),
                (PING, _) => {
                    self.write_frame(PONG, &payload)?;
                    continue;
                }
                (PONG, _) => continue,
                (CLOSE, _) => return Err(invalid("it closed the WebSocket")),
                (opcode, _) => return Err(invalid(format!("it sent an unexpected frame of type {opcode}"))),
            }
            if first & FINAL != 0 {
                return Ok(message.unwrap_or_default());
            }
        }
    }

    fn write_frame(&mut self, opcode: u8, payload: &[u8]) -> io::Result<()> {
        let size = (payload.len() as u64).to_be_bytes();
        let (short, long) = match payload.len() {
            0..126 => (size[7], &size[..0]),
            126..0x1_0000 => (126, &size[6..]),
            _ => (127, &size[..]),
        };
        self.0.get_mut().write_all(&[&[FINAL | opcode, MASKED | short], long, &[0; 4], payload].concat())
    }

    /// A frame's first byte, and its payload of at most `limit` bytes.
    fn read_frame(&mut self, limit: usize) -> io::Result<(u8, Vec<u8>)> {
        let (mut head, mut size) = ([0; 2], [0; 8]);
        self.0.read_exact(&mut head)?;
        match head[1] {
            short @ 0..126 => size[7] = short,
            126 => self.0.read_exact(&mut size[6..])?,
            127 => self.0.read_exact(&mut size)?,
            MASKED.. => return Err(invalid("it sent a masked frame")),
        }
        let size = usize::try_from(u64::from_be_bytes(size)).ok().filter(|&size| size <= limit);
        let mut payload = vec![0; size.ok_or_else(|| invalid("its message is too large"))?];
        self.0.read_exact(&mut payload)?;
        Ok((head[0], payload))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::net::Shutdown;
    use std::os::unix::net::UnixStream;

    /// What the client makes of a server's status line and frames, and the frames that it sends back.
    fn exchange(status: &str, accept: &str, frames: &[u8]) -> (Result<String, String>, Vec<u8>) {
        let (client, mut server) = UnixStream::pair().unwrap();
        let head = format!("HTTP/1.1 {status}\r\nsec-websocket-accept: {accept}\r\n\r\n");
        server.write_all(&[head.as_bytes(), frames].concat()).unwrap();
        server.shutdown(Shutdown::Write).unwrap();
        let message = WebSocket::open(client).and_then(|mut socket| socket.receive());
        let mut server = BufReader::new(server);
        wire::read_head(&mut server, HEAD_BYTES).unwrap();
        let mut sent = Vec::new();
        server.read_to_end(&mut sent).unwrap();
        (message.map(|bytes| String::from_utf8(bytes).unwrap()).map_err(|error| error.to_string()), sent)
    }

    #[test]
    fn fragments_are_joined_and_a_ping_between_them_is_answered() {
        let (message, sent) = exchange("101 OK", ACCEPT, b"\x01\x02ab\x89\x01p\x00\x7e\x00\x01c\x80\x01d");
        assert_eq!((message.as_deref(), &sent[..]), (Ok("abcd"), &b"\x8a\x81\0\0\0\0p"[..]));
    }

    #[test]
    fn anything_but_an_accepted_upgrade_and_text_is_an_error() {
        let cases: [(&str, &str, &[u8], &str); 8] = [
            ("403 Forbidden", ACCEPT, b"\x81\x00", "status 403"),
            ("101 OK", "other", b"\x81\x00", "did not accept"),
            ("101 OK", ACCEPT, b"\x88\x00", "closed"),
            ("101 OK", ACCEPT, b"\x82\x00", "type 2"),
            ("101 OK", ACCEPT, b"\x80\x00", "type 0"),
            ("101 OK", ACCEPT, b"\x01\x00\x81\x00", "type 1"),
            ("101 OK", ACCEPT, b"\x81\x80", "masked"),
            ("101 OK", ACCEPT, b"\x81\x7f\xff\0\0\0\0\0\0\0", "too large"),
        ];
        for (status, accept, frames, expected) in cases {
            let error = exchange(status, accept, frames).0.unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }
}
