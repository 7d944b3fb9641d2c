//! A call that the gate holds. With a UI, the extension's dialog shows it too. Without one, the call
//! runs if nobody answers.

use super::PI;
use crate::agents::plugin::PluginRequest;
use crate::protocol::hook::{Ask, Call, Origin, Verdict};
use crate::protocol::{Silence, Wait};
use crate::syntax::path;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};
use std::path::Path;

pub fn read(origin: &Origin, call: Call, mut details: Map<String, Value>, home: &Path) -> PluginRequest {
    let subject = PI.tools.subject(&call.tool, &mut details, &origin.cwd, home);
    let (wait, silence) =
        if origin.headless { (Wait::Holding, Silence::Runs) } else { (Wait::Shared, Silence::Prompts) };
    let ask = Ask { call, subject, details, reason: None, wait, silence, gate: origin.headless };
    let reply = |verdict| match verdict {
        Verdict::Allow { .. } => json!({"allowed": true}),
        Verdict::Deny { message } => json!({"allowed": false, "reason": message}),
    };
    PluginRequest { draws_dialog: !origin.headless, ..PluginRequest::new(origin, ask, reply) }
}

/// The file that Pi means: it takes `~` and `file://`, and drops `..` before it follows any link.
pub fn expand_path(path: String, cwd: &Path, home: &Path) -> String {
    let file = match (path.strip_prefix("~/"), path.strip_prefix("file://")) {
        (Some(rest), _) => path::join(home, rest.trim_start_matches('/')),
        (_, Some(url)) => {
            path::join(cwd, &percent_decode_str(url.trim_start_matches("localhost")).decode_utf8_lossy())
        }
        _ => path::join(cwd, &path),
    };
    file.to_string_lossy().into()
}
