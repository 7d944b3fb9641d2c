//! OpenCode's permission rules, judged as it judges them: the last that matches wins.

use serde::Deserialize;
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleAction {
    Allow,
    Ask,
    Deny,
}

#[derive(Deserialize)]
pub struct PermissionRule {
    permission: String,
    pattern: String,
    action: RuleAction,
}

/// What the plugin learns from OpenCode's server.
#[derive(Deserialize)]
pub struct RuleSet {
    /// The rules of each agent.
    pub agents: HashMap<String, Vec<PermissionRule>>,
    /// Every tool that is not an MCP server's.
    pub tools: Vec<String>,
}

pub fn judge(rules: &[&PermissionRule], permission: &str, pattern: &str) -> RuleAction {
    let rule =
        rules.iter().rfind(|rule| matches(&rule.permission, permission) && matches(&rule.pattern, pattern));
    rule.map_or(RuleAction::Ask, |rule| rule.action)
}

/// `*` is any text and `?` any character, and `git *` matches a bare `git` too.
fn matches(wildcard: &str, text: &str) -> bool {
    let [wildcard, text] = [wildcard, text]
        .map(|text| text.chars().map(|c| if c == '\\' { '/' } else { c }).collect::<Vec<_>>());
    fits(&wildcard, &text) || wildcard.strip_suffix(&[' ', '*']).is_some_and(|bare| fits(bare, &text))
}

fn fits(wildcard: &[char], text: &[char]) -> bool {
    let like = |piece: &[char], text: &[char]| {
        piece.len() == text.len() && piece.iter().zip(text).all(|(wanted, c)| wanted == c || *wanted == '?')
    };
    let pieces: Vec<_> = wildcard.split(|&c| c == '*').collect();
    let [first, middle @ .., last] = &pieces[..] else { return like(wildcard, text) };
    let Some(end) = text.len().checked_sub(last.len()).filter(|&end| end >= first.len()) else {
        return false;
    };
    let after = |from: usize, piece: &&[char]| {
        let found = text[from..end].windows(piece.len()).position(|window| like(piece, window));
        found.map(|at| from + at + piece.len())
    };
    like(first, &text[..first.len()])
        && like(last, &text[end..])
        && middle.iter().filter(|piece| !piece.is_empty()).try_fold(first.len(), after).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_match_as_they_do_in_opencode() {
        let matching =
            [("*", ""), ("git *", "git"), ("git *", "git log\n-p"), ("*.env.*", "a/.env.x"), ("?**é", "aé")];
        let others = [("git *", "gitk"), ("git", "git log"), ("a*a", "a"), ("*b*a*", "ab"), ("a.c", "abc")];
        assert!(matching.iter().all(|(wildcard, text)| matches(wildcard, text)));
        assert!(!others.iter().any(|(wildcard, text)| matches(wildcard, text)));
    }

    #[test]
    fn the_last_matching_rule_wins_and_none_means_ask() {
        let recorded = include_str!("../../../tests/payloads/opencode/agent.permission-rules.json");
        let rules: Vec<PermissionRule> = serde_json::from_str(recorded).unwrap();
        let read = |path| judge(&Vec::from_iter(&rules), "read", path);
        assert_eq!(
            ["a.rs", ".env", ".env.example"].map(read),
            [RuleAction::Allow, RuleAction::Ask, RuleAction::Allow]
        );
        assert_eq!(judge(&[], "read", "a.rs"), RuleAction::Ask);
    }
}
