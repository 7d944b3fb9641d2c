//! Follows a script through its pipes, wrappers and inner shells to the programs that it runs.

use super::programs::{self, CodeSource};
use super::{Flag, RiskScanner, rules, wrappers};
use crate::protocol::limits::PATH_BYTES;
use crate::syntax::script::{Command, SUBSHELL, Word, is_assignment, is_shell, parse};

/// What stands in a word for downloaded text. Read again as a script, it is a download again.
const DOWNLOADED: &str = "$(curl)";

/// What reaches a command's standard input.
#[derive(Clone, Default)]
pub struct Stdin {
    downloaded: bool,
    /// A listing of a whole tree.
    tree: bool,
    /// Text that the script itself spells out.
    text: String,
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl RiskScanner<'_> {
    /// Scans a script whose `cd` does not outlast it. Returns whether it prints a download.
    pub(super) fn subshell(&mut self, script: &str) -> bool {
        let commands = parse(script, &mut self.budget);
        self.list(&commands)
    }

    fn list(&mut self, commands: &[Command]) -> bool {
        let (cwd, mut input, mut downloaded) = (self.cwd.clone(), Stdin::default(), false);
        for command in commands {
            if !command.piped {
                input = Stdin::default();
            }
            let [words, writes, reads, texts] =
                [&command.words, &command.writes, &command.reads, &command.input]
                    .map(|words| words.iter().map(|word| self.expand(word)).collect::<Vec<_>>());
            reads.iter().for_each(|path| self.touch(path));
            writes.iter().for_each(|path| self.write(path));
            input.downloaded |= reads.iter().chain(&texts).any(|text| text.contains(DOWNLOADED));
            if !texts.is_empty() {
                input.text = texts.join("\n");
            }
            let words: Vec<_> = words.iter().map(String::as_str).collect();
            let prints_nothing =
                matches!(words[..], [] | [":" | "true"] | ["do" | "then", ":"] | ["cat", "/dev/null"]);
            let empties = prints_nothing && writes.iter().any(|path| !path.starts_with("/dev/"));
            self.raise_if(empties, Flag::LooksDestructive);
            input.downloaded |= self.run(&words, &input);
            if input.downloaded {
                self.downloads.extend(writes.iter().map(|path| file_name(path).to_owned()));
            }
            match words[..] {
                ["echo" | "printf", ..] => input.text = programs::operands(&words[1..]).join(" "),
                ["cat" | "tee", ..] => {}
                _ => input.text.clear(),
            }
            input.tree |= words.first() == Some(&"find");
            downloaded |= input.downloaded;
        }
        self.cwd = cwd;
        downloaded
    }

    fn expand(&mut self, word: &Word) -> String {
        let downloaded = !word.inner.is_empty() && self.list(&word.inner);
        if downloaded { format!("{}{DOWNLOADED}", word.text) } else { word.text.clone() }
    }

    /// Scans one command. Returns whether it prints a download.
    pub(super) fn run(&mut self, words: &[&str], input: &Stdin) -> bool {
        if !self.budget.enter() {
            return false;
        }
        let (assignments, words) =
            words.split_at(words.iter().take_while(|word| is_assignment(word)).count());
        self.mentions(assignments);
        let downloaded =
            words.split_first().is_some_and(|(program, args)| self.program(program, args, input));
        self.budget.leave();
        downloaded
    }

