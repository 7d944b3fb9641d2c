//! The daemon, its listeners and its folder.

use super::{Check, Level};
use crate::cli::service::Service;
use crate::cli::stored_settings::{Difference, StoredSettings};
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
            settings(paths, status),
        ],
    };
    if status.is_err() {
        checks.extend(StoredSettings::read(paths).err().map(|error| Check::failed("settings", &error)));
    }
    checks.extend(Service::detect(paths).iter().flat_map(|found| service(found, status.is_ok())));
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

fn settings(paths: &Paths, status: &Status) -> Check {
    let stored = match StoredSettings::read(paths) {
        Ok(stored) => stored,
        Err(error) => return Check::failed("settings", &error),
    };
    let differences = stored.differences(status);
    let listed = differences.iter().map(Difference::to_string).collect::<Vec<_>>().join("; ");
    if differences.iter().any(Difference::is_left_on) {
        Check::broken("settings", listed, RESTART)
    } else if !differences.is_empty() {
        Check::warning("settings", listed, RESTART)
    } else if !stored.were_read_by(status) {
        Check::warning("settings", "the stored ones have changed since the daemon started", RESTART)
    } else {
        let steering = status.settings.flags.get("allow-chat-send").map_or("", String::as_str);
        Check::ok("settings", format!("the daemon has the stored ones, and --allow-chat-send={steering}"))
    }
}

fn service(service: &Service, daemon_runs: bool) -> Vec<Check> {
    let mut checks = Vec::new();
    if daemon_runs && service.is_enabled() && !service.is_active() {
        let detail =
            format!("the daemon should run {}, but was started apart from that", service.description());
        checks.push(Check::warning("service", detail, "reins setup --no-pair"));
    }
    checks.extend(
        service
            .restriction()
            .map(|restriction| Check { level: Level::Warning, ..Check::failed("folders", &restriction) }),
    );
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
