//! `reins version`.

use super::out;

/// Print the version and the commit
#[derive(clap::Args)]
#[command(after_help = "Example:\n  reins version --json | jq -r .version")]
pub struct VersionArgs {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &VersionArgs) {
    if args.json {
        out::json(
            &serde_json::json!({ "version": env!("CARGO_PKG_VERSION"), "commit": env!("REINS_COMMIT") }),
        );
    } else {
        out::line(format_args!("reins {}", crate::BUILD));
    }
}