    fn program(&mut self, program: &str, args: &[&str], input: &Stdin) -> bool {
        if program.starts_with(SUBSHELL) && program.ends_with(DOWNLOADED) {
            return true;
        }
        let name = file_name(program);
        let fetched =
            program.contains(DOWNLOADED) || (program.contains('/') && self.downloads.contains(name));
        self.raise_if(fetched, Flag::DownloadToShell);
        self.raise_if(matches!(name, "sudo" | "sudoedit" | "doas" | "pkexec" | "run0" | "su"), Flag::Sudo);
        if let Some(command) = wrappers::command(name, args) {
            let own = &args[..args.len() - command.len()];
            self.mentions(own);
            self.raise_if(
                name == "xargs" && input.tree && command.first() == Some(&"rm"),
                Flag::RecursiveDelete,
            );
            self.raise_if(name == "xargs" && command.first() == Some(&"rm"), Flag::LooksDestructive);
            let is_script = command.iter().any(|word| word.contains([' ', '\n', ';', '$', '>', '|', '&']));
            return match name {
                "ssh" if command.is_empty() => self.nested(&input.text),
                "eval" | "ssh" | "watch" | "adb" | "git" | "heroku" if is_script => {
                    self.nested(&command.join(" "))
                }
                _ => self.run(&[wrappers::entrypoint(own).as_slice(), command].concat(), input),
            };
        }
        self.apply_rules(name, args, input);
        if let Some(script) = wrappers::script(name, args) {
            self.nested(&script);
        }
        self.raise_if(programs::acts_on_reins(name, args), Flag::Reins);
        self.raise_if(matches!(name, "ssh-keygen" | "ssh-add" | "ssh-copy-id"), Flag::SshKeys);
        let configures =
            matches!(args, ["config" | "mcp" | "plugin", "set" | "add" | "remove" | "install", ..]);
        self.raise_if(configures && self.guarded.commands.contains(&name), Flag::AgentSettings);
        let written = programs::written(name, args);
        written.iter().for_each(|path| self.write(path));
        self.touch(program);
        match name {
            // A message only talks about paths.
            "git" | "gh" | "echo" | "printf" => {
                args.iter().filter(|arg| !arg.contains([' ', '\n'])).for_each(|arg| self.mentions(&[arg]));
            }
            _ => self.mentions(args),
        }
        match name {
            "cd" | "pushd" => self.cwd = self.locate(programs::operands(args).first().unwrap_or(&"~")),
            "find" => self.find(args),
            "curl" | "wget" => {
                let saved =
                    programs::operands(args).into_iter().filter(|arg| arg.contains("://")).chain(written);
                self.downloads.extend(saved.map(|path| file_name(path).to_owned()));
                return true;
            }
            _ => return programs::code(name, args).is_some_and(|code| self.interpreter(name, code, input)),
        }
        false
    }

    /// Looks a program up in the table, and also the tool or script that it starts.
    fn apply_rules(&mut self, name: &str, args: &[&str], input: &Stdin) {
        let plain_name = |program: &str| {
            let name = file_name(program).to_ascii_lowercase();
            name.split('@').next().unwrap_or_default().trim_end_matches(".exe").to_owned()
        };
        // A shell's text is scanned as a script, and a long input is paid for each time that it is read.
        let is_read = !is_shell(name) && (0..input.text.len() / PATH_BYTES).all(|_| self.budget.word());
        if is_read {
            self.raised.extend(rules::flags(&plain_name(name), args, &input.text));
        }
        if let Some([tool, args @ ..]) =
            wrappers::launched(name, args).filter(|_| !matches!(args, ["-c" | "-n", ..]))
        {
            self.raised.extend(rules::flags(&plain_name(tool), args, ""));
        }
        if let Some(args) = wrappers::package_script(name, args) {
            self.raised.extend(rules::flags("npm-script", args, ""));
        }
    }

    fn interpreter(&mut self, name: &str, code: CodeSource, input: &Stdin) -> bool {
        let (fetched, text) = match code {
            CodeSource::Input => (input.downloaded, &*input.text),
            CodeSource::Argument(code) => (code.contains(DOWNLOADED) && code.starts_with('$'), code),
            CodeSource::File(path) => {
                (path.contains(DOWNLOADED) || self.downloads.contains(file_name(path)), "")
            }
        };
        self.raise_if(fetched, Flag::DownloadToShell);
        if !is_shell(name) {
            self.mentions(&[text]);
        }
        is_shell(name) && self.nested(text)
    }

    fn nested(&mut self, script: &str) -> bool {
        !script.is_empty() && self.subshell(script)
    }

    fn find(&mut self, args: &[&str]) {
        for action in args.split(|arg| matches!(*arg, "-exec" | "-execdir" | "-ok" | "-okdir")).skip(1) {
            let command = action.split(|arg| matches!(*arg, ";" | "+")).next().unwrap_or_default();
            self.raise_if(
                command.first().is_some_and(|program| file_name(program) == "rm"),
                Flag::RecursiveDelete,
            );
            self.run(command, &Stdin::default());
        }
    }

    /// Notes every path in these words, also inside an option's value or a line of code.
    fn mentions(&mut self, words: &[&str]) {
        let parts =
            words.iter().flat_map(|word| word.split([' ', '\n', '=', ':', ',', '@', '\'', '"', '(', ')']));
        for part in parts.filter(|part| part.contains(['/', '.', '_'])) {
            if !self.budget.word() {
                break;
            }
            self.touch(part);
        }
    }
}
