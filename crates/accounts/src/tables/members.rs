//! The SQL for whom each app is shared with.

use std::collections::HashSet;

use easy_ext::ext;
use takeback_app::{AppRecord, ORIGINAL_APP, app_from_row, new_preview_key};
use takeback_error::Result;
use takeback_proto::{
    AppId, UserId,
    api::{Access, Member},
};
use takeback_record::{Columns, Json, Tables, Text};

use super::users::LABEL;

/// An app that one user has access to.
pub struct AccessibleApp {
    pub record: AppRecord,
    pub access: Access,
    pub maker_label: String,
}

#[ext(MemberRows)]
pub impl Tables<'_> {
    fn put_member(self, app: &AppId, user: &UserId, access: Access) -> Result<()> {
        let sql = "INSERT INTO members VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT (app, user) DO UPDATE SET access = ?3, view_key = ?4 WHERE members.access != ?3";
        self.run(sql, (Text(app), Text(user), Text(access), (access == Access::View).then(new_preview_key)))
    }

    /// The key of the user's read-only preview, if they are a viewer.
    fn view_key(self, app: &AppId, user: &UserId) -> Result<Option<String>> {
        let sql = format!("SELECT view_key FROM members WHERE app = {ORIGINAL_APP} AND user = ?2");
        Ok(self.one(&sql, (Text(app), Text(user)), |row| row.get(0))?.flatten())
    }

    fn rotate_view_keys(self, app: &AppId) -> Result<()> {
        let sql = "UPDATE members SET view_key = ? WHERE app = ? AND user = ? AND access = 'view'";
        let rotate = |member: Member| self.run(sql, (new_preview_key(), Text(app), Text(member.id)));
        self.members(app)?.into_iter().try_for_each(rotate)
    }

    fn remove_member(self, app: &AppId, user: &UserId) -> Result<()> {
        self.run("DELETE FROM members WHERE app = ? AND user = ?", (Text(app), Text(user)))
    }

    fn access(self, app: &AppId, user: &UserId) -> Result<Option<Access>> {
        let sql = format!("SELECT access FROM members WHERE app = {ORIGINAL_APP} AND user = ?2");
        self.one(&sql, (Text(app), Text(user)), |row| row.text("access"))
    }

    /// The maker is first.
    fn members(self, app: &AppId) -> Result<Vec<Member>> {
        let sql = format!(
            "SELECT id, name, {LABEL}, access FROM members JOIN users ON id = user WHERE app = {ORIGINAL_APP}
             ORDER BY access != 'own', name"
        );
        self.all(&sql, [Text(app)], |row| {
            Ok(Member {
                id: row.text("id")?,
                name: row.get("name")?,
                label: row.get("label")?,
                access: row.text("access")?,
            })
        })
    }

    /// The most recently changed app is first.
    fn apps_of(self, user: &UserId) -> Result<Vec<AccessibleApp>> {
        let sql = format!(
            "SELECT apps.*, mine.access, {LABEL} FROM members mine
                   JOIN apps ON apps.id = mine.app
                   JOIN members theirs ON theirs.app = mine.app AND theirs.access = 'own'
                   JOIN users ON users.id = theirs.user
                   WHERE mine.user = ? AND NOT deleted ORDER BY updated_at DESC, apps.rowid DESC"
        );
        self.all(&sql, [Text(user)], |row| {
            Ok(AccessibleApp {
                record: app_from_row(row)?,
                access: row.text("access")?,
                maker_label: row.get("label")?,
            })
        })
    }

    /// How full these apps' sandboxes were when they were last measured.
    fn sandbox_bytes(self, apps: &HashSet<AppId>) -> Result<u64> {
        let sql = "SELECT CAST(coalesce(sum(bytes), 0) AS BIGINT) FROM sandbox_sizes sizes
                   JOIN apps ON id = app AND apps.sandbox = sizes.sandbox WHERE app IN (SELECT value FROM json_each(?))";
        self.count(sql, [Json(apps)])
    }

    /// Counts the apps that are not in the bin: this maker's, or with `None` everybody's.
    fn count_apps(self, maker: Option<&UserId>) -> Result<u64> {
        let all = "SELECT count(*) FROM members JOIN apps ON id = app WHERE access = 'own' AND NOT deleted";
        match maker {
            Some(maker) => self.count(&format!("{all} AND user = ?"), [Text(maker)]),
            None => self.count(all, ()),
        }
    }
}
