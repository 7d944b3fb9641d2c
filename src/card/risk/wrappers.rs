//! Programs and keywords that run the rest of their arguments as a command.

use super::pattern::after_operands;
use super::programs::{after_options, value};

/// Which of a wrapper's options take a value.
#[derive(Clone, Copy)]
enum Valued {
    Only(&'static str),
    AllBut(&'static str),
}

use Valued::{AllBut, Only};

const DOCKER: Valued = AllBut(
    "-- -d -i -t -T -P -q -it -ti -dt -di -dit -itd --rm --detach --interactive --tty --no-TTY --init --quiet \
     --privileged --read-only --no-deps --build --service-ports --use-aliases --remove-orphans --publish-all",
);
const KUBECTL: Valued = AllBut("-- -i -t -q -it -ti --stdin --tty --quiet --rm --command --attach");

/// Programs, the subcommand that makes them wrappers, their options, and the operands before the command.
const WRAPPERS: &[(&str, &[&str], Valued, usize)] = &[
    ("if then elif else while until do ! { ( & coproc", &[], Only(""), 0),
    ("function", &[], Only(""), 1),
    ("command builtin exec nohup setsid time busybox eval noglob unbuffer winpty", &[], Only(""), 0),
    ("npx bunx uvx stdbuf caffeinate", &[], Only("-p --package --from --with -i -o -e"), 0),
    ("sudo doas pkexec run0", &[], Only("-u -g -h -p -C -D -R -T --user --group"), 0),
    ("env cross-env dotenv", &[], Only("-u -C -e --unset --chdir"), 0),
    ("nice ionice watch", &[], Only("-n -c"), 0),
    ("xargs parallel", &[], Only("-I -n -P -L -d -a -s -E -j"), 0),
    ("timeout flock chroot", &[], Only("-s -k -w --signal --kill-after"), 1),
    ("ssh", &[], Only("-i -p -o -l -F -J -L -R -D"), 1),
    ("adb", &["shell"], Only(""), 0),
    ("git", &["submodule", "foreach"], Only(""), 0),
    ("uv poetry pipenv pdm hatch pipx pixi conda mamba", &["run"], Only("--with -n -p --name"), 0),
    ("bundle npm pnpm yarn composer asdf rbenv pyenv", &["exec|dlx"], Only("-p --package"), 0),
    ("heroku railway doppler op infisical", &["run"], Only("-a --app -p -c --config --env-file"), 0),
    ("direnv aws-vault lxc incus multipass mise", &["exec"], Only(""), 1),
    ("docker podman nerdctl", &["exec|run"], DOCKER, 1),
    ("docker podman nerdctl", &["compose|container", "exec|run"], DOCKER, 1),
    ("docker-compose podman-compose", &["exec|run"], DOCKER, 1),
    ("kubectl oc k", &["exec|run|debug|rsh"], KUBECTL, 1),
];

impl Valued {
    /// `args` from the first operand on.
    fn skip<'a, 'b>(self, mut args: &'a [&'b str]) -> &'a [&'b str] {
        match self {
            Only(valued) => after_options(args, valued),
            AllBut(plain) => {
                while let Some(option) = args.first().filter(|arg| arg.starts_with('-')) {
                    let is_whole = option.contains('=') || plain.split(' ').any(|plain| plain == *option);
                    args = args.get(if is_whole { 1 } else { 2 }..).unwrap_or_default();
                }
                args
            }
        }
    }
}

/// The command that `name` runs, if it is a wrapper. It is the end of `args`.
pub fn command<'a, 'b>(name: &str, args: &'a [&'b str]) -> Option<&'a [&'b str]> {
    if matches!((name, args), ("command", ["-v" | "-V", ..])) {
        return None;
    }
    let mut named = WRAPPERS.iter().filter(|(programs, ..)| programs.split(' ').any(|it| it == name));
    named.find_map(|&(_, subcommand, valued, operands)| {
        let rest = valued.skip(after_operands(args, subcommand)?);
        let rest = rest.get(operands..).unwrap_or_default();
        // What follows a container's image is the command's, even an option.
        Some(if matches!(valued, AllBut(_)) && !rest.contains(&"--") { rest } else { valued.skip(rest) })
    })
}

/// The program that a container runs in place of its image's own.
pub fn entrypoint<'a>(wrapper_args: &[&'a str]) -> Option<&'a str> {
    value(wrapper_args, "", "--entrypoint")
}

/// The script that a program is given as text, to run in a shell now or later.
pub fn script(name: &str, args: &[&str]) -> Option<String> {
    let after = |wanted: &[&str]| {
        let at = args.iter().position(|arg| wanted.iter().any(|it| arg.eq_ignore_ascii_case(it)))?;
        Some(args[at + 1..].join(" "))
    };
    match name {
        "trap" => after_options(args, "").first().map(|script| script.to_string()),
        "pwsh" | "powershell" | "cmd" => after(&["-c", "-command", "/c"]),
        "nix" | "nix-shell" | "vagrant" | "fly" | "flyctl" | "gcloud" => {
            let joined = || args.iter().find_map(|arg| Some(arg.strip_prefix("--command=")?.to_owned()));
            after(&["-c", "--command", "--run"]).or_else(joined)
        }
        _ => None,
    }
}

/// The tool or script that a language's launcher starts, and its arguments.
pub fn launched<'a, 'b>(name: &str, args: &'a [&'b str]) -> Option<&'a [&'b str]> {
    let is_launcher = name.starts_with("python")
        || ["php", "node", "tsx", "ts-node", "ruby", "sh", "bash", "zsh", "yarn", "pnpm", "bun"]
            .contains(&name);
    is_launcher.then(|| after_options(args, "--filter -F -C --cwd"))
}

/// The script of a package.json that may be run, and its arguments.
pub fn package_script<'a, 'b>(name: &str, args: &'a [&'b str]) -> Option<&'a [&'b str]> {
    let named = || after_operands(args, &["run|run-script"]);
    let is_task = |word: &&str| word.contains(':') || ["deploy", "release", "reset", "nuke"].contains(word);
    match name {
        "npm" => named(),
        "yarn" | "pnpm" | "bun" => named().or(args.first().is_some_and(is_task).then_some(args)),
        _ => None,
    }
}
