//! A script cut into the commands that OpenCode matches against its rules: each as it was written,
//! quotes and all, with those in substitutions too. No input is an error.

use crate::syntax::script::{self, Budget, SUBSHELL, Word, is_assignment};

/// Words that a command may follow.
const OPENERS: [&str; 9] = ["if", "then", "elif", "else", "while", "until", "do", "{", "!"];
/// Words that start what OpenCode's parser does not count as a command.
const NO_COMMANDS: [&str; 15] = [
    "fi", "done", "esac", "}", "for", "select", "case", "function", "[", "export", "declare", "typeset",
    "local", "readonly", "unset",
];

pub struct RuleCommand<'a> {
    pub text: &'a str,
    /// The program and its arguments.
    pub words: Vec<&'a str>,
}

pub fn commands(source: &str) -> Vec<RuleCommand<'_>> {
    let mut found = Vec::new();
    gather(source, &script::parse(source, &mut Budget::default()), &mut found);
    found
}

fn gather<'a>(source: &'a str, list: &[script::Command], found: &mut Vec<RuleCommand<'a>>) {
    let written = |word: &Word| &source[word.span.clone()];
    // Between `[[` and `]]`, an `&&` joins no commands.
    let mut is_testing = false;
    for command in list {
        let all = [&command.words, &command.writes, &command.reads, &command.input].into_iter().flatten();
        for word in all.filter(|word| !written(word).starts_with("((")) {
            gather(source, &word.inner, found);
        }
        let openers = command.words.iter().take_while(|word| OPENERS.contains(&written(word))).count();
        let own = &command.words[openers..];
        let words: Vec<_> = own.iter().map(written).skip_while(|word| is_assignment(word)).collect();
        let (Some(first), Some(last), Some(&program)) = (own.first(), own.last(), words.first()) else {
            continue;
        };
        is_testing |= program == "[[";
        if !is_testing && !NO_COMMANDS.contains(&program) && !program.starts_with(SUBSHELL) {
            // The redirections of a chained command count as the chain's.
            let start = if command.chained || openers > 0 { first.span.start } else { command.span.start };
            let end = if command.chained { last.span.end } else { command.span.end };
            found.push(RuleCommand { text: &source[start..end], words });
        }
        is_testing &= written(last) != "]]";
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(script: &str) -> Vec<&str> {
        commands(script).iter().map(|command| command.text).collect()
    }

    #[test]
    fn a_script_is_cut_as_opencode_cuts_it() {
        assert_eq!(texts("touch a && echo one | cat"), ["touch a", "echo one", "cat"]);
        assert_eq!(texts("A=1 git commit -m 'a; b' \"c|d\" # e; f"), ["A=1 git commit -m 'a; b' \"c|d\""]);
        assert_eq!(texts("ls >a 2>&1; ls | wc >b"), ["ls >a 2>&1", "ls", "wc"]);
        assert_eq!(texts("echo \"$(rm a)\" `id`"), ["rm a", "id", "echo \"$(rm a)\" `id`"]);
        assert_eq!(texts("for f in a b; do if [ -f $f ]; then (cat $f); fi; done"), ["cat $f"]);
        assert_eq!(texts("export A=1; B=$(id); [[ a && b ]]; f() { ls; }"), ["id", "ls"]);
        assert_eq!(texts("cat <<'E'\nrm a\nE\nls"), ["cat <<'E'", "ls"]);
        assert_eq!(texts("cat <<E\né $(id -u)\nE\n((i++)); >a ls"), ["id -u", "cat <<E", ">a ls"]);
    }

    proptest::proptest! {
        #[test]
        fn any_text_is_read_to_its_end(script in "[a1é=#'\"`$(){}<>|&;\\\\ \n\\[\\]]{0,80}") {
            proptest::prop_assert!(texts(&script).iter().all(|text| !text.is_empty()));
        }
    }
}
