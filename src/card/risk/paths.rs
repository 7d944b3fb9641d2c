//! The paths that raise a flag wherever they are named.

use super::Flag;
use crate::syntax::path::Guarded;
use std::path::Path;

/// In the form that [`Guarded`] describes.
const SSH_KEYS: &str =
    ".ssh etc/ssh authorized_keys id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk";
const REINS: &str = ".reins bin/reins$ etc/default/reins reins.service reins.socket reins.plist";

/// The flags that naming `path` raises. Case is ignored, as macOS ignores it.
pub fn guarded(path: &Path, agents: &Guarded) -> impl Iterator<Item = Flag> + use<> {
    let path = format!("/{}/", path.to_string_lossy().to_ascii_lowercase());
    let matches = move |pattern: &str| {
        let run = pattern.trim_end_matches('$');
        path.match_indices('/').any(|(at, _)| {
            let after = path[at + 1..].strip_prefix(run);
            after.is_some_and(|after| if run == pattern { after.starts_with('/') } else { after == "/" })
        })
    };
    let raised = [
        (Flag::SshKeys, SSH_KEYS.split(' ').any(&matches)),
        (Flag::AgentSettings, agents.settings.iter().copied().any(&matches)),
        (Flag::Reins, REINS.split(' ').chain(agents.plugins.iter().copied()).any(&matches)),
    ];
    raised.into_iter().filter_map(|(flag, is_raised)| is_raised.then_some(flag))
}

/// Whether writing to `path` changes no file.
pub fn is_stream(path: &Path) -> bool {
    ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd"]
        .iter()
        .any(|stream| path.starts_with(stream))
}

/// Whether `path` is in a folder for temporary files.
pub fn is_temporary(path: &Path) -> bool {
    let folders = ["/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/var/folders", "/private/var/folders"];
    folders.iter().any(|folder| path.starts_with(folder))
}

/// Whether `path` is a disk or a partition.
pub fn is_disk(path: &Path) -> bool {
    let kinds = ["sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/"];
    let device = path.to_str().and_then(|path| path.strip_prefix("/dev/"));
    device.is_some_and(|device| kinds.iter().any(|kind| device.starts_with(kind)))
}
