//! `reins log`.

use super::out;
use crate::daemon::state::history;
use crate::inbox::summary;
use crate::protocol::history::Entry;
use crate::sys::paths::Paths;
use crate::sys::{Result, clock};

/// Show the history: what was asked, the outcome, which device, and when
///
/// It reads the files, so it works with the daemon stopped. A verdict reads "sent" while the desk may
/// have answered first.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  reins log -n 20\n  reins log --json | jq 'select(.outcome == \"denied\")'"
)]
pub struct Args {
    /// Show only the newest N entries
    #[arg(short = 'n', long, value_name = "N")]
    lines: Option<usize>,
    /// Print one JSON object for each entry
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let entries = history::read(&Paths::from_env()?, args.lines.unwrap_or(usize::MAX))?;
    if args.json {
        entries.iter().for_each(out::json);
    } else {
        out::columns(entries.iter().map(row));
    }
    Ok(())
}

fn row(entry: &Entry) -> [String; 5] {
    let or_dash = |text: &str| if text.is_empty() { "-".into() } else { text.to_owned() };
    let tool = entry.tool.as_ref().map_or(String::new(), |tool| format!("{tool}: "));
    let message = entry.message.as_ref().map_or(String::new(), |message| format!(" ({message})"));
    [
        clock::local(entry.at),
        summary::result(entry).keyword.into(),
        or_dash(entry.by.as_ref().map_or("", |by| &by.name)),
        or_dash(&entry.project),
        crate::card::line(&format!("{tool}{}{message}", entry.text), usize::MAX),
    ]
}
