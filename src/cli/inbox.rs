//! `reins inbox`.

use super::out;
use crate::client::api::Api;
use crate::client::endpoint::Endpoint;
use crate::client::{lines, tui};
use crate::sys::Result;
use crate::sys::paths::Paths;

/// Answer requests on this machine, with no SSH
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  reins inbox\n  reins inbox --json --watch")]
pub struct InboxArgs {
    #[command(flatten)]
    view: InboxOptions,
}

/// How an inbox is shown.
#[derive(clap::Args)]
pub struct InboxOptions {
    /// Speak JSON lines on stdin and stdout, until stdin closes
    #[arg(long)]
    pub json: bool,
    /// Do not count as attached, so that no agent waits for this client
    #[arg(long)]
    pub watch: bool,
}

impl InboxOptions {
    pub fn show(&self, endpoints: Vec<Endpoint>) -> Result<()> {
        if self.json {
            lines::run(endpoints, !self.watch)
        } else {
            tui::run(endpoints, !self.watch, out::colourful())
        }
    }
}

pub fn run(args: &InboxArgs) -> Result<()> {
    let paths = Paths::from_env()?;
    // A daemon that goes away later is waited for. One that was never started should be named.
    Api::local(&paths, None)?;
    args.view.show(vec![Endpoint::local(&paths, None)])
}
