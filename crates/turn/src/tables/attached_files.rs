//! The SQL for attached files and their extracted text.

use easy_ext::ext;
use takeback_error::Result;
use takeback_extract::Extracted;
use takeback_proto::{AppId, AttachmentId, Sha, api::AttachedFile};
use takeback_record::{Columns, Json, Row, RowResult, Tables, Text};

/// The database answers this without reading the large columns.
const DESCRIBE: &str = "SELECT id, name, is_image, warning, length(content) AS bytes,
                        octet_length(text) AS text_bytes FROM attached_files";

/// A file's description, with the sizes of the parts that it has.
pub(crate) struct StoredFile {
    pub file: AttachedFile,
    pub original_bytes: Option<u64>,
    pub text_bytes: Option<u64>,
}

#[ext(AttachedFileRows)]
pub(crate) impl Tables<'_> {
    fn add_attached_file(
        self,
        app: &AppId,
        name: &str,
        content: &[u8],
        is_image: bool,
        Extracted { text, warning }: &Extracted,
    ) -> Result<AttachmentId> {
        let id = AttachmentId::random();
        let sql = "INSERT INTO attached_files (app, id, name, is_image, warning, text, content)
                   VALUES (?, ?, ?, ?, ?, ?, ?)";
        self.run(sql, (Text(app), Text(&id), name, is_image, warning, text, content)).map(|()| id)
    }

    fn attached_file(self, app: &AppId, id: &AttachmentId) -> Result<Option<StoredFile>> {
        self.one(&format!("{DESCRIBE} WHERE app = ? AND id = ?"), (Text(app), Text(id)), stored_file)
    }

    /// Oldest first.
    fn attached_files(self, app: &AppId) -> Result<Vec<StoredFile>> {
        self.all(&format!("{DESCRIBE} WHERE app = ? ORDER BY number"), [Text(app)], stored_file)
    }

    /// The files with exactly these bytes.
    fn attached_files_holding(self, app: &AppId, content: &[u8]) -> Result<Vec<StoredFile>> {
        let sql = format!("{DESCRIBE} WHERE app = ? AND length(content) = ? AND content = ?");
        self.all(&sql, (Text(app), content.len() as i64, content), stored_file)
    }

    fn attached_content(self, app: &AppId, id: &AttachmentId) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT content FROM attached_files WHERE app = ? AND id = ?";
        Ok(self.one(sql, (Text(app), Text(id)), |row| row.get(0))?.flatten())
    }

    fn attached_text(self, app: &AppId, id: &AttachmentId) -> Result<Option<String>> {
        let sql = "SELECT text FROM attached_files WHERE app = ? AND id = ?";
        Ok(self.one(sql, (Text(app), Text(id)), |row| row.get(0))?.flatten())
    }

    fn remove_attached_file(self, app: &AppId, id: &AttachmentId) -> Result<()> {
        self.run("DELETE FROM attached_files WHERE app = ? AND id = ?", (Text(app), Text(id)))
    }

    /// The files of each finished turn that had any, oldest first, with the version that the turn belongs to.
    /// A turn from before the present conversation belongs to none.
    fn files_of_turns(self, app: &AppId) -> Result<Vec<(Option<Sha>, Vec<AttachedFile>)>> {
        let sql = "SELECT CASE WHEN forgotten THEN NULL WHEN status = 'accepted' THEN sha ELSE base END AS anchor, attachments FROM turns
                   WHERE app = ? AND attachments != '[]' AND finished_at IS NOT NULL ORDER BY number";
        self.all(sql, [Text(app)], |row| {
            Ok((row.maybe_text("anchor")?, row.get::<_, Json<_>>("attachments")?.0))
        })
    }
}

fn stored_file(row: &Row) -> RowResult<StoredFile> {
    let size = |column| row.get::<_, Option<i64>>(column).map(|size| size.map(i64::unsigned_abs));
    let (original_bytes, text_bytes) = (size("bytes")?, size("text_bytes")?);
    let file = AttachedFile {
        id: row.text("id")?,
        name: row.get("name")?,
        bytes: original_bytes.unwrap_or(0),
        is_image: row.get("is_image")?,
        has_text: text_bytes.is_some(),
        warning: row.get("warning")?,
    };
    Ok(StoredFile { file, original_bytes, text_bytes })
}
