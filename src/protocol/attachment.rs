//! Files that go with a message, and the images of a chat. Both travel in pieces, in standard base64, so
//! that a slow link finishes each request in time and a cut one loses little.
//!
//! | Route | Body | Response |
//! |---|---|---|
//! | `POST /v1/attachment` | [`Upload`] | [`Uploaded`] |
//! | `DELETE /v1/attachment` | [`Discard`] | `{}` |
//! | `POST /v1/chat/image` | [`ImageQuery`] | [`ImagePiece`] |
//!
//! A message carries an attachment as one line with its path, which is how a chat finds it again.

use super::SessionId;
use serde::{Deserialize, Serialize};

/// How the line for an attachment starts.
pub const LINE_START: &str = "Attached: ";

/// Made by the client: 32 hex digits, so it is safe in a path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct AttachmentId(String);

impl TryFrom<String> for AttachmentId {
    type Error = &'static str;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        let is_valid = id.len() == 32 && id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        is_valid.then_some(Self(id)).ok_or("an attachment's id is 32 lower-case hex digits")
    }
}

impl AttachmentId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// An attachment of a message in a chat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Attachment {
    #[cfg_attr(test, ts(as = "String"))]
    pub id: AttachmentId,
    pub name: String,
}

impl Attachment {
    /// The attachment that this line of a message stands for.
    pub fn from_line(line: &str) -> Option<Self> {
        let (folder, name) =
            line.strip_prefix(LINE_START)?.trim_end().trim_end_matches('"').rsplit_once('/')?;
        let id = folder.rsplit_once("attachments/")?.1.to_owned().try_into().ok()?;
        (name == file_name(name)).then(|| Self { id, name: name.into() })
    }
}

/// A name that means nothing to a shell or an input box, and is never hidden. A long one keeps its end.
pub fn file_name(given: &str) -> String {
    let plain = |c: char| if c.is_alphanumeric() || matches!(c, '.' | '-') { c } else { '_' };
    let ending: Vec<_> = given.chars().rev().take(60).map(plain).collect();
    let name: String = ending.into_iter().rev().collect();
    match name.trim_start_matches(['.', '-']) {
        "" => "file".into(),
        name => name.into(),
    }
}

/// One piece of a file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Upload {
    pub id: AttachmentId,
    pub name: String,
    /// Of the whole file.
    pub size: u64,
    /// A piece that does not start where the stored part ends is not taken.
    pub offset: u64,
    pub data: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Uploaded {
    /// The offset of the next piece. The file is whole when this is its size.
    pub received: u64,
}

/// Removes an attachment.
#[derive(Debug, Serialize, Deserialize)]
pub struct Discard {
    pub id: AttachmentId,
}

/// Asks for a piece of an image.
#[derive(Debug, Serialize, Deserialize)]
pub struct ImageQuery {
    pub of: ImageSource,
    #[serde(default)]
    pub offset: usize,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ImageSource {
    Attachment(AttachmentId),
    Item { session: SessionId, key: String },
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ImagePiece {
    pub media_type: String,
    /// Of the whole image.
    pub size: usize,
    /// Only the last is padded, so pieces can be joined as they are.
    pub data: String,
    /// The offset of the next piece, if there is one.
    pub next: Option<usize>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_in_its_folder_and_a_line_gives_it_back() {
        for (given, stored) in
            [("../../a b.png", "_.._a_b.png"), ("..", "file"), ("-é\"#\n$.txt", "é____.txt")]
        {
            assert_eq!(file_name(given), stored);
            let line = format!("{LINE_START}@\"/h/reins-attachments/{}/{stored}\" ", "a".repeat(32));
            assert_eq!(Attachment::from_line(&line).unwrap().name, stored);
        }
        assert!(file_name(&format!("{}.jpeg", "𠀀".repeat(300))).len() < 255);
        assert_eq!(Attachment::from_line("Attached: /h/attachments/../token"), None);
    }
}
