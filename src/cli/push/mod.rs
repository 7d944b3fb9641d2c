//! `reins push`.

mod add;
mod test;

use super::out;
use crate::pairing::store::Store;
use crate::protocol::DeviceId;
use crate::protocol::push::Attempt;
use crate::push::registry::{Registration, Registry};
use crate::sys::paths::Paths;
use crate::sys::{Error, Result, clock};
use serde::Serialize;
use std::process::ExitCode;

const NOTHING: &str =
    "nothing is registered for pushes; turn on alerts in the app, or run reins push add ntfy URL";

/// List, test, add and remove the ways to wake a phone
///
/// The phone app registers itself for Web Push when you turn on alerts. A push says that an agent needs
/// you, finished or got stuck, and never why. Web Push is encrypted, so it names the machine too.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  reins push add ntfy https://ntfy.sh/a-long-random-name\n  reins push test --wait"
)]
pub struct PushArgs {
    #[command(subcommand)]
    command: PushCommand,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum PushCommand {
    /// List each registration, whose servers carry it, and its last result
    #[command(after_help = "Example:\n  reins push list --json | jq '.registrations[].last'")]
    List,
    Test(test::PushTestArgs),
    /// Register an ntfy topic or a Firebase client
    #[command(subcommand, after_help = "Example:\n  reins push add ntfy https://ntfy.sh/a-long-random-name")]
    Add(add::AddTransport),
    /// Remove a registration
    #[command(after_help = "Example:\n  reins push remove ntfy")]
    Remove {
        /// Its id or name, as reins push list shows it
        registration: String,
    },
}

/// A registration as it is shown. It holds no secret.
#[derive(Clone, Serialize)]
pub struct RegistrationRow {
    pub id: DeviceId,
    pub name: String,
    transport: &'static str,
    through: String,
    turns: bool,
    pub last: Option<Attempt>,
    /// False once its service has called it dead.
    pub active: bool,
}

/// Every registration, the dead ones last.
pub fn list(paths: &Paths) -> Result<Vec<RegistrationRow>> {
    let hosts = Store::peek(paths)?;
    let registry = Registry::load(paths, |id| hosts.device(id).is_some())?;
    let show = |Registration { id, name, turns, target, last, .. }, active| {
        let name = name.or_else(|| Some(hosts.device(&id)?.actor().name)).unwrap_or_default();
        RegistrationRow {
            id,
            name,
            transport: target.transport().name(),
            through: target.transport().through(),
            turns,
            last,
            active,
        }
    };
    let live = registry.registrations.into_iter().map(|one| show(one, true));
    Ok(live.chain(registry.dead.into_iter().map(|one| show(one, false))).collect())
}

pub fn run(args: PushArgs) -> Result<ExitCode> {
    let paths = Paths::from_env()?;
    match args.command {
        PushCommand::List => print(list(&paths)?, args.json),
        PushCommand::Test(test) => return test::run(&paths, &test, args.json),
        PushCommand::Add(transport) => add::run(&paths, transport, args.json)?,
        PushCommand::Remove { registration } => remove(&paths, &registration, args.json)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn print(registrations: Vec<RegistrationRow>, json: bool) {
    let row = |one: RegistrationRow| {
        let last = one.last.map_or("never tried".into(), |last| {
            format!("{} at {} ({})", last.result.word(), clock::local(last.at), last.detail)
        });
        [one.id.0, one.name, one.transport.into(), one.through, last]
    };
    if json {
        out::json(&serde_json::json!({ "registrations": registrations }));
    } else if registrations.is_empty() {
        out::note(NOTHING);
    } else {
        out::table(["ID", "NAME", "BY", "THROUGH", "LAST RESULT"], registrations.into_iter().map(row));
    }
}

fn remove(paths: &Paths, wanted: &str, json: bool) -> Result<()> {
    let mut found = list(paths)?;
    found.retain(|one| one.id.0 == wanted || one.name == wanted);
    let id = match &found[..] {
        [one] => &one.id,
        [] => {
            return Err(Error::new(
                format!("there is no registration {wanted:?}"),
                "reins push list shows them",
            ));
        }
        _ => {
            return Err(Error::new(
                format!("several are named {wanted:?}"),
                "give the id that reins push list shows",
            ));
        }
    };
    Registry::forget(paths, std::slice::from_ref(id))?;
    if Store::peek(paths)?.device(id).is_some() {
        out::note("that device registers again when it next connects, unless you turn its alerts off");
    }
    super::notify_daemon(paths);
    if json {
        out::json(&serde_json::json!({ "changed": true, "id": id }));
    } else {
        out::line(format_args!("Removed {id}."));
    }
    Ok(())
}
