//! The daemon, its listeners and its folder.

use super::Check;
use crate::client::api::{Api, ApiError};
use crate::protocol::api::Status;
use crate::sys::Result;
use crate::sys::paths::Paths;
use crate::sys::wire::Wire;
use serde::de::IgnoredAny;
use std::fs;
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::os::unix::fs::PermissionsExt;

const RESTART: &str = "restart it: reins setup --no-pair, or systemctl --user restart reins";

pub fn check(paths: &Paths, status: &Result<Status>) -> Vec<Check> {
    let mut checks = match status {
        Err(error) => vec![Check::failed("daemon", error)],
        Ok(status) if status.build != crate::BUILD => vec![Check::broken(
            "daemon",
            format!("it is still {}, from before an upgrade", status.build),
            RESTART,
        )],
        Ok(status) => vec![
            Check::ok("daemon", format!("process {}, on {}", status.pid, paths.socket().display())),
            port(status),
        ],
    };
    if fs::metadata(&paths.state).is_ok_and(|folder| folder.permissions().mode() & 0o077 != 0) {
        checks.push(Check::broken(
            "state",
            "other users can look into the state folder",
            "chmod 700 ~/.reins",
        ));
    }
    if let Ok(url) = std::env::var("REINS_URL")
        && let Err(error) =
            crate::shim::dial(paths).and_then(|call| call.finish(crate::protocol::limits::ASK_TIMEOUT))
    {
        checks.push(Check::broken(
            "hooks",
            format!("REINS_URL sends hooks to {url}: {error}"),
            "correct or unset REINS_URL",
        ));
    }
    checks
}

fn port(status: &Status) -> Check {
    let answers = status.listen.parse().ok().and_then(|address: SocketAddr| {
        let wire = TcpStream::connect((Ipv4Addr::LOCALHOST, address.port())).and_then(Wire::tcp).ok()?;
        // With no credential the daemon refuses, which shows that it is there.
        Some(matches!(Api::new(wire, None).get::<IgnoredAny>("/v1/status"), Err(ApiError::Refused(_))))
    });
    match answers {
        Some(true) => Check::ok("port", &status.listen),
        _ => Check::broken("port", format!("the daemon does not answer on {}", status.listen), RESTART),
    }
}
