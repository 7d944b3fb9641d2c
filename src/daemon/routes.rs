//! The table of routes, and the loop that serves one HTTP connection from it.

pub use super::access::Needs;
use super::access::{self, Caller, Peer};
use super::http::{self, Head, Response};
use super::registry::Paired;
use super::sink::Sink;
use super::{Daemon, app_lock, assets, chat, devices, events, hooks, push, replies, start, terminals};
use crate::pairing::channel::Transport;
use crate::pairing::devices::Device;
use crate::protocol::api::{Actor, Code, Refusal};
use crate::protocol::limits;
use crate::sys::wire::Wire;
use serde::de::DeserializeOwned;
use std::fmt;
use std::io::{self, BufRead, BufReader, Write};
use std::sync::Arc;
use std::time::Duration;

/// One route of the API. Any other path is a file of the phone app.
pub struct Route {
    pub method: &'static str,
    pub path: &'static str,
    pub needs: Needs,
    handler: Handler,
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

enum Handler {
    /// Answers, and leaves the connection for the next request.
    Once(fn(&Call) -> Result<Response, Refusal>),
    /// Sends events until the connection ends.
    Stream(fn(&Call, Sink)),
    /// Turns the connection into a hook's channel.
    Hook,
}

const fn once(
    method: &'static str,
    path: &'static str,
    needs: Needs,
    answer: fn(&Call) -> Result<Response, Refusal>,
) -> Route {
    Route { method, path, needs, handler: Handler::Once(answer) }
}

const fn stream(path: &'static str, needs: Needs, follow: fn(&Call, Sink)) -> Route {
    Route { method: "GET", path, needs, handler: Handler::Stream(follow) }
}

/// Every route. What each takes and returns is in the module of [`protocol`](crate::protocol) that its
/// group names.
pub const ROUTES: &[Route] = &[
    // hook
    Route { method: "GET", path: "/v1/hook", needs: Needs::Token, handler: Handler::Hook },
    // api
    stream("/v1/events", Needs::Answering, events::follow),
    once("POST", "/v1/reply", Needs::Answering, replies::reply),
    once("POST", "/v1/claim", Needs::Invitation, devices::claim),
    once("POST", "/v1/handoff", Needs::Answering, devices::handoff),
    once("POST", "/v1/device", Needs::Answering, devices::rename),
    once("DELETE", "/v1/device", Needs::Device, devices::forget),
    once("GET", "/v1/status", Needs::Owner, replies::status),
    once("POST", "/v1/release", Needs::Owner, replies::release),
    // chat
    stream("/v1/chat", Needs::Answering, chat::follow),
    once("POST", "/v1/chat/earlier", Needs::Answering, chat::earlier),
    once("GET", "/v1/recent", Needs::Answering, chat::recent),
    once("POST", "/v1/send", Needs::Steering, chat::send),
    once("POST", "/v1/stop", Needs::Steering, chat::stop),
    // lock
    once("POST", "/v1/lock", Needs::Answering, app_lock::enable),
    once("DELETE", "/v1/lock", Needs::Answering, app_lock::disable),
    once("POST", "/v1/challenge", Needs::Device, app_lock::challenge),
    once("POST", "/v1/unlock", Needs::Device, app_lock::unlock),
    once("DELETE", "/v1/unlock", Needs::Device, app_lock::relock),
    // push
    once("GET", "/v1/push", Needs::Answering, push::subscribed),
    once("POST", "/v1/push", Needs::Answering, push::subscribe),
    once("DELETE", "/v1/push", Needs::Answering, push::unsubscribe),
    once("POST", "/v1/receipt", Needs::Device, push::receipt),
    once("POST", "/v1/push/test", Needs::Owner, push::test),
    once("GET", "/v1/receipts", Needs::Owner, push::receipts),
    // terminal
    once("POST", "/v1/terminal", Needs::Steering, terminals::open),
    stream("/v1/terminal", Needs::Steering, terminals::follow),
    once("DELETE", "/v1/terminal", Needs::Steering, terminals::close),
    once("POST", "/v1/terminal/input", Needs::Steering, terminals::input),
    once("POST", "/v1/terminal/scrollback", Needs::Steering, terminals::scrollback),
    once("GET", "/v1/start", Needs::Steering, start::choices),
    once("POST", "/v1/start", Needs::Steering, start::start),
];

/// A request that has been let in.
pub(super) struct Call<'a> {
    pub daemon: &'a Arc<Daemon>,
    pub paired: Arc<Paired>,
    pub caller: Caller,
    pub head: &'a Head,
    body: Vec<u8>,
}

