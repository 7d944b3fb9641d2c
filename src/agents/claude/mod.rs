//! Claude Code.

mod edits;
mod gate;
mod hooks;
mod host;
mod keys;
mod modes;
mod plain;
mod record;
mod status;
mod transcript;
mod typing;
mod usage;

use super::launch::{LaunchOptions, ResumeBy};
use super::steering::SteeringMethod;
use super::tools::{EditFields, ToolKind, Tools};
use super::{Agent, ConfigFolder, Integration};
use crate::protocol::controls::Mode;

const EDIT: EditFields = EditFields { old: "old_string", new: "new_string", all: Some("replace_all") };

const TOOLS: Tools = Tools {
    edits: edits::RULES,
    ..Tools::new(&[
        ("Bash", ToolKind::Shell { command: "command" }),
        ("PowerShell", ToolKind::Shell { command: "command" }),
        ("Write", ToolKind::Write { path: "file_path", content: "content" }),
        ("Edit", ToolKind::Edit { path: "file_path", edit: EDIT }),
        ("MultiEdit", ToolKind::MultiEdit { path: "file_path", list: "edits", edit: EDIT }),
        ("AskUserQuestion", ToolKind::Questions { list: "questions" }),
        ("ExitPlanMode", ToolKind::Plan { text: "plan" }),
    ])
};

pub static CLAUDE: Agent = Agent {
    name: "claude",
    label: "Claude Code",
    command: "claude",
    program_folders: &[".claude/local"],
    config: ConfigFolder::Own { variable: "CLAUDE_CONFIG_DIR", default: ".claude" },
    guarded_paths: ".claude$ .claude/* .claude/settings* .claude/settings.json .claude/settings.local.json \
        .claude/hooks .claude/plugins .claude/.credentials.json .claude.json .mcp.json etc/claude-code \
        managed-settings.json",
    tools: TOOLS,
    wired_file: "settings.json",
    integration: Integration::Hooks(&hooks::HOOKS),
    transcript: Some(transcript::FORMAT),
    launch: LaunchOptions {
        resume: Some(ResumeBy::Id("--resume")),
        worktree: Some("--worktree"),
        modes: &[
            (Mode::Ask, "--permission-mode=default"),
            (Mode::AcceptEdits, "--permission-mode=acceptEdits"),
            (Mode::Plan, "--permission-mode=plan"),
            (Mode::Auto, "--permission-mode=auto"),
        ],
        // It has no command that lists models. Each of these stands for the latest of its family.
        models: Some(|_| Ok(["fable", "opus", "sonnet", "haiku"].map(String::from).into())),
    },
    mode_switch: Some(&modes::SWITCH),
    usage: usage::read,
    announces_at_start: true,
    input: Some(&typing::INPUT),
    steering: SteeringMethod::Keys(&typing::STEPS),
    running: status::running,
    record: record::FORMAT,
    desk_status: status::read,
    ..Agent::BASE
};
