//! Claude Code's usage (2.1.358). It writes a session's cost when it exits.

use crate::agents::usage;
use crate::protocol::controls::Usage;
use serde_json::Value;

const TOKENS: [&str; 4] =
    ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];

pub fn read(line: &Value) -> Usage {
    let message = &line["message"];
    match line["type"].as_str().filter(|_| line["isSidechain"] != true) {
        Some("assistant") if message["model"] != "<synthetic>" => Usage {
            model: message["model"].as_str().map(String::from),
            context_tokens: usage::total(&message["usage"], &TOKENS),
            ..Usage::default()
        },
        Some("user") if line["isCompactSummary"] == true => usage::compacted(),
        Some("cost-state") if line["hasUnknownModelCost"] != true => {
            Usage { cost: line["totalCostUSD"].as_f64(), ..Usage::default() }
        }
        _ => Usage::default(),
    }
}
