//! The machines that this client is paired with, in `~/.reins/machines`. One entry for each machine id.

use crate::pairing::Secret;
use crate::pairing::key::PrivateKey;
use crate::pairing::link::{Address, SshRoute};
use crate::sys::paths::Paths;
use crate::sys::{Context, Error, Result, stored};
use serde::{Deserialize, Serialize};
use std::fs;

const VERSION: u32 = 1;

/// All that it takes to reach one machine again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedMachine {
    pub id: String,
    pub name: String,
    pub address: Address,
    /// The route that is known to have led there.
    pub route: SshRoute,
    pub key: PrivateKey,
    pub secret: Secret,
    /// The local port of `--web`. It is part of the browser's origin, so it has to last.
    #[serde(default)]
    pub web_port: Option<u16>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct File {
    machines: Vec<SavedMachine>,
}

pub fn load(paths: &Paths) -> Result<Vec<SavedMachine>> {
    Ok(stored::load::<File>(&paths.machines(), VERSION)?.machines)
}

pub fn change<T>(paths: &Paths, mut change: impl FnMut(&mut Vec<SavedMachine>) -> T) -> Result<T> {
    paths.create_state()?;
    stored::update(&paths.machines(), VERSION, |file: &mut File| change(&mut file.machines))
}

/// Fails if [`save`] would. A pairing token works once, so this comes before spending one.
pub fn check_writable(paths: &Paths) -> Result<()> {
    // An update that changes nothing writes nothing, so it would prove nothing.
    let trial = paths.state.join(format!("machines.{}", std::process::id()));
    change(paths, |_| ())?;
    crate::sys::file::write(&trial, &[b'\n'; 4096])?;
    let failed = format!("cannot write {}", paths.machines().display());
    fs::remove_file(trial).context(&failed)?;
    match fs::metadata(paths.machines()).context(&failed)?.permissions().readonly() {
        true => Err("it is read-only").context(failed),
        false => Ok(()),
    }
}

/// Adds a machine, in place of an earlier pairing with it.
pub fn save(paths: &Paths, new: &SavedMachine) -> Result<()> {
    change(paths, |machines| match machines.iter_mut().find(|old| old.id == new.id) {
        Some(old) => *old = SavedMachine { web_port: old.web_port, ..new.clone() },
        None => machines.push(new.clone()),
    })
}

/// Removes the machine with this id, or with this name as [`names`] gives it.
pub fn forget(paths: &Paths, wanted: &str) -> Result<SavedMachine> {
    let machines = load(paths)?;
    let names = names(&machines);
    let found = machines.into_iter().zip(&names).find(|(saved, name)| *name == wanted || saved.id == wanted);
    let Some((saved, _)) = found else {
        let known = if names.is_empty() { "none".into() } else { names.join(", ") };
        return Err(Error::new(format!("no saved machine is called {wanted:?}"), format!("saved: {known}")));
    };
    change(paths, |machines| machines.retain(|other| other.id != saved.id))?;
    Ok(saved)
}

/// The shortest name for each machine that tells it from the others.
pub fn names(machines: &[SavedMachine]) -> Vec<String> {
    let forms: [fn(&SavedMachine) -> String; 3] = [
        |saved| saved.name.clone(),
        |saved| format!("{}@{}", saved.address.user, saved.name),
        |saved| format!("{}.{:.4}", saved.name, saved.id),
    ];
    let name = |saved| {
        let is_unique = |form: &&fn(&SavedMachine) -> String| {
            machines.iter().filter(|other| form(other) == form(saved)).count() == 1
        };
        super::plain::printable(&forms.iter().find(is_unique).map_or(saved.id.clone(), |form| form(saved)))
    };
    machines.iter().map(name).collect()
}
