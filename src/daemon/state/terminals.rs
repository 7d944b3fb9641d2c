//! The open terminals. Each is one device's, and ends when that device is removed.

use crate::protocol::api::{Code, Refusal};
use crate::protocol::terminal::Place;
use crate::protocol::{DeviceId, limits};
use crate::sys::keyed_lock::KeyedLock;
use crate::sys::lock;
use crate::terminal::{Terminal, View};
use std::sync::{Arc, Mutex, MutexGuard};

#[derive(Clone)]
pub struct OpenTerminal {
    pub id: String,
    /// Absent for the owner.
    pub device: Option<DeviceId>,
    pub place: Place,
    pub terminal: Arc<Terminal>,
}

#[derive(Default)]
pub struct Terminals {
    open: Mutex<Vec<OpenTerminal>>,
    /// Locked while a device's terminal for a place is made, so that a double tap makes one.
    pub opening: KeyedLock<(Option<DeviceId>, Place)>,
}

impl Terminals {
    fn live(&self) -> MutexGuard<'_, Vec<OpenTerminal>> {
        let mut open = lock(&self.open);
        open.retain(|open| !open.terminal.has_ended());
        open
    }

    /// Frees the screens of those that have ended.
    pub fn drop_ended(&self) {
        drop(self.live());
    }

    pub fn of(&self, device: &Option<DeviceId>) -> Vec<OpenTerminal> {
        lock(&self.open).iter().filter(|open| open.device == *device).cloned().collect()
    }

    /// Fails if there is no room for another. Panes give way, since letting go of one loses nothing.
    pub fn make_room(&self, device: &Option<DeviceId>, place: &Place) -> Result<(), Refusal> {
        let mut all = self.live();
        let is_pane = |open: &OpenTerminal| matches!(open.place, Place::Pane(_) | Place::Run(_));
        // A session may have been resumed in another pane, so the one for this place is found afresh.
        let same =
            all.iter().position(|open| is_pane(open) && open.device == *device && open.place == *place);
        if let Some(index) = same {
            all.remove(index).terminal.end(View::REPLACED);
        } else if let Some(index) = all.iter().position(is_pane).filter(|_| all.len() >= limits::TERMINALS) {
            all.remove(index).terminal.end("too many terminals are open");
        }
        check_room(&all)
    }

    /// Ends the terminal instead, if others have taken the room while it was made.
    pub fn add(&self, new: OpenTerminal) -> Result<(), Refusal> {
        let mut all = self.live();
        check_room(&all).inspect_err(|refusal| new.terminal.end(&refusal.message))?;
        all.push(new);
        Ok(())
    }

    /// Ends the terminals of devices that are gone, and has each stream check its caller again.
    pub fn recheck(&self, is_paired: impl Fn(&DeviceId) -> bool) {
        for OpenTerminal { device, terminal, .. } in self.live().iter() {
            match device {
                Some(device) if !is_paired(device) => terminal.end("its device was removed"),
                _ => terminal.wake(),
            }
        }
    }
}

fn check_room(open: &[OpenTerminal]) -> Result<(), Refusal> {
    if open.len() < limits::TERMINALS {
        return Ok(());
    }
    Err(Refusal::new(Code::Busy, format!("{} terminals are open already; close one", limits::TERMINALS)))
}
