//! A shell script cut into simple commands, closely enough to tell a program from the text it is given.
//!
//! Nothing is expanded and no input is an error: a card must be made of whatever was asked.

use crate::protocol::limits::{SCRIPT_DEPTH, SCRIPT_WORDS};
use std::ops::Range;

/// What stands in a word for the output of a command.
const OUTPUT: &str = "$_";
/// The text of a word that is a subshell.
pub const SUBSHELL: &str = "(";

/// A word without its quotes.
#[derive(Default)]
pub struct Word {
    pub text: String,
    /// Where it is in the script.
    pub span: Range<usize>,
    /// The commands substituted into it, or of the subshell that it is.
    pub inner: Vec<Command>,
}

#[derive(Default)]
pub struct Command {
    pub words: Vec<Word>,
    /// Files that output is redirected to.
    pub writes: Vec<Word>,
    /// Files that input is redirected from.
    pub reads: Vec<Word>,
    /// Here-documents and here-strings.
    pub input: Vec<Word>,
    /// Whether it reads the output of the command before it.
    pub piped: bool,
    /// Whether a pipe, `&&` or `||` joins it to the command before it.
    pub chained: bool,
    /// Where it is in the script, with its redirections.
    pub span: Range<usize>,
}

impl Command {
    fn cover(&mut self, part: Range<usize>) {
        self.span = if self.span.is_empty() { part } else { self.span.start..part.end };
    }
}

/// How much more of a request will be read. It bounds time, memory and the stack.
pub struct Budget {
    words: usize,
    depth: usize,
    /// Whether something was left unread.
    pub spent: bool,
}

impl Default for Budget {
    fn default() -> Self {
        Self { words: SCRIPT_WORDS, depth: SCRIPT_DEPTH, spent: false }
    }
}

impl Budget {
    /// Goes one level down, if that is allowed. [`Budget::leave`] must follow.
    pub fn enter(&mut self) -> bool {
        self.spent |= self.depth == 0;
        self.depth -= usize::from(!self.spent);
        !self.spent
    }

    pub fn leave(&mut self) {
        self.depth += 1;
    }

    /// Pays for one word, if that is allowed.
    pub fn word(&mut self) -> bool {
        self.spent |= self.words == 0;
        self.words = self.words.saturating_sub(1);
        !self.spent
    }
}

pub fn parse(script: &str, budget: &mut Budget) -> Vec<Command> {
    Reader { rest: script, end: script.len(), budget }.list(None)
}

/// Whether `word` sets a variable, if it comes before a command's program.
pub fn is_assignment(word: &str) -> bool {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name.trim_end_matches('+')))
}

struct Reader<'a> {
    rest: &'a str,
    /// Where `rest` ends in the script.
    end: usize,
    budget: &'a mut Budget,
}

/// A here-document whose body starts on the next line.
struct PendingHeredoc {
    command: usize,
    delimiter: String,
    quoted: bool,
}

