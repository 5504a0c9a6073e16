//! The SQL for tokens and invitations. Queries ignore those that have expired.

use easy_ext::ext;
use jiff::Timestamp;
use takeback_error::Result;
use takeback_proto::{
    InviteId, TokenId, UserId,
    api::{Invite, Token},
};
use takeback_record::{Columns, Millis, Row, RowResult, Tables, Text, params};

use crate::credential::Credential;

#[ext(TokenRows)]
pub impl Tables<'_> {
    fn add_token(self, user: &UserId, token: &Token, [digest, cookie]: [Credential; 2]) -> Result<()> {
        self.run(
            "DELETE FROM tokens WHERE user = ? AND expires_at <= ?",
            (Text(user), Millis(token.created_at)),
        )?;
        self.run(
            "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, NULL, ?)",
            params![
                Text(&token.id),
                Text(user),
                digest.0,
                cookie.0,
                Text(token.kind),
                token.name,
                Millis(token.created_at),
                token.expires_at.map(Millis),
            ],
        )
    }

    /// The token that this credential stands for, and its user.
    fn find_token(self, credential: Credential, now: Timestamp) -> Result<Option<(UserId, Token)>> {
        let sql = "SELECT * FROM tokens WHERE (digest = ?1 OR cookie_digest = ?1) AND coalesce(expires_at > ?2, TRUE)";
        self.one(sql, (credential.0, Millis(now)), |row| Ok((row.text("user")?, token(row)?)))
    }

    /// Newest first.
    fn tokens(self, user: &UserId, now: Timestamp) -> Result<Vec<Token>> {
        let sql =
            "SELECT * FROM tokens WHERE user = ? AND coalesce(expires_at > ?, TRUE) ORDER BY rowid DESC";
        self.all(sql, (Text(user), Millis(now)), token)
    }

    fn note_token_use(self, id: &TokenId, at: Timestamp) -> Result<()> {
        self.run("UPDATE tokens SET used_at = ? WHERE id = ?", (Millis(at), Text(id)))
    }

    /// Returns whether the user had it.
    fn remove_token(self, user: &UserId, id: &TokenId) -> Result<bool> {
        let sql = "DELETE FROM tokens WHERE user = ? AND id = ? RETURNING id";
        Ok(self.one(sql, (Text(user), Text(id)), |_| Ok(()))?.is_some())
    }

    fn add_invite(self, invite: &Invite, code: Credential, now: Timestamp) -> Result<()> {
        self.run("DELETE FROM invites WHERE expires_at <= ?", [Millis(now)])?;
        self.run(
            "INSERT INTO invites VALUES (?, ?, ?, ?)",
            params![Text(&invite.id), code.0, invite.note, Millis(invite.expires_at)],
        )
    }

    /// Newest first.
    fn invites(self, now: Timestamp) -> Result<Vec<Invite>> {
        self.all("SELECT * FROM invites WHERE expires_at > ? ORDER BY rowid DESC", [Millis(now)], |row| {
            Ok(Invite { id: row.text("id")?, note: row.get("note")?, expires_at: row.time("expires_at")? })
        })
    }

    /// Deletes the invitation with this code. Returns whether it was there and still valid.
    fn use_invite(self, code: Credential, now: Timestamp) -> Result<bool> {
        let sql = "DELETE FROM invites WHERE digest = ? AND expires_at > ? RETURNING id";
        Ok(self.one(sql, (code.0, Millis(now)), |_| Ok(()))?.is_some())
    }

    /// Returns whether it was there.
    fn remove_invite(self, id: &InviteId) -> Result<bool> {
        Ok(self.one("DELETE FROM invites WHERE id = ? RETURNING id", [Text(id)], |_| Ok(()))?.is_some())
    }
}

fn token(row: &Row) -> RowResult<Token> {
    Ok(Token {
        id: row.text("id")?,
        kind: row.text("kind")?,
        name: row.get("name")?,
        created_at: row.time("created_at")?,
        used_at: row.maybe_time("used_at")?,
        expires_at: row.maybe_time("expires_at")?,
    })
}
