//! `~/.reins/push`: who can be woken, and how the last try went.

use super::{Project, PushMessage, Target};
use crate::protocol::push::{Attempt, Sent};
use crate::protocol::{Away, DeviceId, Wake};
use crate::sys::paths::Paths;
use crate::sys::{Result, stored};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Registry {
    pub registrations: Vec<Registration>,
    /// For each id, the registration that was dropped because its service called it dead.
    pub dead: Vec<Registration>,
    /// The project through which native clients may register.
    pub firebase: Option<Project>,
    pub away: Away,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Registration {
    /// A paired device's id, or one of its own.
    pub id: DeviceId,
    /// Set only where the owner added it, and no paired device stands behind it.
    pub name: Option<String>,
    /// Whether to push finished and failed turns too.
    pub turns: bool,
    /// Whether a push names this machine even though its service can read it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub names_machine: bool,
    pub target: Target,
    pub last: Option<Attempt>,
}

impl Registration {
    /// All that a push from `machine` may tell it.
    pub fn message(&self, wake: Wake, machine: &str) -> PushMessage {
        let is_named = self.names_machine || self.target.transport().is_encrypted();
        PushMessage { wake, receipt: None, machine: is_named.then(|| machine.into()) }
    }
}

impl Registry {
    /// The registry, without the registrations of devices that are no longer paired.
    pub fn load(paths: &Paths, is_paired: impl Fn(&DeviceId) -> bool) -> Result<Self> {
        let mut registry: Self = stored::load(&paths.push(), VERSION)?;
        registry.retain(|registration| registration.name.is_some() || is_paired(&registration.id));
        Ok(registry)
    }

    pub fn change<T>(paths: &Paths, change: impl FnMut(&mut Self) -> T) -> Result<T> {
        stored::update(&paths.push(), VERSION, change)
    }

    /// Removes these from the file, if there is one. Returns whether any was registered.
    pub fn forget(paths: &Paths, ids: &[DeviceId]) -> Result<bool> {
        let forget = |registry: &mut Self| {
            let was_there = ids.iter().any(|id| registry.find(id).is_some());
            registry.retain(|registration| !ids.contains(&registration.id));
            was_there
        };
        Ok(paths.push().exists() && Self::change(paths, forget)?)
    }

    fn retain(&mut self, keeps: impl Fn(&Registration) -> bool) {
        self.registrations.retain(&keeps);
        self.dead.retain(keeps);
    }

    pub fn find(&self, id: &DeviceId) -> Option<&Registration> {
        self.registrations.iter().find(|registration| registration.id == *id)
    }

    /// Adds or replaces a registration. Returns whether that changed anything.
    pub fn put(&mut self, new: Registration) -> bool {
        let is_same = |old: &Registration| {
            (&old.name, old.turns, old.names_machine, &old.target)
                == (&new.name, new.turns, new.names_machine, &new.target)
        };
        let changes = !self.find(&new.id).is_some_and(is_same);
        if changes {
            self.retain(|old| old.id != new.id);
            self.registrations.push(new);
        }
        changes
    }

    /// Sets the Firebase project, also for clients that registered under its earlier key. Returns whether it is new.
    pub fn set_firebase(&mut self, project: &Project) -> bool {
        for registration in &mut self.registrations {
            if let Target::Fcm(fcm) = &mut registration.target
                && fcm.project.project_id == project.project_id
            {
                fcm.project = project.clone();
            }
        }
        self.firebase.replace(project.clone()).as_ref() != Some(project)
    }

    /// Notes how sends went, and drops what is dead, unless it has been replaced meanwhile.
    pub fn record(&mut self, deliveries: &[(&Registration, PushMessage)], attempts: &[Attempt]) {
        for ((sent, _), attempt) in deliveries.iter().zip(attempts) {
            let Some(index) =
                self.registrations.iter().position(|now| now.id == sent.id && now.target == sent.target)
            else {
                continue;
            };
            self.registrations[index].last = Some(attempt.clone());
            if attempt.result == Sent::Expired {
                self.dead.push(self.registrations.remove(index));
            }
        }
    }
}
