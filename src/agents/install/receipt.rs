//! What an install found, so that an uninstall can put it back. It is kept in the state folder, which
//! leaves an agent's settings free of bookkeeping. Without it, our entries still come out.

use super::settings::EmptyContainers;
use crate::agents::strong_digest;
use crate::protocol::limits::SETTINGS_BYTES;
use crate::sys::paths::Paths;
use crate::sys::{Context, Result, file, stored};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct InstallReceipt {
    /// How many parts at the end of the path did not exist: the file, its folder, and so on.
    pub created: usize,
    pub empties: EmptyContainers,
}

impl InstallReceipt {
    /// The receipt for a first install into `file`.
    pub fn new(file: &Path) -> Self {
        Self { created: file.ancestors().take_while(|path| !path.exists()).count(), ..Self::default() }
    }

    /// The receipt for `file`. One that is lost or damaged is no reason to keep our entries in.
    pub fn load(paths: &Paths, file: &Path) -> Result<Self> {
        stored::load_or_default(&path(paths, file), VERSION)
    }

    pub fn save(&self, paths: &Paths, file: &Path) -> Result<()> {
        let path = path(paths, file);
        if *self != Self::default() {
            return stored::update(&path, VERSION, |stored: &mut Self| *stored = self.clone());
        }
        if file::update(&path, SETTINGS_BYTES, |_| Ok(None)).context("cannot remove a receipt")? {
            // This succeeds only if the receipt was all that the state folder held.
            let _ = fs::remove_dir(&paths.state);
        }
        Ok(())
    }

    /// Removes the folders that were made for `file`, unless something else is in them by now.
    pub fn remove_folders(&self, file: &Path) {
        let _ = file.ancestors().take(self.created).skip(1).try_for_each(fs::remove_dir);
    }
}

/// Each wired file has its own receipt, since one agent may have several config folders.
fn path(paths: &Paths, file: &Path) -> PathBuf {
    paths.state.join(format!("receipt-{:.16}", strong_digest(file.as_os_str().as_encoded_bytes())))
}
