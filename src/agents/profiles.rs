//! The config folders that an agent is used with. A user may have several, and the daemon's environment
//! names one at most, so installs and hooks record the others.
//!
//! The record is in the state folder, where a sandboxed agent cannot write. So such an agent cannot make
//! the daemon read a folder of its choosing.

use super::Agent;
use crate::protocol::limits::PROFILES;
use crate::sys::paths::Paths;
use crate::sys::{Result, stored};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Profile {
    /// The agent's command.
    agent: String,
    config_dir: PathBuf,
    /// A folder elsewhere that holds transcripts of this profile.
    transcript_dir: Option<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct ProfileList {
    profiles: Vec<Profile>,
}

fn path(paths: &Paths) -> PathBuf {
    paths.state.join("profiles")
}

fn load(paths: &Paths) -> Vec<Profile> {
    stored::load::<ProfileList>(&path(paths), VERSION).unwrap_or_default().profiles
}

impl Agent {
    fn recorded(&self, paths: &Paths) -> impl Iterator<Item = Profile> {
        load(paths).into_iter().filter(|profile| profile.agent == self.command)
    }

    /// Every config folder: the one that the environment names, the default one, and those on record.
    pub fn config_dirs(&self, paths: &Paths) -> Vec<PathBuf> {
        let recorded = self.recorded(paths).map(|profile| profile.config_dir);
        let older = self.transcript.into_iter().flat_map(|format| (format.other_profiles)(paths));
        let mut folders = vec![self.config_dir(paths)];
        for folder in [self.default_config_dir(paths)].into_iter().chain(recorded).chain(older) {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        folders
    }

    /// The folders outside its config folders in which it has been seen to keep transcripts.
    pub fn transcript_dirs(&self, paths: &Paths) -> Vec<PathBuf> {
        self.recorded(paths).filter_map(|profile| profile.transcript_dir).collect()
    }

    /// Records the config folder that the environment names, if that is not the default one, along with a
    /// folder that the agent's settings have moved its transcripts to.
    pub fn record_profile(&self, paths: &Paths, transcript_dir: Option<&Path>) -> Result<()> {
        let (agent, config_dir) = (self.command.into(), self.config_dir(paths));
        let new = Profile { agent, config_dir, transcript_dir: transcript_dir.map(PathBuf::from) };
        let is_default = new.config_dir == self.default_config_dir(paths) && transcript_dir.is_none();
        if is_default || load(paths).contains(&new) {
            return Ok(());
        }
        stored::update(&path(paths), VERSION, |ProfileList { profiles }| {
            profiles.retain(|profile| {
                *profile != new && profile.transcript_dir.as_deref().is_none_or(Path::exists)
            });
            if profiles.len() >= PROFILES {
                // An undo needs the config folders, so a transcript folder goes first.
                profiles.remove(profiles.iter().position(|one| one.transcript_dir.is_some()).unwrap_or(0));
            }
            profiles.push(new.clone());
        })
    }

    /// Forgets a config folder that is no longer wired.
    pub(super) fn forget_profile(&self, paths: &Paths, config_dir: &Path) -> Result<()> {
        let is_it = |profile: &Profile| profile.agent == self.command && profile.config_dir == config_dir;
        if !load(paths).iter().any(is_it) {
            return Ok(());
        }
        let is_empty = stored::update(&path(paths), VERSION, |ProfileList { profiles }| {
            profiles.retain(|profile| !is_it(profile));
            profiles.is_empty()
        })?;
        if is_empty {
            // The state folder goes too if this was all that it held.
            let _ = fs::remove_file(path(paths)).and_then(|()| fs::remove_dir(&paths.state));
        }
        Ok(())
    }
}
