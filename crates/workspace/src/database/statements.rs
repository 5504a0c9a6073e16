//! Classifying the statements of a dump, by the way that `pg_dump` words them.

use takeback_rows::literal;

use super::sql::fill_template;

/// When a statement runs, if at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It runs in the dump's order.
    Definition,
    /// Part of a sequence's or a large object's content.
    Data,
    /// `pg_dump` loads large objects in a transaction of their own.
    TransactionControl,
    /// It empties the search path, where the app's functions would not find each other.
    SearchPath,
    /// Release 0.1.0 copied a database's setting through the session, where it must not stay.
    OldSetting,
    /// Release 0.1.0 dumped in the database's `client_encoding`, but the client speaks only UTF-8.
    Encoding,
    Refresh,
    /// These come last, so that they don't fire during the load.
    EventTrigger,
    /// It describes the machine that the dump came from.
    Skipped,
}

const KINDS: &[(&str, Kind)] = &[
    ("SELECT pg_catalog.setval(", Kind::Data),
    ("SELECT pg_catalog.lo_create(", Kind::Data),
    ("SELECT pg_catalog.lo_open(", Kind::Data),
    ("SELECT pg_catalog.lowrite(", Kind::Data),
    ("SELECT pg_catalog.lo_close(", Kind::Data),
    ("BEGIN;", Kind::TransactionControl),
    ("COMMIT;", Kind::TransactionControl),
    ("SELECT pg_catalog.set_config('search_path'", Kind::SearchPath),
    ("DO 'BEGIN PERFORM set_config(", Kind::OldSetting),
    ("DO E'BEGIN PERFORM set_config(", Kind::OldSetting),
    ("SET client_encoding = ", Kind::Encoding),
    ("REFRESH MATERIALIZED VIEW ", Kind::Refresh),
    ("CREATE EVENT TRIGGER ", Kind::EventTrigger),
    ("ALTER EVENT TRIGGER ", Kind::EventTrigger),
    ("COMMENT ON EVENT TRIGGER ", Kind::EventTrigger),
    ("SET default_tablespace ", Kind::Skipped),
    ("SET transaction_timeout ", Kind::Skipped),
];

pub fn kind(sql: &str) -> Kind {
    KINDS.iter().find(|(start, _)| sql.starts_with(start)).map_or(Kind::Definition, |&(_, kind)| kind)
}

/// The statement as a role that is no superuser can run it. Neon grants its own roles what they need by itself.
pub fn without_superuser(sql: String) -> Option<String> {
    let is_privilege = starts_with_any(&sql, &["GRANT ", "REVOKE ", "ALTER DEFAULT PRIVILEGES "]);
    let names_neons_role =
        || sql.split([' ', ';']).any(|word| ["neon_superuser", "cloud_admin"].contains(&word));
    if is_privilege && names_neons_role() {
        return None;
    }
    let changes_role = starts_with_any(&sql, &["SET SESSION AUTHORIZATION", "RESET SESSION AUTHORIZATION"]);
    Some(if changes_role { sql.replacen("SESSION AUTHORIZATION", "ROLE", 1) } else { sql })
}

/// Whether the database is usable without this statement: it creates nothing that holds rows, and restricts no
/// access.
pub fn is_optional(sql: &str) -> bool {
    const STARTS: &[&str] =
        &["CREATE INDEX ", "CREATE UNIQUE INDEX ", "ALTER INDEX ", "COMMENT ON ", "REFRESH ", "UPDATE ONLY "];
    const ALTERATIONS: &[&str] =
        &[" ADD CONSTRAINT ", " VALIDATE CONSTRAINT ", " CLUSTER ON ", " REPLICA IDENTITY "];
    starts_with_any(sql, STARTS)
        || sql.starts_with("ALTER ") && ALTERATIONS.iter().any(|words| sql.contains(words))
}

/// Another way to the same result, for a statement that PostgreSQL has refused.
pub fn fallback(sql: &str) -> Option<String> {
    let body = sql.strip_prefix("ALTER ")?.strip_suffix(';')?;
    let foreign_key = body.strip_prefix("TABLE ").and_then(|rest| rest.split_once("\n    ADD CONSTRAINT "));
    let block = match foreign_key.filter(|(_, clause)| clause.contains(" FOREIGN KEY (")) {
        Some((table, clause)) => {
            let (holder, clause) = (literal(table.trim_start_matches("ONLY ")), literal(clause));
            fill_template(
                include_str!("sql/force_foreign_key.sql"),
                &[("holder", &holder), ("clause", &clause)],
            )
        }
        None => {
            let (owner, statement) = (literal(body.rsplit_once(" OWNER TO ")?.1), literal(sql));
            fill_template(
                include_str!("sql/force_owner.sql"),
                &[("owner", &owner), ("statement", &statement)],
            )
        }
    };
    Some(format!("DO {}", literal(&block)))
}

fn starts_with_any(sql: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| sql.starts_with(start))
}
