//! A page on the local network that takes a phone's public key, for as long as a person waits for it.
//!
//! It is plain HTTP, so it carries no secret, and the person at the desk confirms what arrives.

use crate::cli::out;
use crate::daemon::http::{Head, Response};
use crate::pairing::key::PublicKey;
use crate::pairing::random_text;
use crate::protocol::limits;
use crate::sys::wire::Wire;
use crate::sys::{Context, Result, poll};
use crossbeam_channel::{Sender, bounded};
use percent_encoding::percent_decode_str;
use std::io::{self, BufReader, Write};
use std::net::{IpAddr, TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

const FORM: &str = include_str!("key_page.html");
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'";
/// Connections that are served at once.
const VISITORS: usize = 32;
/// How much of a key's end a person compares: 72 bits.
const COMPARED_CHARS: usize = 12;

pub struct KeyPage {
    listener: TcpListener,
    site: Arc<Site>,
}

struct Site {
    path: String,
    /// What the phone downloads in return for its key.
    host_file: Option<String>,
}

impl KeyPage {
    pub fn open(address: IpAddr, host_file: Option<String>) -> Result<Self> {
        let listener = TcpListener::bind((address, 0)).and_then(|it| it.set_nonblocking(true).map(|()| it));
        let site = Arc::new(Site { path: format!("/{}", random_text(12)?), host_file });
        Ok(Self { listener: listener.context(format_args!("cannot listen on {address}"))?, site })
    }

    pub fn url(&self) -> Result<String> {
        Ok(format!(
            "http://{}{}",
            self.listener.local_addr().context("the page has no address")?,
            self.site.path
        ))
    }

    /// Serves the page until the person confirms a key from it, or else begins to type.
    pub fn receive(&self) -> Option<PublicKey> {
        let (keys, received) = bounded::<PublicKey>(1);
        loop {
            let ready =
                poll::readable([io::stdin().as_fd(), self.listener.as_fd()], Duration::from_millis(100));
            if ready[0] {
                return None;
            }
            if let Ok((stream, _)) = self.listener.accept()
                && Arc::strong_count(&self.site) <= VISITORS
            {
                let (site, keys) = (self.site.clone(), keys.clone());
                thread::spawn(move || site.serve(stream, &keys));
            }
            let Ok(key) = received.try_recv() else { continue };
            let text = key.to_string();
            let end = &text[text.len() - COMPARED_CHARS..];
            out::line(
                "\nA key has arrived. Others on this network could have sent it, or altered the page;\n\
                 among strangers, compare it with the phone's clipboard itself.",
            );
            if out::confirm(&format!("Does the phone's key end in {end} (before any name)?")) {
                return Some(key);
            }
            out::line("It was not used. Send the key again, or press Enter to stop.");
        }
    }
}

impl Site {
    fn serve(&self, stream: TcpStream, keys: &Sender<PublicKey>) -> Option<()> {
        let mut wire = BufReader::new(Wire::tcp(stream).ok()?);
        wire.get_mut().set_timeout(limits::HTTP_TIMEOUT);
        let (head, mut body) = (Head::read(&mut wire).ok()?, Vec::new());
        head.read_body(&mut wire, &mut body).ok()?;
        let key = (head.path == self.path && head.method == "POST").then(|| posted_key(&body));
        let response = match (&key, &self.host_file) {
            _ if head.path != self.path => Response::new("404 Not Found", &b""[..]),
            (None, _) => form("200 OK", ""),
            (Some(Err(_)), _) => form("400 Bad Request", "That was not a whole public key. Copy it again."),
            // Either answer leaves the page as it is, with the key on it to compare.
            (Some(Ok(_)), None) => Response { body: None, ..Response::new("204 No Content", &b""[..]) },
            (Some(Ok(_)), Some(file)) => Response::new("200 OK", file.clone().into_bytes())
                .with("Content-Type", "application/json")
                .with("Content-Disposition", "attachment; filename=\"reins-host.json\""),
        };
        wire.get_mut().write_all(&response.encode(false, head.method != "HEAD")).ok()?;
        keys.try_send(key?.ok()?).ok()
    }
}

fn form(status: &'static str, complaint: &str) -> Response {
    Response::new(status, FORM.replace("{complaint}", complaint).into_bytes())
        .with("Content-Type", "text/html; charset=utf-8")
        .with("Content-Security-Policy", POLICY)
}

fn posted_key(body: &[u8]) -> Result<PublicKey> {
    let encoded = String::from_utf8_lossy(body.strip_prefix(b"key=").unwrap_or_default()).replace('+', " ");
    percent_decode_str(&encoded).decode_utf8_lossy().trim().parse()
}
