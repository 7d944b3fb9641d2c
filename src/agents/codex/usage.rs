//! Codex's models and usage. It reports no cost.

use crate::agents::transcript::content::list;
use crate::agents::{launch, usage};
use crate::protocol::controls::Usage;
use crate::sys::{Context, Result};
use serde_json::Value;
use std::process::Command;

/// Those that its own picker shows.
pub fn models(codex: Command) -> Result<Vec<String>> {
    let printed = launch::model_listing(codex, &["debug", "models"])?;
    let catalog: Value = serde_json::from_str(&printed).context("cannot read Codex's list of models")?;
    let listed = list(&catalog["models"]).iter().filter(|model| model["visibility"] == "list");
    Ok(listed.filter_map(|model| model["slug"].as_str().map(String::from)).collect())
}

pub fn read(line: &Value) -> Usage {
    let (event, info) = (&line["payload"], &line["payload"]["info"]);
    match (line["type"].as_str(), event["type"].as_str()) {
        (Some("turn_context"), _) => {
            Usage { model: event["model"].as_str().map(String::from), ..Usage::default() }
        }
        (Some("event_msg"), Some("token_count")) => {
            let windows = ["primary", "secondary"].map(|name| &event["rate_limits"][name]);
            let full = windows.into_iter().filter(|window| window["used_percent"].as_f64() >= Some(100.0));
            let lifts = full.filter_map(|window| window["resets_at"].as_u64()).max();
            Usage {
                context_tokens: usage::total(&info["last_token_usage"], &["total_tokens"]),
                context_window: info["model_context_window"].as_u64(),
                limited_until: lifts.map(|seconds| seconds.saturating_mul(1000)),
                ..Usage::default()
            }
        }
        _ => Usage::default(),
    }
}
