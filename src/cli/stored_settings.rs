//! The settings of `reins serve` that are kept in files, and whether a running daemon has them.

use super::serve::{Flags, flags};
use crate::protocol::api::Status;
use crate::sys::paths::Paths;
use crate::sys::{self, Context, Error, Result, env_file};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use clap::FromArgMatches;
use std::collections::BTreeMap;
use std::env;
use std::fmt;

/// What `serve.env` and `/etc/default/reins` set. Of two values for a name, the first counts.
#[derive(Default)]
pub struct StoredSettings {
    variables: Vec<(String, String)>,
    /// Those that stand for a flag, by its long name, as [`Flags::values`] writes them.
    flags: BTreeMap<String, String>,
}

/// A stored setting that the running daemon does not have.
pub struct Difference {
    flag: String,
    stored: String,
    running: String,
}

impl Difference {
    /// Whether something is on that the user turned off.
    pub fn is_left_on(&self) -> bool {
        self.stored == "false"
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the daemon runs with --{}={}, but {} is stored", self.flag, self.running, self.stored)
    }
}

impl StoredSettings {
    /// A mistyped setting must not pass for the default: it may be the one that turns the terminal off.
    pub fn read(paths: &Paths) -> Result<Self> {
        let mut settings = Self::default();
        for path in [paths.serve_env(), "/etc/default/reins".into()] {
            for (name, value) in env_file::read(&path)? {
                let meant = format!("REINS_{}", name.to_uppercase().trim_start_matches("REINS_"));
                if meant != name && (long_flag(&meant).is_some() || name.to_uppercase() == meant) {
                    return Err(format!("{}: write {name} as {meant}", path.display()).into());
                }
                if meant == name && settings.variables.iter().all(|(earlier, _)| *earlier != name) {
                    match parse(&name, &value) {
                        // The environment comes first, so this one is not used.
                        Err(_) if env::var_os(&name).is_some() => {}
                        parsed => settings.flags.extend([parsed.context(path.display())?]),
                    }
                }
                settings.variables.push((name, value));
            }
        }
        Ok(settings)
    }

    /// Puts them into the environment, where clap finds them. No thread may be running yet.
    pub fn apply(&self) {
        self.variables.iter().for_each(|(name, value)| env_file::apply(name, value));
    }

    /// Changes whenever any variable does.
    pub fn digest(&self) -> String {
        let lines = self.variables.iter().map(|(name, value)| format!("{name}={value}\n"));
        BASE64_URL_SAFE_NO_PAD.encode(sys::sha256(lines))
    }

    /// Whether the daemon read just these when it started.
    pub fn were_read_by(&self, daemon: &Status) -> bool {
        daemon.settings.stored_digest == self.digest()
    }

    pub fn differences(&self, daemon: &Status) -> Vec<Difference> {
        let differs = |(flag, stored): (&String, &String)| {
            let running = daemon.settings.flags.get(flag).cloned().unwrap_or_default();
            (running != *stored).then(|| Difference { flag: flag.clone(), stored: stored.clone(), running })
        };
        self.flags.iter().filter_map(differs).collect()
    }
}

/// The flag that a variable stands for.
fn long_flag(name: &str) -> Option<String> {
    let flags = flags();
    let flag = flags.get_arguments().find(|flag| flag.get_env().is_some_and(|env| env == name))?;
    flag.get_long().map(String::from)
}

/// A variable's flag, and its value in the daemon's spelling.
fn parse(name: &str, value: &str) -> Result<(String, String)> {
    let long = long_flag(name)
        .ok_or_else(|| Error::new(format!("there is no setting {name}"), "reins serve --help lists them"))?;
    let parsed = flags()
        .mut_args(|flag| flag.env(None))
        .try_get_matches_from(["serve".into(), format!("--{long}={value}")])
        .and_then(|matches| Flags::from_arg_matches(&matches))
        .map_err(|_| Error::new(format!("{value:?} is not a valid {name}"), "see reins serve --help"))?;
    let value = parsed.values().remove(&long).unwrap_or_default();
    Ok((long, value))
}
