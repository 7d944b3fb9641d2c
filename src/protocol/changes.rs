//! What has changed in a session's git repository.
//!
//! | Route | Query | Returns |
//! |---|---|---|
//! | `GET /v1/changes` | `session`, `since` | [`ChangeList`] |
//! | `GET /v1/changes/file` | the same, `id` and `context` | [`FileDiff`] |

use super::card::Diff;
use serde::{Deserialize, Serialize};

/// What the files as they are now are compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Since {
    /// The files when the last turn began.
    Turn,
    /// The files when the first turn began.
    Session,
    Commit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ChangeList {
    /// The top folder of the repository.
    pub root: String,
    /// When the files that are compared with were read, as Unix time in milliseconds. None for a commit.
    pub from: Option<u64>,
    /// Such as `4 files, +120 −31`.
    pub summary: String,
    /// What the list leaves out, or may hold of others' work.
    pub notes: Vec<String>,
    /// By path.
    pub files: Vec<ChangedFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ChangedFile {
    /// Names it in a request for its diff.
    pub id: String,
    /// From the root, escaped.
    pub path: String,
    pub status: FileStatus,
    /// The path that a renamed file had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub from: Option<String>,
    /// Lines. Both are 0 for a file that is binary or was not read.
    pub added: usize,
    pub removed: usize,
    /// What the counts do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FileDiff {
    pub diff: Diff,
    /// An image as it was and as it is, each as a `data:` URL.
    pub old_image: Option<String>,
    pub new_image: Option<String>,
}
