//! `reins push add`.

use crate::cli::{notify_daemon, out};
use crate::pairing::{devices, random_text};
use crate::protocol::DeviceId;
use crate::protocol::limits::SETTINGS_BYTES;
use crate::push::registry::{Registration, Registry};
use crate::push::{Fcm, Ntfy, Project, Target};
use crate::sys::paths::Paths;
use crate::sys::{Result, file};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum AddTransport {
    /// Post to an ntfy topic, on the public server or your own
    #[command(after_help = "Example:\n  NTFY_TOKEN=tk_... reins push add ntfy https://ntfy.example/agents")]
    Ntfy {
        /// The topic's address; whoever knows an open topic can read it
        url: String,
        /// An access token for the topic
        #[arg(long, env = "NTFY_TOKEN", hide_env_values = true)]
        token: Option<String>,
        /// What a tap opens, such as https://box.example/#/next for the waiting card, or ssh://me@box for an SSH app; the ntfy server sees it
        #[arg(long, value_name = "URL")]
        click: Option<String>,
        #[command(flatten)]
        common: Common,
    },
    /// Send through your own Firebase project, to a native client
    #[command(
        after_help = "Example:\n  reins push add fcm --service-account key.json \"$registration_token\""
    )]
    Fcm {
        /// The client's registration token; without it, paired clients may register their own
        token: Option<String>,
        /// The project's service account key, which is copied
        #[arg(long, value_name = "FILE")]
        service_account: PathBuf,
        /// Where the FCM API is
        #[arg(long, value_name = "URL", default_value = "https://fcm.googleapis.com")]
        endpoint: String,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(clap::Args)]
pub struct Common {
    /// A name for it [default: ntfy or fcm]
    #[arg(long, value_parser = devices::valid_name)]
    name: Option<String>,
    /// Push only when an agent needs you, and not for finished or failed turns
    #[arg(long)]
    no_turns: bool,
    /// Say which machine a push is from; the service can read its name
    #[arg(long)]
    name_machine: bool,
}

pub fn run(paths: &Paths, transport: AddTransport, json: bool) -> Result<()> {
    let (target, project, common) = match transport {
        AddTransport::Ntfy { url, token, click, common } => {
            (Some(Target::Ntfy(Ntfy::new(&url, token, click)?)), None, common)
        }
        AddTransport::Fcm { token, service_account, endpoint, common } => {
            let key_file = file::read_text(&service_account, SETTINGS_BYTES)?
                .ok_or_else(|| format!("there is no file {}", service_account.display()))?;
            let project = Project::new(&key_file, &endpoint)?;
            let client = token.map(|token| Fcm::new(project.clone(), &token)).transpose()?;
            (client.map(Target::Fcm), Some(project), common)
        }
    };
    paths.create_state()?;
    let fresh_id = DeviceId(random_text(8)?);
    let (changed, id) = Registry::change(paths, |registry| {
        let new_project = project.as_ref().is_some_and(|project| registry.set_firebase(project));
        let Some(target) = target.clone() else { return (new_project, None) };
        let mut known = registry.registrations.iter().chain(&registry.dead);
        let same = known.find(|old| old.name.is_some() && old.target.is_same_place(&target));
        let id = same.map_or(&fresh_id, |same| &same.id).clone();
        let name = common.name.as_deref().or(same.and_then(|same| same.name.as_deref()));
        let name = Some(name.unwrap_or(target.transport().name()).into());
        let registration = Registration {
            id: id.clone(),
            name,
            turns: !common.no_turns,
            names_machine: common.name_machine,
            target,
            last: None,
        };
        (registry.put(registration) || new_project, Some(id))
    })?;
    notify_daemon(paths);
    match id {
        _ if json => out::json(&json!({ "changed": changed, "id": id })),
        Some(id) => out::line(format_args!("Registered as {id}. Try it with reins push test.")),
        None => out::line("Paired native clients can now register through this Firebase project."),
    }
    Ok(())
}
