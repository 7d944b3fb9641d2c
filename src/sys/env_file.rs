//! Files of `NAME=value` lines, as in `/etc/default`. Nothing in a value is expanded but a leading `~/`.

use super::{Context, Error, Result, file};
use std::env;
use std::path::Path;

const LIMIT: usize = 1 << 20;

/// A line's name and value: `None` for a comment or a blank line.
fn parse(line: &str) -> Result<Option<(&str, &str)>, &'static str> {
    let line = line.trim_start_matches('\u{feff}').trim();
    // A comment would hide every setting after it.
    if line.contains('\r') {
        return Err("it ends in CR alone; save the file with LF or CRLF line ends");
    }
    if line.is_empty() || line.starts_with('#') {
        return Ok(None);
    }
    let exported = line.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t']));
    let (name, value) = exported.unwrap_or(line).split_once('=').ok_or("write NAME=value")?;
    let (name, value) = (name.trim(), value.trim());
    if name.is_empty()
        || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        || value.contains('\0')
    {
        return Err("write NAME=value");
    }
    let value = match value.chars().next().filter(|c| matches!(c, '"' | '\'')) {
        Some(quote) => match value[1..].split_once(quote).ok_or("the quote is not closed")? {
            (value, rest) if rest.is_empty() || rest.trim_start().starts_with('#') => value,
            _ => return Err("only a comment may follow the closing quote"),
        },
        None => value
            .match_indices('#')
            .find(|(at, _)| value[..*at].ends_with([' ', '\t']))
            .map_or(value, |(at, _)| value[..at].trim_end()),
    };
    Ok(Some((name, value)))
}

/// The variables that a file sets, each with its last value. An empty one counts as unset.
pub fn read(path: &Path) -> Result<Vec<(String, String)>> {
    // Its target may be on a disk that is not mounted yet, and hold a setting that turns something off.
    if path.is_symlink() && !path.exists() {
        let cause =
            format!("{} links to {}, which is not there", path.display(), file::resolve(path).display());
        return Err(Error::new(cause, "restore that file, or remove the link"));
    }
    let mut variables = Vec::<(String, String)>::new();
    for (index, line) in file::read_text(path, LIMIT)?.unwrap_or_default().lines().enumerate() {
        if let Some((name, value)) =
            parse(line).context(format_args!("{}, line {}", path.display(), index + 1))?
        {
            variables.retain(|(earlier, _)| earlier != name);
            match value.strip_prefix("~/").zip(env::home_dir()) {
                Some((rest, home)) => variables.push((name.into(), home.join(rest).to_string_lossy().into())),
                None if value.is_empty() => {}
                None => variables.push((name.into(), value.into())),
            }
        }
    }
    Ok(variables)
}

/// `text` with these variables set, and every other line as it was.
pub fn with(text: &str, variables: &[(String, String)]) -> Result<String> {
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    for (name, value) in variables {
        let spellings = ["", "\"", "'"].map(|quote| format!("{name}={quote}{value}{quote}"));
        let reads_back =
            |line: &String| !line.contains(['\n', '\r']) && parse(line) == Ok(Some((name, value)));
        let line = spellings
            .into_iter()
            .find(reads_back)
            .ok_or_else(|| format!("cannot store {value:?} as {name}"))?;
        match lines.iter_mut().rfind(|old| matches!(parse(old), Ok(Some((old_name, _))) if old_name == name))
        {
            Some(old) if reads_back(old) => {}
            Some(old) => *old = line,
            None => lines.push(line),
        }
    }
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Ok(if lines.iter().eq(text.lines()) { text.into() } else { lines.join(ending) + ending })
}

/// Sets a variable that is not set, or adds to `PATH`. No other thread may be running.
#[allow(unsafe_code)]
pub fn apply(name: &str, value: &str) {
    let value = match env::var(name) {
        Ok(path) if name == "PATH" => format!("{path}:{value}"),
        Ok(_) => return,
        Err(_) => value.into(),
    };
    // SAFETY: with no other thread, nothing reads the environment meanwhile.
    unsafe { env::set_var(name, value) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_read_as_people_write_them() {
        for line in ["A=b c", "\u{feff}A=b c\r", "export\tA=\"b c\"", " A = 'b c' # why", "A=b c\t# why"] {
            assert_eq!(parse(line), Ok(Some(("A", "b c"))), "{line:?}");
        }
        assert!(
            ["A", "=b", "A B=c", "A=\"b", "A='b' C=d", "# why\rA=b"].iter().all(|line| parse(line).is_err())
        );
    }

    #[test]
    fn setting_a_variable_keeps_the_other_lines() {
        let variables = [("A", "2"), ("B", "it's # odd")].map(|(name, value)| (name.into(), value.into()));
        let text = with("# mine\r\nA=1\r\nC=3", &variables).unwrap();
        assert_eq!(text, "# mine\r\nA=2\r\nC=3\r\nB=\"it's # odd\"\r\n");
        assert_eq!(with(&text, &variables).unwrap(), text);
    }
}
