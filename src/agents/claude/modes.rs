//! Claude Code's permission modes (2.1.358). Only its footer shows a switch at once.
//!
//! One key goes round ask, accept edits, plan, bypass and auto. The last two are there only if they are enabled.

use super::keys::{self, key_for};
use super::typing::{INPUT, own_box};
use super::{CLAUDE, gate};
use crate::agents::modes::ModeSwitch;
use crate::agents::steering::Recipient;
use crate::agents::typing::InputBox;
use crate::protocol::controls::Mode;
use crate::sys::{Error, Result};
use std::path::{Path, PathBuf};

pub const SWITCH: ModeSwitch = ModeSwitch { read, reachable, next, is_set_by_plan: true };

const CYCLE: [Mode; 4] = [Mode::Ask, Mode::AcceptEdits, Mode::Plan, Mode::Auto];

/// Each mode, with its name in hooks and its words in the footer.
const NAMES: [(Mode, &str, &str); 6] = [
    (Mode::Ask, "default", "⏸ manual mode on"),
    (Mode::AcceptEdits, "acceptEdits", "⏵⏵ accept edits on"),
    (Mode::Plan, "plan", "⏸ plan mode on"),
    (Mode::Auto, "auto", "⏵⏵ auto mode on"),
    (Mode::DontAsk, "dontAsk", "⏵⏵ don't ask on"),
    (Mode::Bypass, "bypassPermissions", "⏵⏵ bypass permissions on"),
];

pub fn named(name: &str) -> Option<Mode> {
    NAMES.iter().find(|(_, own, _)| *own == name).map(|(mode, ..)| *mode)
}

/// A status line can print anything, so a footer that names two modes names none.
fn shown(input: &InputBox) -> Option<Mode> {
    let mut found = NAMES.iter().filter(|(.., words)| input.below.iter().any(|row| row.contains(words)));
    found.next().filter(|_| found.next().is_none()).map(|(mode, ..)| *mode)
}

fn read(to: &Recipient) -> Option<Mode> {
    shown(&own_box(to).ok()?)
}

/// Whether an argument may enable bypass. Settings that are given as one cannot all be read.
fn enables_bypass(argument: &str) -> bool {
    argument.contains("dangerously-skip-permissions")
        || argument.contains("bypassPermissions")
        || argument.starts_with("--settings")
        || argument.starts_with("--managed-settings")
}

/// Whether bypass may follow plan. In doubt it may.
fn may_have_bypass(to: &Recipient) -> bool {
    let arguments = to.keyboard().and_then(|keyboard| keyboard.program()).ok().and_then(|it| it.arguments());
    let Some((arguments, folder)) = arguments.zip(to.folder) else { return true };
    let profile = to.status_file.and_then(|file| file.ancestors().nth(2));
    let own = profile.map_or_else(|| CLAUDE.config_dir(to.paths), Path::to_owned).join("settings.json");
    // A worktree lies inside the project whose settings it started with.
    let projects = folder.ancestors().flat_map(|folder| {
        [".claude/settings.json", ".claude/settings.local.json"].map(|it| folder.join(it))
    });
    let mut files = projects.chain([own]).chain(gate::MANAGED_SETTINGS.map(PathBuf::from));
    arguments.iter().any(|argument| enables_bypass(argument))
        || files.any(|file| gate::read_json(&file)["permissions"]["defaultMode"] == "bypassPermissions")
}

fn reachable(to: &Recipient, from: Mode) -> Vec<Mode> {
    cycle_from(from, may_have_bypass(to))
}

fn cycle_from(from: Mode, has_bypass: bool) -> Vec<Mode> {
    match CYCLE.iter().position(|mode| *mode == from) {
        None => Vec::new(),
        Some(place) if has_bypass && from != Mode::Auto => CYCLE[place..3].into(),
        Some(_) => CYCLE.into(),
    }
}

fn next(to: &Recipient) -> Result<Mode> {
    const UNSEEN: Error = Error::fixed("Claude Code does not show a change of mode", "look at its terminal");
    let (keyboard, key) = (to.keyboard()?, key_for(to, &keys::CYCLE_MODE)?);
    let before = shown(&own_box(to)?).ok_or(UNSEEN)?;
    if before == Mode::Plan && may_have_bypass(to) {
        return Err(Error::fixed("the next mode may bypass permissions", "switch at the desk"));
    }
    keyboard.press(&key)?;
    let changed = |input: &InputBox| shown(input).filter(|mode| *mode != before);
    changed(&INPUT.watch(keyboard, |input| changed(input).is_some())?).ok_or(UNSEEN)
}

#[cfg(test)]
mod tests {
    use super::*;
    use Mode::*;

    #[test]
    fn no_way_leads_past_plan_where_bypass_may_follow_it() {
        assert_eq!(cycle_from(Ask, true), [Ask, AcceptEdits, Plan]);
        assert_eq!(cycle_from(AcceptEdits, true), [AcceptEdits, Plan]);
        assert_eq!(cycle_from(Plan, true), [Plan]);
        assert_eq!([cycle_from(Auto, true), cycle_from(Plan, false)], [CYCLE, CYCLE]);
        assert_eq!(cycle_from(Bypass, false), []);
        let risky =
            ["--allow-dangerously-skip-permissions", "--permission-mode=bypassPermissions", "--settings"];
        assert!(risky.into_iter().all(enables_bypass) && !enables_bypass("--permission-mode=plan"));
    }

    #[test]
    fn a_status_line_cannot_pass_for_the_footer() {
        let read = |rows: &[&str]| {
            shown(&InputBox {
                below: rows.iter().map(|row| row.to_string()).collect(),
                ..InputBox::default()
            })
        };
        assert_eq!(read(&["plan mode on", "  ⏵⏵ auto mode on (shift+tab to cycle)"]), Some(Auto));
        assert_eq!(read(&["⏸ manual mode on", "  ⏸ plan mode on"]), None);
    }
}
