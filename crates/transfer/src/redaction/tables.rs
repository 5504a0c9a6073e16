//! The SQL that takes a text out of an app's rows.

use std::collections::HashMap;

use easy_ext::ext;
use serde_json::Value;
use takeback_app::MakerRows;
use takeback_error::Result;
use takeback_history::Redactor;
use takeback_proto::{AppId, Sha, UserId, api::OtherApp};
use takeback_record::{Columns, Edit, Json, Schema, Tables, Text};
use takeback_workspace::{each_text, is_structure};

#[ext(RedactionRows)]
pub(crate) impl Tables<'_> {
    /// Returns whether the text was anywhere.
    fn erase(self, schema: &Schema, app: &AppId, redactor: &Redactor) -> Result<bool> {
        let in_json = |json: &str| {
            let old: Value = serde_json::from_str(json).ok()?;
            let mut new = old.clone();
            each_text(&mut new, is_structure, &|text| {
                redactor.words(text).into_iter().for_each(|left| *text = left)
            });
            (new != old).then(|| new.to_string())
        };
        let mut found = self.erase_in_streamed_words(app, redactor)?;
        self.drop_originals_holding(app, redactor)?;
        let in_text = |text: &str| redactor.words(text);
        for table in schema.tables() {
            for (columns, change) in [(table.text, &in_text), (table.json, &in_json)] as [(_, Edit); 2] {
                for column in columns {
                    found |= self.edit_column(app, table.name, column, change)?;
                }
            }
        }
        // An address is made from the app's name, and can have no brackets.
        found |= self
            .edit_column(app, "sites", "name", &|name| redactor.words(name).map(|_| format!("app-{app}")))?;
        Ok(found | self.edit_column(app, "working_copies", "image", &|image| redactor.data(image))?)
    }

    /// Replaces object ids in every text column of every table that has an `app`, so that none can be forgotten.
    /// `remotes` is left alone, because a remote still has the old commits.
    fn rename_objects(self, schema: &Schema, app: &AppId, renamed: &HashMap<Sha, Sha>) -> Result<()> {
        let rename = |text: &str| {
            let mut shas =
                text.split(|letter: char| !letter.is_ascii_hexdigit()).filter(|word| word.len() == 40);
            let replace =
                |text: String, old: &str| match old.parse().ok().and_then(|sha: Sha| renamed.get(&sha)) {
                    Some(new) => text.replace(old, &new.to_string()),
                    None => text,
                };
            let first = shas.next()?;
            Some(shas.fold(replace(text.into(), first), replace)).filter(|new| new != text)
        };
        for table in schema.tables().iter().filter(|table| table.name != "remotes") {
            for column in self.columns(table.name)?.iter().filter(|column| column.is_text) {
                self.edit_column(app, table.name, &column.name, &rename)?;
            }
        }
        Ok(())
    }

    fn memories(self, app: &AppId) -> Result<Vec<Sha>> {
        let sql = "SELECT DISTINCT memory FROM turns WHERE app = ? AND memory IS NOT NULL";
        self.all(sql, [Text(app)], |row| row.text("memory"))
    }

    fn drop_memory(self, app: &AppId, memory: Sha) -> Result<()> {
        let sql = "UPDATE turns SET memory = NULL, session = NULL WHERE app = ? AND memory = ?";
        self.run(sql, (Text(app), Text(memory)))
    }

    fn drop_thumbnails(self, app: &AppId, versions: impl Iterator<Item = Sha>) -> Result<()> {
        for version in versions {
            self.run(
                "UPDATE reports SET thumbnail = NULL WHERE app = ? AND version = ?",
                (Text(app), Text(version)),
            )?;
        }
        let sql = "DELETE FROM thumbnails WHERE app = ?1
                   AND digest NOT IN (SELECT thumbnail FROM reports WHERE app = ?1 AND thumbnail IS NOT NULL)";
        self.run(sql, [Text(app)])
    }

    /// The apps with the same maker as `app` that have the text in a prompt.
    fn apps_prompted_with(self, app: &AppId, text: &str) -> Result<Vec<OtherApp>> {
        let sql =
            "SELECT id, name FROM members JOIN apps ON id = members.app WHERE user = ? AND access = 'own'
                   AND EXISTS (SELECT 1 FROM turns WHERE turns.app = apps.id AND replace(prompt, ?, '') != prompt)";
        self.all(sql, (Text(self.maker_of(app)?), text), |row| {
            Ok(OtherApp { id: row.text("id")?, name: row.get("name")? })
        })
    }

    /// The apps that share this one's first version, as forks do, each with its maker.
    fn relatives(self, app: &AppId) -> Result<Vec<(AppId, UserId)>> {
        // A redaction can change that version's sha, but not its time.
        let sql =
            "SELECT members.app, user FROM members JOIN versions ON versions.app = members.app AND number = 0
                   WHERE access = 'own' AND members.app != ?1
                   AND created_at = (SELECT created_at FROM versions WHERE app = ?1 AND number = 0)";
        self.all(sql, [Text(app)], |row| Ok((row.text("app")?, row.text("user")?)))
    }

    /// Whether the whole text is in any of the columns that [`erase`](Self::erase) edits.
    fn mentions(self, schema: &Schema, app: &AppId, redactor: &Redactor) -> Result<bool> {
        let declared =
            schema.tables().iter().flat_map(|table| [(table.name, table.text), (table.name, table.json)]);
        for (table, columns) in declared.chain([("working_copies", &["image"][..])]) {
            for column in columns {
                let sql =
                    format!(r#"SELECT "{column}" FROM {table} WHERE app = ? AND "{column}" IS NOT NULL"#);
                let holds = self
                    .all(&sql, [Text(app)], |row| Ok(redactor.data(row.get_ref(0)?.as_str()?).is_some()))?;
                if holds.contains(&true) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn purges(self) -> Result<Vec<AppId>> {
        self.all("SELECT app FROM purges", (), |row| row.text("app"))
    }

    fn set_purge_due(self, app: &AppId, is_due: bool) -> Result<()> {
        let sql = if is_due {
            "INSERT INTO purges VALUES (?) ON CONFLICT DO NOTHING"
        } else {
            "DELETE FROM purges WHERE app = ?"
        };
        self.run(sql, [Text(app)])
    }

    /// A PDF or a workbook cannot be edited, so only its redacted text is kept.
    fn drop_originals_holding(self, app: &AppId, redactor: &Redactor) -> Result<()> {
        let sql = "SELECT number, text FROM attached_files WHERE app = ? AND text IS NOT NULL";
        let holders = self.all(sql, [Text(app)], |row| {
            redactor.words(row.get_ref("text")?.as_str()?).map(|_| row.get::<_, i64>("number")).transpose()
        })?;
        let sql = "UPDATE attached_files SET content = NULL WHERE number = ?";
        holders.into_iter().flatten().try_for_each(|number| self.run(sql, [number]))
    }

    /// An answer is stored as it came, so the text may lie across several events.
    fn erase_in_streamed_words(self, app: &AppId, redactor: &Redactor) -> Result<bool> {
        let sql = "SELECT id, turn || (body ->> 'type') AS stream, body FROM events
                   WHERE app = ? AND body ->> 'type' IN ('text', 'thought') ORDER BY stream, id";
        let mut parts: Vec<(i64, String, Json<Value>)> =
            self.all(sql, [Text(app)], |row| Ok((row.get("id")?, row.get("stream")?, row.get("body")?)))?;
        let mut found = false;
        for stream in parts.chunk_by_mut(|a, b| a.1 == b.1) {
            let texts: Vec<_> =
                stream.iter().map(|(.., body)| body.0["text"].as_str().unwrap_or_default()).collect();
            let left = redactor.words_in_parts(&texts);
            for ((id, _, body), left) in stream.iter_mut().zip(left).filter(|(_, left)| left.is_some()) {
                body.0["text"] = left.into();
                self.run("UPDATE events SET body = ? WHERE app = ? AND id = ?", (&*body, Text(app), *id))?;
                found = true;
            }
        }
        Ok(found)
    }
}
