//! The process that runs a hook. Claude Code names itself in `CLAUDE_PID`. A release or a wrapper that
//! does not, and any other program that speaks its hooks, is looked for among the hook's ancestors.

use crate::syntax::script::is_shell;
use crate::sys::process::{self, Process};
use std::env;
use std::os::unix::process::parent_id;

/// The pid whose exit ends the session. A wrong guess would end it early, so in doubt there is none.
pub fn pid(is_in_a_pane: bool) -> Option<u32> {
    env::var("CLAUDE_PID").ok().and_then(|pid| pid.parse().ok()).or_else(|| ancestor(is_in_a_pane))
}

fn ancestor(is_in_a_pane: bool) -> Option<u32> {
    let owns_pane = |process: &Process| is_in_a_pane && process.terminal.is_some() && process.foreground;
    // The inner shells last only as long as the hook, and the outermost may be a script that stays.
    let mut script = None;
    for process in process::lineage(parent_id()) {
        if !is_shell(&process.name) {
            let is_host = owns_pane(&process) || is_claude(&process.arguments()?);
            return if is_host { Some(process.pid) } else { script };
        }
        script = owns_pane(&process).then_some(process.pid).or(script);
    }
    script
}

/// Whether this command line starts Claude Code, by itself or under Node.
pub fn is_claude(arguments: &[String]) -> bool {
    let is_named = |word: &str, name| word.rsplit('/').next() == Some(name);
    let program = arguments.iter().find(|word| !is_named(word, "node") && !word.starts_with('-'));
    program.is_some_and(|program| {
        is_named(program, "claude")
            || ["/claude-code/", "/claude/versions/"].iter().any(|folder| program.contains(folder))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_program_itself_is_taken_for_claude_code() {
        let is_claude = |line: &str| super::is_claude(&line.split(' ').map(String::from).collect::<Vec<_>>());
        let own =
            ["claude -c", "/bin/node --no-warnings /lib/claude-code/cli.js", "/share/claude/versions/2.1"];
        assert!(own.into_iter().all(is_claude));
        assert!(!["man claude", "sh /bin/claude", "node claude.js"].into_iter().any(is_claude));
    }
}