impl Call<'_> {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        http::json_body(&self.body)
    }

    /// The device that is calling. The owner is none.
    pub fn device(&self) -> Result<&Device, Refusal> {
        Ok(self.caller.device(&self.paired)?.0)
    }

    pub fn actor(&self) -> Result<Actor, Refusal> {
        self.caller.actor(self.daemon, &self.paired)
    }
}

/// Serves requests until the connection ends.
pub(super) fn serve(daemon: &Arc<Daemon>, mut wire: BufReader<Wire>, peer: &Peer) {
    let mut is_known = matches!(peer, Peer::Proven(_));
    while let Some(head) =
        next_head(&mut wire, if is_known { limits::KEEP_ALIVE } else { limits::HTTP_TIMEOUT })
    {
        let route = ROUTES.iter().find(|route| route.path == head.path && route.method == head.method);
        let paired = daemon.paired();
        let origin = allowed_origin(&head, &paired);
        let share = |response: Response| match origin {
            Some(origin) => response.with("Access-Control-Allow-Origin", origin).with("Vary", "Origin"),
            None => response,
        };
        let admit = |route: &'static Route, paired: Arc<Paired>| {
            let caller = access::admit(daemon, &paired, peer, &head, route.needs)?;
            Ok::<_, Refusal>((route, Call { daemon, paired, caller, head: &head, body: Vec::new() }))
        };
        let mut admitted = route.map(|route| admit(route, paired));
        let (has_come, mut body) = (wire.buffer().len() >= head.length, Vec::new());
        let sink: &mut dyn Write = if matches!(admitted, Some(Ok(_))) { &mut body } else { &mut io::sink() };
        if head.read_body(&mut wire, sink).is_err() {
            return;
        }
        // While the body was awaited, its device may have been removed or locked.
        if !has_come && let Some(Ok((route, _))) = admitted {
            admitted = Some(admit(route, daemon.paired()));
        }
        let response = match admitted {
            Some(Ok((route, call))) => {
                if !is_known && call.caller != Caller::Anyone {
                    is_known = true;
                    daemon.strangers.dismiss(wire.get_ref());
                }
                match route.handler {
                    Handler::Once(answer) => answer(&Call { body, ..call }).unwrap_or_else(Response::from),
                    Handler::Stream(follow) => {
                        log::debug!("{route}");
                        return follow(&call, Sink::new(wire.into_inner(), share(Response::open_ended())));
                    }
                    Handler::Hook => return switch_to_hook(daemon, wire),
                }
            }
            Some(Err(refusal)) => refusal.into(),
            None if head.method == "OPTIONS" && origin.is_some() => preflight(),
            None => assets::serve(&head)
                .unwrap_or_else(|| Refusal::new(Code::NotFound, "there is no such route").into()),
        };
        // Only our own names for things are logged: a mistyped address could hold a secret.
        log::debug!("{}: {}", route.map_or("file".into(), Route::to_string), response.status);
        let bytes = share(response).encode(head.keep_alive, head.method != "HEAD");
        wire.get_mut().set_timeout(limits::HTTP_TIMEOUT);
        if wire.get_mut().write_all(&bytes).is_err() || !head.keep_alive {
            return;
        }
    }
}

fn switch_to_hook(daemon: &Arc<Daemon>, mut wire: BufReader<Wire>) {
    let switch = b"HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: reins\r\n\r\n";
    if wire.get_mut().write_all(switch).is_ok() {
        hooks::serve(daemon, wire, Transport::Tcp);
    }
}

/// Waits up to `idle` for a request to begin. One that cannot be read is refused here.
fn next_head(wire: &mut BufReader<Wire>, idle: Duration) -> Option<Head> {
    wire.get_mut().set_timeout(idle);
    wire.fill_buf().ok()?;
    wire.get_mut().set_timeout(limits::HTTP_TIMEOUT);
    match Head::read(wire) {
        Ok(head) => Some(head),
        Err(refusal) => {
            wire.get_mut().write_all(&Response::from(refusal?).encode(false, true)).ok()?;
            // Closing with input unread would reset the connection before the refusal is read.
            wire.get_mut().set_timeout(Duration::from_millis(500));
            io::copy(wire, &mut io::sink()).ok().and(None)
        }
    }
}

/// The page's origin, if it may read our responses. Any page may try a claim: it needs a token anyway.
fn allowed_origin<'a>(head: &'a Head, paired: &Paired) -> Option<&'a str> {
    head.header("origin").filter(|origin| head.path == "/v1/claim" || paired.hosts.knows_origin(origin))
}

fn preflight() -> Response {
    Response::new("200 OK", &b""[..])
        .with("Access-Control-Allow-Methods", "GET, POST, DELETE")
        .with("Access-Control-Allow-Headers", "Authorization, Content-Type")
        .with("Access-Control-Allow-Private-Network", "true")
        .with("Access-Control-Max-Age", "86400")
}
