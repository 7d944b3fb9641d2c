//! OpenCode's messages, as its plugin fetches them. A part keeps its id as it changes, and so its key.

use super::TOOLS;
use crate::agents::transcript::content::{self, list, string, unless_blank};
use crate::protocol::chat::{Page, Record, Said};
use serde_json::Value;

pub fn page(fetched: &Value) -> Page<Record> {
    let items = list(&fetched["messages"]).iter().flat_map(records).collect();
    Page { items, earlier: fetched["earlier"].as_str().map(String::from) }
}

/// The cause in one of OpenCode's errors, unless it only says that the turn was stopped.
pub fn cause(error: &Value) -> Option<String> {
    let cause = error["data"]["message"].as_str().or(error["name"].as_str()).unwrap_or_default();
    (error["name"] != "MessageAbortedError").then(|| cause.to_owned())
}

fn records(message: &Value) -> Vec<Record> {
    let (info, error) = (&message["info"], &message["info"]["error"]);
    let keyed = |owner: &Value, all: Vec<Said>| {
        let id = string(&owner["id"]);
        all.into_iter().enumerate().map(move |(index, said)| Record { key: format!("{id}.{index}"), said })
    };
    let ending = error
        .is_object()
        .then(|| cause(error).map_or(Said::Note(content::INTERRUPTED.into()), Said::Failure));
    let parts = list(&message["parts"]).iter().flat_map(|part| keyed(part, read(info, part)));
    parts.chain(keyed(info, Vec::from_iter(ending))).collect()
}

fn read(info: &Value, part: &Value) -> Vec<Said> {
    let speaker = if info["role"] == "user" { Said::User } else { Said::Agent };
    let state = &part["state"];
    match part["type"].as_str().filter(|_| part["synthetic"] != true && info["summary"] != true) {
        Some("text") => Vec::from_iter(unless_blank(speaker, string(&part["text"]))),
        Some("compaction") => vec![Said::Note(content::COMPACTED.into())],
        // A call that is pending has no input yet.
        Some("tool") if state["status"] != "pending" => {
            let result = |field: &str, failed| {
                Some(Said::Result { call: string(&part["id"]), text: state[field].as_str()?.into(), failed })
            };
            let exited_badly = state["metadata"]["exit"].as_i64().is_some_and(|code| code != 0);
            let result = result("error", true).or_else(|| result("output", exited_badly));
            [content::call(&TOOLS, &part["id"], &part["tool"], &state["input"])]
                .into_iter()
                .chain(result)
                .collect()
        }
        _ => Vec::new(),
    }
}
