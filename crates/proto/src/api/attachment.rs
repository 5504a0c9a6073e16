use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::AttachmentId;

/// A file for the agent to read. It is not part of any version, so it is never built, pushed or published.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AttachedFile {
    pub id: AttachmentId,
    pub name: String,
    pub bytes: u64,
    /// A PNG, JPEG, GIF or WebP file, which the agent is shown as a picture.
    pub is_image: bool,
    /// Whether text was extracted. `GET /attachments/{attachment}/text` has it.
    pub has_text: bool,
    /// Why there is no text, or what may be wrong with it.
    pub warning: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AttachedFiles {
    /// Oldest first.
    pub attachments: Vec<AttachedFile>,
}
