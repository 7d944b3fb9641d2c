//! The steps of `reins setup --undo`. None relies on the token or on the daemon, and each looks at what is left.

use super::{SetupProgress, Step};
use crate::cli::revoke;
use crate::cli::service::Service;
use crate::pairing::store::{self, Store};
use crate::pairing::tailscale;
use crate::sys::Result;
use crate::sys::paths::Paths;

pub fn unpair(paths: &Paths, progress: &SetupProgress) -> Result<Step> {
    let hosts = Store::peek(paths);
    let ids: Vec<_> = hosts.iter().flat_map(|hosts| &hosts.devices).map(|device| device.id.clone()).collect();
    // Lines outlast their devices if the token or `hosts` was deleted.
    let lines = store::key_lines(paths);
    let strays = lines.iter().flatten().filter(|id| !ids.contains(id)).count();
    if !progress.dry_run {
        let revoked = revoke::revoke(paths, &ids);
        store::remove_key_lines(paths)?;
        revoked?;
    }
    hosts.and(lines)?;
    let count = ids.len() + strays;
    let word = progress.word(count > 0, ["revoked", "would be revoked", "paired"]);
    Ok(Step::new(count > 0, format!("{count} {word}")))
}

/// `None` if Tailscale has nothing to do with reins here.
pub fn unserve(paths: &Paths, progress: &SetupProgress) -> Result<Option<Step>> {
    let changed = tailscale::turn_off(paths, progress.dry_run)?;
    let ports: Vec<_> = Store::peek(paths).unwrap_or_default().ports().collect();
    let note =
        |command| format!("reins has no record of turning on what leads to its port. To end it: {command}");
    let notes: Vec<_> =
        tailscale::leftovers(paths, &ports).unwrap_or_default().into_iter().map(note).collect();
    let word = progress.word(changed, ["turned off", "would be turned off", "left as it is"]);
    Ok((changed || !notes.is_empty())
        .then(|| Step { notes, ..Step::new(changed, format!("tailscale serve {word}")) }))
}

pub fn stop(paths: &Paths, progress: &SetupProgress) -> Result<Step> {
    let changed = Service::detect(paths)?.remove(progress.dry_run)?;
    let words = ["stopped and removed", "would be stopped and removed", "not running"];
    Ok(Step::new(changed, progress.word(changed, words)))
}
