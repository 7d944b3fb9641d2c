//! Where Claude Code (2.1.358) does not write exactly what an edit says.

use crate::agents::tools::{self, ToolInput};
use crate::protocol::hook::Subject;
use std::cell::LazyCell;

/// It deletes a line's end along with the text before it, which joins two lines.
pub fn delete_line_ends(subject: &mut Subject, _: &mut ToolInput) {
    let Some((text, edits)) = tools::replacements(subject) else { return };
    let text = LazyCell::new(|| text.replace("\r\n", "\n"));
    for edit in edits.iter_mut().filter(|edit| edit.new.is_empty() && !edit.old.is_empty()) {
        let longer = format!("{}\n", edit.old);
        if !edit.old.ends_with('\n') && text.contains(&longer) {
            edit.old = longer;
        }
    }
}
