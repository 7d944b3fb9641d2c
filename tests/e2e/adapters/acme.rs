//! A made-up agent, described as a real one is in its folder. Its events, fields, tools, unit of time and
//! replies all differ from Claude Code's.

use reins::agents::hooks::{HookEvent, Hooks, Meaning};
use reins::agents::tools::{EditFields, ToolKind, Tools};
use reins::agents::transcript::{TranscriptFormat, content};
use reins::agents::{Ability, Agent, ConfigFolder, Integration};
use reins::protocol::hook::Verdict;
use serde_json::json;

const TOOLS: Tools = Tools::new(&[
    ("run", ToolKind::Shell { command: "line" }),
    ("save", ToolKind::Write { path: "to", content: "text" }),
    ("swap", ToolKind::Edit { path: "in", edit: EditFields { old: "find", new: "put", all: None } }),
]);

static HOOKS: Hooks = Hooks {
    events: &[
        HookEvent::new("mayI", Meaning::Prompt),
        HookEvent::new("beforeTool", Meaning::BeforeTool),
        HookEvent::new("afterTool", Meaning::ToolFinished),
        HookEvent::new("beforeTurn", Meaning::TurnStarted),
        HookEvent::new("afterTurn", Meaning::TurnFinished),
        HookEvent::new("exit", Meaning::SessionEnded),
    ],
    renamed_fields: &[("session_id", "sessionId"), ("tool_name", "toolName"), ("tool_input", "toolArgs")],
    wait_timeout: 86_400_000,
    reply: |_, verdict| {
        Ok(match verdict {
            Verdict::Allow { .. } => json!({"ok": true}).to_string(),
            Verdict::Deny { message } => json!({"ok": false, "why": message}).to_string(),
        })
    },
    ..Hooks::BASE
};

pub static ACME: Agent = Agent {
    name: "acme",
    label: "Acme",
    command: "acme-cli",
    config: ConfigFolder::Own { variable: "ACME_HOME", default: ".acme" },
    guarded_paths: ".acme$ .acme/settings.json",
    lacks: &[
        (Ability::Questions, "it asks none"),
        (Ability::Plans, "it makes none"),
        (Ability::Messages, "it takes input only at its start"),
    ],
    tools: TOOLS,
    wired_file: "settings.json",
    integration: Integration::Hooks(&HOOKS),
    transcript: Some(TranscriptFormat {
        folder: "chats",
        read: |line| vec![content::call(&TOOLS, &line["id"], &line["tool"], &line["args"])],
        ..TranscriptFormat::BASE
    }),
    ..Agent::BASE
};
