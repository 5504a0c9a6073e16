//! The SQL for users.

use easy_ext::ext;
use takeback_error::Result;
use takeback_proto::{
    UserId,
    api::{Quota, User},
};
use takeback_record::{Columns, Json, Millis, Row, RowResult, Tables, Text, params};

/// The column `label` for a row of `users`: the name, with the start of the id if somebody else has that name.
pub(crate) const LABEL: &str = "users.name || CASE WHEN
    EXISTS (SELECT 1 FROM users other WHERE other.name = users.name COLLATE NOCASE AND other.id != users.id)
    THEN ' #' || substr(users.id, 1, 5) ELSE '' END AS label";

#[ext(UserRows)]
pub impl Tables<'_> {
    fn put_user(self, user: &User) -> Result<()> {
        self.run(
            "INSERT INTO users VALUES (?1, ?2, ?3, ?4, ?5, ?6, NULL, NULL)
             ON CONFLICT (id) DO UPDATE SET name = ?2, email = ?3, disabled = ?5",
            params![
                Text(&user.id),
                user.name,
                user.email,
                Text(user.role),
                user.disabled,
                Millis(user.created_at)
            ],
        )
    }

    fn user(self, id: &UserId) -> Result<Option<User>> {
        self.one(&format!("SELECT *, {LABEL} FROM users WHERE id = ?"), [Text(id)], user)
    }

    /// Oldest first.
    fn users(self) -> Result<Vec<User>> {
        self.all(&format!("SELECT *, {LABEL} FROM users ORDER BY rowid"), (), user)
    }

    fn count_users(self) -> Result<u64> {
        self.count("SELECT count(*) FROM users", ())
    }

    fn user_with_identity(self, identity: &str) -> Result<Option<User>> {
        self.one(&format!("SELECT *, {LABEL} FROM users WHERE identity = ?"), [identity], user)
    }

    fn set_identity(self, id: &UserId, identity: &str) -> Result<()> {
        self.run("UPDATE users SET identity = ? WHERE id = ?", (identity, Text(id)))
    }

    fn own_quota(self, id: &UserId) -> Result<Option<Quota>> {
        let sql = "SELECT quota FROM users WHERE id = ? AND quota IS NOT NULL";
        self.one(sql, [Text(id)], |row| Ok(row.get::<_, Json<_>>(0)?.0))
    }

    fn set_own_quota(self, id: &UserId, quota: Option<Quota>) -> Result<()> {
        self.run("UPDATE users SET quota = ? WHERE id = ?", (quota.map(Json), Text(id)))
    }

    /// The user's own apps pass to `heir`.
    fn remove_user(self, id: &UserId, heir: &UserId) -> Result<()> {
        let sql = "DELETE FROM members WHERE user = ? AND app IN (SELECT app FROM members WHERE user = ? AND access = 'own')";
        self.run(sql, (Text(heir), Text(id)))?;
        let sql = "UPDATE members SET user = ? WHERE user = ? AND access = 'own'";
        self.run(sql, (Text(heir), Text(id)))?;
        self.run("DELETE FROM members WHERE user = ?", [Text(id)])?;
        self.run("DELETE FROM users WHERE id = ?", [Text(id)])
    }
}

pub(crate) fn user(row: &Row) -> RowResult<User> {
    Ok(User {
        id: row.text("id")?,
        name: row.get("name")?,
        label: row.get("label")?,
        email: row.get("email")?,
        role: row.text("role")?,
        disabled: row.get("disabled")?,
        created_at: row.time("created_at")?,
    })
}