impl Reader<'_> {
    fn at(&self) -> usize {
        self.end - self.rest.len()
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn until(&mut self, end: char) -> &str {
        let (taken, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    fn blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
    }

    /// Commands, up to `end`.
    fn list(&mut self, end: Option<&str>) -> Vec<Command> {
        if !self.budget.enter() {
            self.rest = "";
            return Vec::new();
        }
        let (mut list, mut command, mut pending) = (Vec::new(), Command::default(), Vec::new());
        loop {
            self.blanks();
            if self.rest.is_empty() || end.is_some_and(|end| self.eat(end)) || !self.budget.word() {
                break;
            }
            let start = self.at();
            if self.rest.starts_with('#') {
                self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
            } else if self.redirection(&mut command, list.len(), &mut pending, end) {
                command.cover(start..self.at());
            } else if let Some(sign) =
                ["&&", "||", "|&", "|", "&", ";", ")", "\n"].iter().find(|sign| self.eat(sign))
            {
                // A pipe may end a line and go on with the next.
                if *sign != "\n" || !command.piped || !command.words.is_empty() {
                    let piped = matches!(*sign, "|" | "|&");
                    let chained = piped || matches!(*sign, "&&" | "||");
                    let next = Command { piped, chained, ..Command::default() };
                    list.push(std::mem::replace(&mut command, next));
                }
                if *sign == "\n" {
                    for document in pending.drain(..) {
                        let body = self.document(&document);
                        list.get_mut(document.command).unwrap_or(&mut command).input.push(body);
                    }
                }
            } else if self.eat("()") {
                // What came before only names a function.
                command.words.clear();
            } else {
                command.words.push(self.word(end));
                command.cover(start..self.at());
            }
        }
        self.budget.leave();
        list.push(command);
        list
    }

    /// Reads a redirection into `command`, if one is next.
    fn redirection(
        &mut self,
        command: &mut Command,
        index: usize,
        pending: &mut Vec<PendingHeredoc>,
        end: Option<&str>,
    ) -> bool {
        let rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let signs = ["<<<", "<<-", "<<", "&>>", "&>", ">>", ">|", ">&", "<&", "<>", ">", "<"];
        let sign = signs.into_iter().find(|sign| rest.starts_with(sign));
        let Some(sign) = sign.filter(|_| !rest.starts_with("<(") && !rest.starts_with(">(")) else {
            return false;
        };
        self.rest = &rest[sign.len()..];
        self.blanks();
        let quoted = self.rest.starts_with(['\'', '"', '\\']);
        let word = self.word(end);
        match sign {
            "<<<" => command.input.push(word),
            "<<" | "<<-" => pending.push(PendingHeredoc { command: index, delimiter: word.text, quoted }),
            ">&" | "<&" if word.text == "-" || word.text.parse::<u32>().is_ok() => {}
            "<" => command.reads.push(word),
            _ => command.writes.push(word),
        }
        true
    }

    fn document(&mut self, pending: &PendingHeredoc) -> Word {
        let (body, start, mut end) = (self.rest, self.at(), self.at());
        while !self.rest.is_empty() && self.until('\n').trim_start_matches('\t') != pending.delimiter {
            end = self.at();
        }
        let (body, mut word) = (&body[..end - start], Word { span: start..end, ..Word::default() });
        if pending.quoted {
            word.text.push_str(body);
        } else {
            Reader { rest: body, end, budget: self.budget }.expanding(&mut word, None);
        }
        word
    }

    fn word(&mut self, end: Option<&str>) -> Word {
        let (start, mut word) = (self.at(), Word::default());
        if let Some((_, text)) =
            [("(", SUBSHELL), ("<(", OUTPUT), (">(", OUTPUT)].into_iter().find(|(sign, _)| self.eat(sign))
        {
            let inner = self.list(Some(")"));
            return Word { text: text.into(), span: start..self.at(), inner };
        }
        while !self.rest.starts_with([' ', '\t', '\n', ';', '&', '|', '<', '>', '(', ')'])
            && !end.is_some_and(|end| self.rest.starts_with(end))
        {
            if self.substitution(&mut word) || self.eat("\\\n") {
                continue;
            }
            match self.next() {
                None => break,
                Some('\'') => word.text.push_str(self.until('\'')),
                Some('"') => self.expanding(&mut word, Some('"')),
                Some('\\') => word.text.extend(self.next()),
                Some('$') if self.eat("'") => {
                    while let Some(c) = self.next().filter(|&c| c != '\'') {
                        let escaped = |c| if c == 'n' { '\n' } else { c };
                        word.text.extend(if c == '\\' { self.next().map(escaped) } else { Some(c) });
                    }
                }
                Some(c) => word.text.push(c),
            }
        }
        Word { span: start..self.at(), ..word }
    }

    /// Text in which only substitutions and backslashes are special.
    fn expanding(&mut self, word: &mut Word, end: Option<char>) {
        loop {
            if self.substitution(word) {
                continue;
            }
            match self.next().filter(|&c| Some(c) != end) {
                None => break,
                Some('\\') if self.rest.starts_with(['"', '$', '`', '\\']) => word.text.extend(self.next()),
                Some(c) => word.text.push(c),
            }
        }
    }

    fn substitution(&mut self, word: &mut Word) -> bool {
        if !self.rest.starts_with(['$', '`']) {
            return false;
        }
        // Arithmetic is skipped, since its `<<` and `>` redirect nothing.
        let sum = self.rest.strip_prefix("$((").and_then(|sum| Some(&sum[sum.find([')', '$', '`'])?..]));
        if let Some(rest) = sum.and_then(|sum| sum.strip_prefix("))")) {
            self.rest = rest;
        } else if let Some((_, end)) =
            [("$(", ")"), ("`", "`")].into_iter().find(|(start, _)| self.eat(start))
        {
            word.inner.append(&mut self.list(Some(end)));
        } else {
            return false;
        }
        word.text.push_str(OUTPUT);
        true
    }
}

/// Whether a program of this name runs shell commands.
pub fn is_shell(name: &str) -> bool {
    matches!(name, "sh" | "bash" | "zsh" | "dash" | "ash" | "ksh" | "fish" | "su" | "source" | ".")
}
