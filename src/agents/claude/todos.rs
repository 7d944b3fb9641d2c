//! Claude Code's to-do list: a file for each task, in `tasks/<session>` beside `projects`.

use crate::agents::transcript::content::string;
use crate::protocol::SessionId;
use crate::protocol::chat::Todo;
use crate::protocol::limits::{BODY_BYTES, TODOS};
use crate::sys::file;
use serde_json::Value;
use std::fs;
use std::path::Path;

pub fn read(transcripts: &Path, session: &SessionId) -> Vec<Todo> {
    if !session.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return Vec::new();
    }
    let entries = fs::read_dir(transcripts.with_file_name("tasks").join(&session.0));
    let task = |entry: fs::DirEntry| {
        let number: u64 = entry.file_name().to_str()?.strip_suffix(".json")?.parse().ok()?;
        let task: Value = serde_json::from_slice(&file::read(&entry.path(), BODY_BYTES).ok()??).ok()?;
        Some((number, Todo { text: string(&task["subject"]), status: string(&task["status"]) }))
    };
    let mut tasks: Vec<_> = entries.into_iter().flatten().flatten().filter_map(task).take(TODOS).collect();
    tasks.sort_by_key(|(number, _)| *number);
    tasks.into_iter().map(|(_, todo)| todo).collect()
}
