//! The table in `rules.txt`, and the flags that it gives a command or a piece of code.

use super::pattern::{Pattern, has_option, is_like};
use super::{FLAGS, Flag};
use std::collections::HashMap;
use std::sync::LazyLock;

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("rules.txt")));

struct Rule {
    /// `None` under `[plain]`.
    flag: Option<Flag>,
    program: &'static str,
    pattern: Pattern,
}

#[derive(Default)]
struct Table {
    /// By program. Those whose program is a glob are under the empty name.
    rules: HashMap<&'static str, Vec<Rule>>,
    phrases: Vec<(Flag, &'static str)>,
    statements: Vec<(Flag, &'static str)>,
}

impl Table {
    fn parse(text: &'static str) -> Self {
        let (mut table, mut flag) = (Self::default(), None);
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
            let texts = rest.split('|').filter_map(|text| Some((flag?, text)));
            match first {
                "[plain]" => flag = None,
                "~" => table.phrases.extend(texts),
                "^" => table.statements.extend(texts),
                _ if line.starts_with('[') => {
                    let found = FLAGS.iter().find(|(_, id, _)| *id == line.trim_matches(['[', ']']));
                    flag = Some(found.expect("each heading in rules.txt is a flag's id").0);
                }
                programs => {
                    for program in programs.split('|') {
                        let rule = Rule { flag, program, pattern: Pattern::new(rest.split_whitespace()) };
                        let key = if program.contains(['*', '?']) { "" } else { program };
                        table.rules.entry(key).or_default().push(rule);
                    }
                }
            }
        }
        table
    }

    fn matching<'a>(&'a self, name: &'a str, args: &'a [&str]) -> impl Iterator<Item = &'a Rule> {
        let named = self.rules.get(name).into_iter().flatten();
        let globs = self.rules.get("").into_iter().flatten().filter(|rule| is_like(name, rule.program));
        named.chain(globs).filter(|rule| rule.pattern.matches(args))
    }
}

/// Whether it only says what it would do. BSD's rm takes such options, after a file, for more files.
fn is_rehearsal(name: &str, args: &[&str]) -> bool {
    let is_asked = has_option(args, "--help|--dry-run|--dryrun|-whatif") || args.first() == Some(&"help");
    name != "rm" && is_asked && !has_option(args, "--dry-run=none|--dry-run=false")
}

/// The flags of the program `name`, which is in lower case, with these arguments and this text on its input.
pub fn flags(name: &str, args: &[&str], input: &str) -> Vec<Flag> {
    if name.is_empty() || is_rehearsal(name, args) {
        return Vec::new();
    }
    let matching: Vec<_> = TABLE.matching(name, args).collect();
    let plain: Vec<_> = matching.iter().filter(|rule| rule.flag.is_none()).collect();
    let applying = matching.iter().filter(|rule| plain.is_empty() || rule.program != "*");
    let takes_code = plain.iter().all(|rule| rule.program == "*");
    let is_message = |at: usize| at > 0 && is_like(args[at - 1], "-m|--message|--title|--body|--name");
    let texts = (0..args.len()).filter(|&at| !is_message(at)).map(|at| args[at]).chain([input]);
    let code = texts.filter(|_| takes_code).flat_map(flags_in_code);
    applying.filter_map(|rule| rule.flag).chain(code).collect()
}

/// The flags of a query, or of code in any language.
pub fn flags_in_code(code: &str) -> Vec<Flag> {
    let mut text = String::new();
    for line in code.lines() {
        line.split_whitespace().for_each(|word| text.extend([word, " "]));
        // A line that is a comment in SQL ends there. Any other may go on.
        text.extend(line.contains("--").then_some(';'));
    }
    text.make_ascii_lowercase();
    let mut flags: Vec<_> = TABLE.phrases.iter().filter(|(_, it)| text.contains(it)).map(|it| it.0).collect();
    for statement in text.split([';', '"', '\'', '`', '=']).map(str::trim_start) {
        // A word by itself is a subcommand, and no statement.
        let starting = TABLE.statements.iter().filter(|(_, start)| statement.trim_end().starts_with(start));
        flags.extend(starting.map(|(flag, _)| *flag).find(|flag| !flags.contains(flag)));
    }
    let updates_every_row =
        |it: &str| it.starts_with("update ") && it.contains(" set ") && !it.contains(" where ");
    flags.extend(text.split(';').map(str::trim_start).any(updates_every_row).then_some(Flag::DropsData));
    flags
}
