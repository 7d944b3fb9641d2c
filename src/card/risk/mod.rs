//! Risk flags. They are hints read from a request's text, and a request without one may still be unsafe.

mod paths;
mod pattern;
mod programs;
mod rules;
mod script;
mod wrappers;

use crate::protocol::card::Risk;
use crate::protocol::hook::{FileChange, Origin};
use crate::protocol::limits::PATH_BYTES;
use crate::syntax::path::{self, Guarded};
use crate::syntax::script::Budget;
use serde_json::Value;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Hash)]
pub enum Flag {
    HiddenCharacters,
    RecursiveDelete,
    ForcePush,
    DiscardsWork,
    DeletesBranch,
    DropsData,
    DestroysResources,
    WipesDisk,
    Publishes,
    DisruptsSystem,
    LooksDestructive,
    Sudo,
    DownloadToShell,
    OutsideProject,
    SshKeys,
    AgentSettings,
    Reins,
    Unchecked,
}

/// Each flag's id and label, in the order that a card shows them.
const FLAGS: [(Flag, &str, &str); 18] = [
    (Flag::HiddenCharacters, "hidden_characters", "Has hidden characters"),
    (Flag::RecursiveDelete, "recursive_delete", "Deletes recursively"),
    (Flag::ForcePush, "force_push", "Force-pushes"),
    (Flag::DiscardsWork, "discards_work", "Discards uncommitted work"),
    (Flag::DeletesBranch, "deletes_branch", "Deletes a branch, a tag or history"),
    (Flag::DropsData, "drops_data", "Deletes or overwrites stored data"),
    (Flag::DestroysResources, "destroys_resources", "Can destroy cloud, cluster or container resources"),
    (Flag::WipesDisk, "wipes_disk", "Wipes a disk or file"),
    (Flag::Publishes, "publishes", "Publishes or deploys"),
    (Flag::DisruptsSystem, "disrupts_system", "Stops the system or changes its access"),
    (Flag::LooksDestructive, "looks_destructive", "May delete or reset something"),
    (Flag::Sudo, "sudo", "Runs as root or another user"),
    (Flag::DownloadToShell, "download_to_shell", "Runs a download"),
    (Flag::OutsideProject, "outside_project", "Writes outside the project"),
    (Flag::SshKeys, "ssh_keys", "Touches SSH keys"),
    (Flag::AgentSettings, "agent_settings", "Touches agent settings"),
    (Flag::Reins, "reins", "Touches reins itself"),
    (Flag::Unchecked, "unchecked", "Too complex to check for risks"),
];

/// Parts of a tool's name that say that it changes the paths it is given.
const WRITING_TOOLS: [&str; 9] =
    ["write", "edit", "create", "delete", "remove", "move", "rename", "copy", "save"];

/// The flags of one request, gathered part by part.
pub struct RiskScanner<'a> {
    project: &'a Path,
    home: &'a Path,
    guarded: &'a Guarded,
    /// Where relative paths start. Unknown after a `cd` to a variable.
    cwd: Option<PathBuf>,
    /// The names of files that the request downloads.
    downloads: HashSet<String>,
    budget: Budget,
    raised: HashSet<Flag>,
}

impl<'a> RiskScanner<'a> {
    pub fn new(origin: &'a Origin, home: &'a Path, guarded: &'a Guarded) -> Self {
        Self {
            project: if origin.project.is_absolute() { &origin.project } else { &origin.cwd },
            home,
            guarded,
            cwd: Some(origin.cwd.clone()),
            downloads: HashSet::new(),
            budget: Budget::default(),
            raised: HashSet::new(),
        }
    }

    pub fn raise_if(&mut self, condition: bool, flag: Flag) {
        self.raised.extend(condition.then_some(flag));
    }

    pub fn command(&mut self, command: &str) {
        self.touch(".");
        self.subshell(command);
    }

    pub fn file(&mut self, file: &FileChange) {
        self.touch(&file.path);
        self.write(&file.resolved.to_string_lossy());
    }

    /// Looks for commands and paths in an argument of any tool.
    pub fn detail(&mut self, tool: &str, name: &str, value: &Value) {
        let has = |text: &str, parts: &[&str]| {
            let text = text.to_ascii_lowercase();
            text.len() < PATH_BYTES && parts.iter().any(|part| text.contains(part))
        };
        let is_command = matches!(name, "command" | "cmd" | "script");
        match value {
            _ if !self.budget.word() => {}
            Value::String(text) if is_command => self.command(text),
            Value::Array(words) if is_command => {
                self.run(&words.iter().filter_map(Value::as_str).collect::<Vec<_>>(), &Default::default());
            }
            Value::String(text) if matches!(name, "sql" | "query" | "statement") => {
                self.raised.extend(rules::flags_in_code(text))
            }
            Value::String(text) if text.contains('\n') => {}
            Value::String(text)
                if has(name, &["path", "file", "dest", "dir"]) && has(tool, &WRITING_TOOLS) =>
            {
                self.write(text);
            }
            Value::String(text) if text.starts_with(['/', '~']) || !text.contains(' ') => self.touch(text),
            Value::Array(items) => items.iter().for_each(|item| self.detail(tool, name, item)),
            Value::Object(members) => members.iter().for_each(|(name, item)| self.detail(tool, name, item)),
            _ => {}
        }
    }

    pub fn risks(mut self) -> Vec<Risk> {
        self.raise_if(self.budget.spent, Flag::Unchecked);
        if self.raised.iter().any(|flag| (Flag::RecursiveDelete..Flag::LooksDestructive).contains(flag)) {
            self.raised.remove(&Flag::LooksDestructive);
        }
        let raised = FLAGS.into_iter().filter(|(flag, ..)| self.raised.contains(flag));
        raised.map(|(_, id, label)| Risk { id: id.into(), label: label.into() }).collect()
    }

    /// Where a path leads, if its text is enough to tell.
    fn locate(&self, path: &str) -> Option<PathBuf> {
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        let rest = rest.trim_start_matches('/');
        let located = match first {
            _ if self.budget.spent => return None,
            "~" | "$HOME" | "${HOME}" => path::join(self.home, rest),
            "$PWD" | "${PWD}" => path::join(self.cwd.as_ref()?, rest),
            "" => path::join(Path::new("/"), rest),
            _ if first.starts_with('$') => return None,
            _ if first.starts_with('~') => path::join(self.home.parent()?, &path[1..]),
            _ => path::join(self.cwd.as_ref()?, path),
        };
        (!path.is_empty() && located.as_os_str().len() < PATH_BYTES).then_some(located)
    }

    /// Notes a path that is read, written or merely named.
    fn touch(&mut self, path: &str) {
        if path.len() < PATH_BYTES {
            let path = self.locate(path).unwrap_or_else(|| path.into());
            if path.components().all(|_| self.budget.word()) {
                self.raised.extend(paths::guarded(&path, self.guarded));
            }
        }
    }

    fn write(&mut self, path: &str) {
        self.touch(path);
        let Some(path) = self.locate(path) else { return };
        // A home can be inside a temporary folder, and is no less the user's for that.
        let is_scratch =
            paths::is_stream(&path) || (paths::is_temporary(&path) && !path.starts_with(self.home));
        self.raise_if(!path.starts_with(self.project) && !is_scratch, Flag::OutsideProject);
        self.raise_if(paths::is_disk(&path), Flag::WipesDisk);
    }
}

#[cfg(test)]
mod tests;
