//! A prompt that OpenCode shows at the desk, and the call to its server that answers it.
//!
//! An allow is always `once`. A deny always has a message, without which OpenCode ends the turn.

use super::needs::OUTSIDE;
use super::session::{OpenCodeSession, QUESTION_TOOL, RunningCall};
use crate::agents::denial;
use crate::agents::plugin::PluginRequest;
use crate::agents::tools::{self, file_change};
use crate::protocol::hook::{Ask, Call, Change, FileChange, Subject, Verdict};
use crate::protocol::{Question, Silence, Wait};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::path::Path;

/// A `permission.asked` or a `question.asked`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PromptEvent {
    id: String,
    permission: Option<String>,
    patterns: Vec<String>,
    #[serde(deserialize_with = "crate::protocol::input::object")]
    metadata: Map<String, Value>,
    questions: Vec<Question>,
    tool: Value,
}

/// A subject, and the details that it leaves out.
type SubjectAndDetails = (Subject, Map<String, Value>);

pub fn request(session: &OpenCodeSession, asked: PromptEvent) -> PluginRequest {
    let PromptEvent { id, permission, patterns, metadata, questions, tool } = asked;
    let tool = tool["callID"].as_str().and_then(|id| session.tool(id));
    let (subject, mut details) = match permission.as_deref() {
        None => (Subject::Questions(questions), Map::new()),
        Some(permission) => diffs(permission, &metadata, &session.origin.cwd)
            .unwrap_or_else(|| described(permission, &patterns, metadata, tool)),
    };
    let reason = tools::take_reason(&subject, &mut details);
    let call = Call {
        tool: permission.clone().unwrap_or(QUESTION_TOOL.into()),
        key: id.clone(),
        target: tool.map_or_else(|| patterns.join(", "), |tool| tool.call.target.clone()),
    };
    let ask =
        Ask { call, subject, details, reason, wait: Wait::Shared, silence: Silence::Prompts, gate: false };
    let answer = if permission.is_some() { answer_permission } else { answer_question };
    PluginRequest::new(&session.origin, ask, move |verdict| answer(&id, verdict))
}

fn answer_permission(id: &str, verdict: Verdict) -> Value {
    let body = match verdict {
        Verdict::Allow { .. } => json!({"reply": "once"}),
        Verdict::Deny { message } => json!({"reply": "reject", "message": denial(message)}),
    };
    json!({"url": format!("/permission/{id}/reply"), "body": body})
}

fn answer_question(id: &str, verdict: Verdict) -> Value {
    match verdict {
        Verdict::Allow { answers } => {
            json!({"url": format!("/question/{id}/reply"), "body": {"answers": answers}})
        }
        Verdict::Deny { .. } => json!({"url": format!("/question/{id}/reject")}),
    }
}

/// OpenCode's own diffs, which are exact even where it matched an edit loosely.
fn diffs(permission: &str, metadata: &Map<String, Value>, cwd: &Path) -> Option<SubjectAndDetails> {
    if permission != "edit" {
        return None;
    }
    let one = |file: &Value, path: &str, diff: &str| {
        let (path, diff) = (file[path].as_str()?, file[diff].as_str()?);
        let hunks = diff.find("\n@@").map_or("", |at| &diff[at + 1..]);
        Some(file_change(cwd, path.into(), |before| match file["type"] == "delete" {
            true => Change::Delete(before),
            false => Change::Patch(hunks.into()),
        }))
    };
    let Some(files) = metadata.get("files").and_then(Value::as_array) else {
        return Some((Subject::Files(vec![one(&metadata.clone().into(), "filepath", "diff")?]), Map::new()));
    };
    let changes: Option<Vec<FileChange>> = files.iter().map(|file| one(file, "filePath", "patch")).collect();
    let moved = |file: &Value| {
        Some((format!("Moves {} to", file["filePath"].as_str()?), file.get("movePath")?.clone()))
    };
    Some((Subject::Files(changes?), files.iter().filter_map(moved).collect()))
}

/// Any other request. An MCP tool's says nothing of its input, so the call's own is shown as well.
fn described(
    permission: &str,
    patterns: &[String],
    metadata: Map<String, Value>,
    tool: Option<&RunningCall>,
) -> SubjectAndDetails {
    let mut details = tool.map(|tool| tool.args.clone()).unwrap_or_default();
    details.extend(metadata);
    if permission == "bash"
        && let Some(command) = tools::take_string(&mut details, "command")
    {
        return (Subject::Command(command), details);
    }
    if permission == OUTSIDE {
        details
            .retain(|name, _| !["directories", "patterns", "parentDir", "filepath"].contains(&name.as_str()));
    }
    if patterns != ["*"] {
        details.insert(format!("Allows {permission}"), patterns.join("\n").into());
    }
    (Subject::Other, details)
}
