//! A Codex tool call, from the gate to its prompt. Codex shows no dialog while a hook runs, so every
//! request is holding, and one call makes at most one.
//!
//! A gate can only deny. Its allow is stored, and answers the prompt if Codex has one for that call.

use super::notes::{GateState, Notes, StartedCall};
use super::{PATCH_TOOL, SHELL_TOOL, transcript};
use crate::agents::hooks::{HookPayload, Meaning, read, reply};
use crate::agents::strong_digest;
use crate::agents::tools::{self, ToolInput};
use crate::protocol::Silence;
use crate::protocol::hook::{Ask, Call, Event, Opening, Origin, Verdict};
use crate::sys::{Result, file};
use serde_json::{Value, json};
use std::path::Path;

const GATE_REACH: &str = "Codex will not ask again about this call, even to run it outside its sandbox";

/// Empty in PermissionRequest.
pub fn call_id(payload: &HookPayload) -> String {
    payload.text("tool_use_id").unwrap_or_default()
}

/// On a patch that Codex has lifted out of a shell command: that command's id.
pub fn parent_id(payload: &HookPayload) -> Option<String> {
    payload.text("parent_tool_use_id")
}

/// The call's input, and apart from it the reason that PermissionRequest adds to a command's.
fn input(payload: &HookPayload) -> Result<(ToolInput, Option<String>)> {
    let tool = payload.tool()?;
    let mut input = match payload.input_value()? {
        Value::Object(fields) => fields,
        Value::Null => ToolInput::new(),
        other => ToolInput::from_iter([("input".into(), other)]),
    };
    // PermissionRequest has a patch trimmed, and the other events have it as the model wrote it.
    if tool == PATCH_TOOL
        && let Some(Value::String(patch)) = input.get_mut("command")
    {
        *patch = patch.trim().into();
    }
    let reason = (tool == SHELL_TOOL).then(|| tools::take_string(&mut input, "description"));
    Ok((input, reason.flatten()))
}

pub fn call(payload: &HookPayload) -> Result<Call> {
    read::call_with(payload, &input(payload)?.0)
}

/// PreToolUse: a request if the gate is on and this call has yet to pass it, or else a report.
pub fn start(payload: &HookPayload, origin: Origin) -> Result<Opening> {
    let (paths, tool) = (payload.hook.paths, payload.tool()?);
    let is_patch = tool == PATCH_TOOL;
    let gated = !payload.hook.watch && (is_patch || tool == SHELL_TOOL);
    let parent = parent_id(payload).filter(|_| is_patch);
    let inherited = parent.and_then(|parent| Some(Notes::load(paths).call(&parent)?.gate));
    if gated || is_patch {
        let gate = inherited.unwrap_or(if gated { GateState::Unanswered } else { GateState::Ungated });
        let started =
            StartedCall { id: call_id(payload), digest: digest(payload)?, folder: origin.cwd.clone(), gate };
        // If this fails, the prompt's card says that the folder is a guess, and no allow carries over.
        let _ = Notes::update(paths, |notes| notes.calls.push(started.clone()));
    }
    if !gated || inherited.is_some() {
        return Ok(Opening::Report(origin, Event::ToolStarted(call(payload)?)));
    }
    let mut ask = Ask { silence: Silence::Runs, ..ask(payload, &origin)? };
    ask.details.insert("If allowed".into(), GATE_REACH.into());
    Ok(Opening::Ask(origin, Box::new(ask)))
}

/// PermissionRequest, for a call that no gate has allowed.
pub fn prompt(payload: &HookPayload, mut origin: Origin) -> Result<Option<Opening>> {
    let (paths, digest) = (payload.hook.paths, digest(payload)?);
    let mut equal = Notes::load(paths).calls;
    equal.retain(|call| call.digest == digest);
    let mut folders: Vec<_> = equal.iter().map(|call| &call.folder).collect();
    folders.dedup();
    if let ([_], Some(oldest)) = (&folders[..], equal.first()) {
        Notes::forget(paths, |call| call.id == oldest.id);
    }
    if payload.text("transcript_path").is_some_and(|path| transcript::reviews_by_itself(paths, path.as_ref()))
    {
        return Ok(None);
    }
    if payload.hook.watch || equal.last().is_some_and(|call| call.gate == GateState::Unanswered) {
        let message = format!("Waiting at the desk: {}", call(payload)?.target);
        let event = Event::NeedsYou { message };
        return Ok((!origin.headless).then_some(Opening::Report(origin, event)));
    }
    if let Some(&newest) = folders.last() {
        origin.cwd = newest.clone();
    }
    let mut ask = ask(payload, &origin)?;
    if ask.call.tool == PATCH_TOOL && folders.len() != 1 {
        let known = folders.iter().map(|folder| format!("\n{}", folder.display())).collect::<String>();
        let doubt = format!("Codex does not say which folder these paths start from{known}");
        ask.details.insert("Folder".into(), doubt.into());
    }
    Ok(Some(Opening::Ask(origin, Box::new(ask))))
}

/// Uses up a gate's allow. `None` if an equal call without one is under way, since either could be asking.
pub fn gate_verdict(payload: &HookPayload) -> Option<Verdict> {
    let (paths, digest) = (payload.hook.paths, digest(payload).ok()?);
    let allowed = |notes: &Notes| {
        let mut equal = notes.calls.iter().filter(|call| call.digest == digest);
        let oldest = notes.calls.iter().position(|call| call.digest == digest);
        oldest.filter(|_| equal.all(|call| call.gate == GateState::Allowed))
    };
    allowed(&Notes::load(paths))?;
    let used = Notes::update(paths, |notes| allowed(notes).map(|index| notes.calls.remove(index)));
    used.ok()?.map(|_| Verdict::Allow { answers: Vec::new() })
}

pub fn reply(payload: &HookPayload, verdict: Verdict) -> Result<String> {
    let (paths, id) = (payload.hook.paths, call_id(payload));
    match (payload.event.meaning, &verdict) {
        (Meaning::BeforeTool, Verdict::Allow { .. }) => {
            Notes::update(paths, |notes| {
                if let Some(call) = notes.calls.iter_mut().rfind(|call| call.id == id) {
                    call.gate = GateState::Allowed;
                }
            })?;
            // Codex reports an allow from PreToolUse as a failed hook.
            return Ok("{}".into());
        }
        (Meaning::BeforeTool, Verdict::Deny { .. }) => Notes::forget(paths, |call| call.id == id),
        _ => {}
    }
    reply::write(payload, verdict)
}

/// What PreToolUse and PermissionRequest have in common. An allow depends on it, hence a strong hash.
fn digest(payload: &HookPayload) -> Result<String> {
    let [session, turn, subagent, cwd] =
        ["session_id", "turn_id", "agent_id", "cwd"].map(|name| payload.text(name));
    let tool = payload.tool()?;
    let folder = (tool != PATCH_TOOL).then(|| file::resolve(Path::new(&cwd.unwrap_or_default())));
    let folder = folder.as_ref().map(|folder| folder.to_string_lossy());
    let call = json!([session, turn, subagent, tool, folder, input(payload)?.0]);
    Ok(strong_digest(call.to_string().as_bytes()))
}

fn ask(payload: &HookPayload, origin: &Origin) -> Result<Ask> {
    let (input, reason) = input(payload)?;
    Ok(Ask { reason, ..read::request(payload, origin, input)? })
}
