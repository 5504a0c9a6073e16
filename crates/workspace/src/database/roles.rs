//! Roles belong to the cluster and not to one database, so swapping databases does not change them.
//!
//! A dump lists them as statements, one for each fact. Loading it adds only the roles that are missing, marked
//! as staged. The rest happens when the loaded database goes live.

use std::collections::HashSet;

use takeback_error::Result;
use takeback_rows::literal;
use tokio_postgres::Client;

use super::{
    server::await_reply,
    sql::{self, Cells, fill_template},
};

/// The comment on a role that only the staged database needs. No dump lists such a role.
const STAGED_MARK: &str = "takeback: staged";

/// Something that is true of a role, such as `ALTER ROLE web LOGIN;`.
pub struct Fact {
    pub statement: String,
    /// The statement that reverses it. `None` for the roles of a hosting service, which are not ours to change.
    pub undo: Option<String>,
}

/// The statements that make the cluster's roles those of a snapshot.
#[derive(Default)]
pub struct Changes {
    pub alterations: Vec<String>,
    /// They can run only once the old database, where these roles may own things, is gone.
    pub drops: Vec<String>,
}

pub async fn facts(client: &Client) -> Result<Vec<Fact>> {
    // Only a superuser may read the passwords' hashes.
    let roles = if sql::is_superuser(client).await? { "pg_authid" } else { "pg_roles" };
    let query =
        fill_template(include_str!("sql/roles.sql"), &[("roles", roles), ("staged", &literal(STAGED_MARK))]);
    let rows = await_reply(client.query_typed(&query, &[])).await?;
    rows.iter().map(|row| Ok(Fact { statement: row.cell(0)?, undo: row.cell(1)? })).collect()
}

/// The statements that add the roles which the cluster lacks.
pub async fn stage(client: &Client, wanted: &[String], is_superuser: bool) -> Result<Vec<String>> {
    let present: HashSet<_> =
        sql::query_texts(client, "SELECT quote_ident(rolname) FROM pg_roles").await?.into_iter().collect();
    let missing = wanted.iter().filter_map(|fact| created_by(fact)).filter(|name| !present.contains(*name));
    let create = |name: &str| {
        // Some objects, such as event triggers, can belong only to a superuser.
        let is_super = is_superuser && wanted.contains(&format!("ALTER ROLE {name} SUPERUSER;"));
        let attribute = if is_super { "SUPERUSER" } else { "" };
        format!("CREATE ROLE {name} {attribute}; COMMENT ON ROLE {name} IS {};", literal(STAGED_MARK))
    };
    Ok(missing.map(create).collect())
}

/// The statements that remove what [`stage`] added for a database that never went live.
pub async fn unstage(client: &Client) -> Result<Vec<String>> {
    let mark = literal(STAGED_MARK);
    let query = format!(
        "SELECT format('DROP ROLE %I', rolname) FROM pg_roles WHERE shobj_description(oid, 'pg_authid') = {mark}"
    );
    sql::query_texts(client, &query).await
}

pub fn changes(present: &[Fact], wanted: &[String]) -> Changes {
    let (mut changes, is_wanted) = (Changes::default(), wanted.iter().collect::<HashSet<_>>());
    for fact in present.iter().rev().filter(|fact| !is_wanted.contains(&fact.statement)) {
        let list =
            if created_by(&fact.statement).is_some() { &mut changes.drops } else { &mut changes.alterations };
        list.extend(fact.undo.clone());
    }
    let is_present: HashSet<_> = present.iter().map(|fact| &fact.statement).collect();
    for fact in wanted.iter().filter(|fact| !is_present.contains(fact)) {
        changes.alterations.push(match created_by(fact) {
            Some(staged) => format!("COMMENT ON ROLE {staged} IS NULL"),
            None => fact.clone(),
        });
    }
    changes
}

/// The role's name, quoted as it is in the statement.
fn created_by(statement: &str) -> Option<&str> {
    statement.strip_prefix("CREATE ROLE ")?.strip_suffix(';')
}
