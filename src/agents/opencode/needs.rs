//! The permissions that OpenCode will check for a call, predicted from its input.
//!
//! This follows OpenCode 1.19. A wrong guess never grants more than a card showed: it costs a needless
//! card, or OpenCode rejects the call as it does without reins.

use super::session::RunningCall;
use super::shell;
use crate::protocol::hook::FileChange;
use crate::syntax::path;
use std::path::{Path, PathBuf};

pub const OUTSIDE: &str = "external_directory";

/// Programs that need no `bash` permission.
const MOVERS: [&str; 4] = ["cd", "chdir", "popd", "pushd"];
/// Other programs whose arguments are checked as paths.
const FILERS: [&str; 8] = ["rm", "cp", "mv", "mkdir", "touch", "chmod", "chown", "cat"];

/// Folders as OpenCode names them, with no link followed.
#[derive(Default)]
pub struct Folders {
    pub home: PathBuf,
    pub directory: PathBuf,
    /// The repository's root, or else `/`.
    pub worktree: PathBuf,
}

/// A permission, and one pattern that it is checked for.
pub type Need = (String, String);

/// `files` are those that the call changes. `own_tools` are all tools but those of MCP servers.
pub fn of(tool: &RunningCall, files: &[FileChange], own_tools: &[String], folders: &Folders) -> Vec<Need> {
    let name = tool.call.tool.as_str();
    let arg = |name| tool.args.get(name).and_then(|value| value.as_str());
    let text = |name| arg(name).unwrap_or_default().to_owned();
    let path = |name| folders.absolute(&text(name));
    let (permission, patterns, reached) = match name {
        "bash" => {
            let (patterns, reached) =
                script(arg("command").unwrap_or_default(), path("workdir"), &folders.home);
            (name, patterns, reached)
        }
        // A patch that is too loosely written to be read here.
        "apply_patch" if files.is_empty() => ("edit", vec!["*".into()], Vec::new()),
        "edit" | "write" | "apply_patch" => {
            let paths: Vec<_> = files.iter().map(|file| folders.absolute(&file.path)).collect();
            ("edit", paths.iter().map(|path| folders.relative(path)).collect(), paths)
        }
        "read" => (name, vec![folders.relative(&path("filePath"))], vec![path("filePath")]),
        "glob" | "grep" => (name, vec![text("pattern")], vec![path("path")]),
        "lsp" => (name, vec!["*".into()], vec![path("filePath")]),
        "webfetch" => (name, vec![text("url")], Vec::new()),
        "websearch" => (name, vec![text("query")], Vec::new()),
        "task" => (name, vec![text("subagent_type")], Vec::new()),
        "skill" => (name, vec![text("name")], Vec::new()),
        "read_mcp_resource" | "list_mcp_resources" | "list_mcp_resource_templates" => {
            let [server, uri] = ["server", "uri"].map(|name| arg(name).unwrap_or("*"));
            ("read", vec![format!("mcp:{server}:{uri}")], Vec::new())
        }
        // A plugin's tool checks what it likes, which is mostly nothing.
        _ if name != "todowrite" && own_tools.iter().any(|own| own == name) => return Vec::new(),
        _ => (name, vec!["*".into()], Vec::new()),
    };
    let outside =
        reached.iter().filter_map(|path| folders.outside(path)).map(|folder| (OUTSIDE.into(), folder));
    outside.chain(patterns.into_iter().map(|pattern| (permission.into(), pattern))).collect()
}

/// A script's patterns, and the paths that it is seen to reach.
fn script(script: &str, folder: PathBuf, home: &Path) -> (Vec<String>, Vec<PathBuf>) {
    let (mut patterns, mut reached) = (Vec::new(), Vec::new());
    for shell::RuleCommand { text, words } in shell::commands(script) {
        if MOVERS.contains(&words[0]) || FILERS.contains(&words[0]) {
            reached.extend(words[1..].iter().filter_map(|word| named_path(word, &folder, home)));
        }
        if !MOVERS.contains(&words[0]) {
            patterns.push(text.into());
        }
    }
    reached.push(folder);
    (patterns, reached)
}

/// The path in a word, up to its first wildcard, unless the shell must work it out.
fn named_path(word: &str, folder: &Path, home: &Path) -> Option<PathBuf> {
    let bare =
        ['"', '\''].iter().find_map(|&quote| word.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(word);
    let fixed = bare.split(['?', '*', '[']).next()?;
    if word.starts_with('-') || fixed.is_empty() || fixed.contains(['$', '`']) {
        return None;
    }
    Some(match Path::new(fixed).strip_prefix("~") {
        Ok(rest) => path::join(home, rest.to_str()?),
        Err(_) => path::join(folder, fixed),
    })
}

impl Folders {
    pub fn absolute(&self, path: &str) -> PathBuf {
        path::join(&self.directory, path)
    }

    fn relative(&self, path: &Path) -> String {
        let climb = |(ups, base)| Some(Path::new(&"../".repeat(ups)).join(path.strip_prefix(base).ok()?));
        self.worktree.ancestors().enumerate().find_map(climb).unwrap_or_default().to_string_lossy().into()
    }

    /// The pattern for the folder of `path`, if that is outside the project.
    fn outside(&self, path: &Path) -> Option<String> {
        if path.starts_with(&self.directory)
            || self.worktree.parent().is_some() && path.starts_with(&self.worktree)
        {
            return None;
        }
        let folder = if path.is_dir() { path } else { path.parent()? };
        Some(folder.join("*").to_string_lossy().into())
    }
}
