//! The one question of setup: how the phone will reach this machine.

use crate::cli::out;
use crate::cli::pair::{PairOptions, PhoneSystem};
use crate::pairing::offer::Base;

#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    Tailscale,
    Funnel,
    Proxy,
    SshApp(PhoneSystem),
    Laptop,
    Gateway,
    Later,
}

const CHOICES: [(Choice, &str, &str); 8] = [
    (Choice::Tailscale, "Tailscale, here and on the phone", "anywhere; runs tailscale serve"),
    (Choice::Funnel, "Tailscale here only, by Funnel", "anywhere; puts reins on the internet"),
    (Choice::Proxy, "An HTTPS proxy or tunnel of yours", "wherever its address works"),
    (Choice::SshApp(PhoneSystem::Android), "Android, with an SSH app", "where it reaches sshd"),
    (Choice::SshApp(PhoneSystem::Iphone), "iPhone, with an SSH app and ntfy", "where it reaches sshd"),
    (Choice::Laptop, "A laptop or Termux, with reins connect", "where it reaches sshd"),
    (Choice::Gateway, "A server that a phone is paired with", "wherever the phone reaches it"),
    (Choice::Later, "Not now", ""),
];

/// Asks, and sets the option of `pair` that the answer stands for.
pub fn ask(options: &mut PairOptions, has_tailscale: bool, has_sshd: bool) -> Choice {
    let needs_tailscale = |choice: &Choice| matches!(choice, Choice::Tailscale | Choice::Funnel);
    let offered: Vec<_> =
        CHOICES.iter().filter(|(choice, ..)| has_tailscale || !needs_tailscale(choice)).collect();
    let usual = match (has_tailscale, has_sshd) {
        (true, _) => Choice::Tailscale,
        (false, true) => Choice::SshApp(PhoneSystem::Android),
        (false, false) => Choice::Later,
    };
    out::line("\nHow will your phone reach this machine?\n");
    out::columns((1..).zip(&offered).map(|(number, (choice, name, reach))| {
        let lacks_sshd = !has_sshd && matches!(choice, Choice::SshApp(_) | Choice::Laptop);
        [
            format!("  {number}"),
            (*name).into(),
            (if lacks_sshd { "needs sshd, which is not running" } else { reach }).into(),
        ]
    }));
    out::line("\nIs the phone paired with a server already? Choose Not now, and run: reins join USER@HOST");
    if !has_tailscale {
        out::line(
            "\nTailscale is not up here. With it, a phone needs three steps, and works away from home.",
        );
    }
    let default = 1 + offered.iter().position(|(choice, ..)| *choice == usual).expect("it is offered");
    let choice = loop {
        let answer = out::prompt(&format!("\nChoose 1 to {} [{default}]:", offered.len()));
        let number = if answer.is_empty() { Some(default) } else { answer.parse().ok() };
        if let Some((choice, ..)) = number.and_then(|number| offered.get(usize::checked_sub(number, 1)?)) {
            break *choice;
        }
    };
    match choice {
        Choice::Tailscale => options.tailscale = true,
        Choice::Funnel => options.funnel = true,
        Choice::SshApp(system) => options.ssh_app = Some(system),
        Choice::Proxy => match ask_for_address() {
            None => return Choice::Later,
            address => options.url = address,
        },
        Choice::Laptop | Choice::Gateway | Choice::Later => {}
    }
    choice
}

fn ask_for_address() -> Option<Base> {
    loop {
        let typed = out::prompt("Its address, such as https://box.example:");
        let scheme = if typed.contains("://") { "" } else { "https://" };
        match format!("{scheme}{typed}").parse() {
            _ if typed.is_empty() => return None,
            Ok(base) => return Some(base),
            Err(error) => out::note(error),
        }
    }
}
