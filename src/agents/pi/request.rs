//! A call that the gate holds. With a UI the extension's dialog shows it too; without, silence runs it.

use crate::agents::plugin::Request;
use crate::agents::subject::{self, take_string, take_strings};
use crate::protocol::hook::{Ask, Call, Origin, Replacement, Subject, Verdict};
use crate::protocol::{Silence, Wait};
use crate::syntax::path;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::path::Path;

pub fn read(origin: &Origin, call: Call, mut details: Map<String, Value>, home: &Path) -> Request {
    let subject = subject(&call.tool, &mut details, &origin.cwd, home).unwrap_or(Subject::Other);
    let (wait, silence) =
        if origin.headless { (Wait::Holding, Silence::Runs) } else { (Wait::Shared, Silence::Prompts) };
    let ask = Ask { call, subject, details, reason: None, wait, silence, gate: origin.headless };
    let reply = |verdict| match verdict {
        Verdict::Allow { .. } => json!({"allowed": true}),
        Verdict::Deny { message } => json!({"allowed": false, "reason": message}),
    };
    Request { draws_dialog: !origin.headless, ..Request::new(origin, ask, reply) }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Edit {
    old_text: String,
    new_text: String,
}

fn subject(tool: &str, input: &mut Map<String, Value>, cwd: &Path, home: &Path) -> Option<Subject> {
    match tool {
        "bash" => subject::command(input),
        "write" => {
            let [path, content] = take_strings(input, ["path", "content"])?;
            Some(subject::write(cwd, expand(&path, cwd, home), content))
        }
        "edit" => {
            let edits = Vec::<Edit>::deserialize(input.get("edits")?).ok()?;
            let path = take_string(input, "path")?;
            input.remove("edits");
            let replacement = |one: Edit| Replacement { old: one.old_text, new: one.new_text, all: false };
            Some(subject::replace(
                cwd,
                expand(&path, cwd, home),
                edits.into_iter().map(replacement).collect(),
            ))
        }
        _ => None,
    }
}

/// The file that Pi means: it takes `~` and `file://`, and drops `..` before it follows any link.
fn expand(path: &str, cwd: &Path, home: &Path) -> String {
    let file = match (path.strip_prefix("~/"), path.strip_prefix("file://")) {
        (Some(rest), _) => path::join(home, rest.trim_start_matches('/')),
        (_, Some(url)) => {
            path::join(cwd, &percent_decode_str(url.trim_start_matches("localhost")).decode_utf8_lossy())
        }
        _ => path::join(cwd, path),
    };
    file.to_string_lossy().into()
}
