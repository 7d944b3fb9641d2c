//! OpenCode, and OmO (oh-my-openagent), which is OpenCode with that plugin loaded.

mod chat;
mod edits;
mod hold;
mod listener;
mod needs;
mod prompt;
mod rules;
mod session;
mod shell;

use super::plugin::Plugin;
use super::spec::as_message;
use super::tools::{EditFields, ToolKind, Tools};
use super::{Ability, Agent, ConfigFolder, Integration, steering};

const EDIT: EditFields = EditFields { old: "oldString", new: "newString", all: Some("replaceAll") };

const TOOLS: Tools = Tools {
    edits: edits::RULES,
    ..Tools::new(&[
        ("bash", ToolKind::Shell { command: "command" }),
        ("write", ToolKind::Write { path: "filePath", content: "content" }),
        ("edit", ToolKind::Edit { path: "filePath", edit: EDIT }),
        ("apply_patch", ToolKind::Patch { text: "patchText" }),
    ])
};

pub static OPENCODE: Agent = Agent {
    name: "opencode",
    label: "OpenCode",
    command: "opencode",
    program_folders: &[".opencode/bin"],
    config: ConfigFolder::Xdg("opencode"),
    guarded_paths: ".config/opencode .opencode$ .opencode/plugin .opencode/plugins opencode.json opencode.jsonc",
    lacks: &[(Ability::Plans, "OpenCode has no prompt that carries a plan")],
    tools: TOOLS,
    wired_file: "plugins/reins.js",
    integration: Integration::Plugin(&Plugin {
        agent: "opencode",
        source: include_str!("plugin.js"),
        listener: |paths| Box::new(listener::OpenCodeListener::new(paths)),
    }),
    next_step: Some(
        "restart OpenCode to load the plugin; its first start with any plugin waits for npm's registry",
    ),
    first_message: |text| vec![format!("--prompt={}", as_message(text))],
    steering: |_| steering::BY_PLUGIN,
    ..Agent::BASE
};

/// It shares OpenCode's plugin, whose `hello` event tells which of the two a session belongs to.
pub static OMO: Agent = Agent { name: "omo", label: "OmO", ..OPENCODE };
