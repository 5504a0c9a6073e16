//! Writing rows to a database that is not live yet, without firing the app's triggers.

use std::cmp::Reverse;

use takeback_error::Result;
use takeback_rows::{Edit, EditKind, Target, literal, statements};
use tokio_postgres::Client;

use super::{
    server::{await_reply, with_timeout},
    sql::{ADOPT_SETTINGS, Cells, fill_template, query_texts},
};
use crate::error::{DatabaseError, postgres};

const BATCH: usize = 1_000;
/// A refused edit is tried again for as long as others succeed, but no more often than this.
const MAX_PASSES: usize = 20;
const FOREIGN_KEY_VIOLATION: &str = "23503";

/// An edit, with the caller's number for it.
pub(crate) type Numbered<'e> = (usize, &'e Edit<'e>);

pub(crate) struct Refusal<'e> {
    pub edit: Numbered<'e>,
    code: String,
    message: String,
}

impl Refusal<'_> {
    /// A sentence for the maker.
    pub fn why(&self) -> String {
        let cause = match (&*self.code, self.edit.1.kind()) {
            ("23502", _) => "This version needs a value that it lacks",
            (FOREIGN_KEY_VIOLATION, EditKind::Delete) => "Rows of this version still refer to it",
            (FOREIGN_KEY_VIOLATION, _) => "It refers to a row that this version lacks",
            ("23505" | "23P01", _) => "It clashes with another row of this version",
            (code, _) if code.starts_with("22") => "A value does not fit its column in this version",
            _ => "This version does not allow it",
        };
        format!("{cause} ({}).", self.message)
    }
}

/// Makes every edit that the database's constraints allow, and returns the others.
pub(crate) async fn apply_checked<'e>(
    client: &Client,
    edits: Vec<Numbered<'e>>,
    target: &Target<'_>,
) -> Result<Vec<Refusal<'e>>> {
    let (mut deletes, mut writes): (Vec<_>, Vec<_>) =
        edits.into_iter().partition(|(_, edit)| edit.kind() == EditKind::Delete);
    let depths = target.depths();
    let depth = |edit: &Edit| depths.get(&*edit.table.name).copied();
    writes.sort_by_key(|(_, edit)| (depth(edit), &edit.table.name, edit.kind()));
    deletes.sort_by_key(|(_, edit)| (Reverse(depth(edit)), &edit.table.name));
    without_triggers(client, async {
        // Deletes come last, so that they don't cascade to a row that has been given another parent.
        let mut refused = until_stuck(client, writes).await?;
        if !deletes.is_empty() {
            refused.extend(until_stuck(client, deletes).await?);
            refused = until_stuck(client, refused.into_iter().map(|it| it.edit).collect()).await?;
        }
        try_as_circle(client, refused, target).await
    })
    .await
}

/// Makes all the edits in their order, with no check of foreign keys. That takes a superuser.
pub(crate) async fn apply_unchecked(client: &Client, edits: &[Edit<'_>]) -> Result<()> {
    without_triggers(client, async {
        await_reply(client.batch_execute("SET session_replication_role = replica")).await?;
        for batch in edits.iter().collect::<Vec<_>>().chunks(BATCH) {
            await_reply(client.batch_execute(&statements(batch).join(";"))).await?;
        }
        Ok(())
    })
    .await
}

/// After a failure the database is of no use, so its triggers may stay off.
async fn without_triggers<T>(client: &Client, work: impl Future<Output = Result<T>>) -> Result<T> {
    let switches = await_reply(client.query_typed(include_str!("sql/triggers.sql"), &[])).await?;
    let column = |index| switches.iter().map(|row| row.cell::<&str>(index)).collect::<Result<String>>();
    await_reply(client.batch_execute(&(column(0)? + ADOPT_SETTINGS))).await?;
    let done = work.await?;
    await_reply(client.batch_execute(&(column(1)? + "RESET ALL"))).await?;
    Ok(done)
}

/// An edit may need another that comes later, so each pass goes the other way.
async fn until_stuck<'e>(client: &Client, mut edits: Vec<Numbered<'e>>) -> Result<Vec<Refusal<'e>>> {
    for pass in 1.. {
        let mut refused = Vec::new();
        for batch in edits.chunks(BATCH) {
            refused.extend(try_batch(client, batch).await?);
        }
        if refused.is_empty() || pass > 1 && refused.len() == edits.len() || pass == MAX_PASSES {
            return Ok(refused);
        }
        edits = refused.into_iter().rev().map(|refusal| refusal.edit).collect();
    }
    unreachable!("the last pass returns")
}

async fn try_batch<'e>(client: &Client, batch: &[Numbered<'e>]) -> Result<Vec<Refusal<'e>>> {
    let edits: Vec<_> = batch.iter().map(|&(_, edit)| edit).collect();
    if is_accepted(client, &statements(&edits).join(";")).await? {
        return Ok(Vec::new());
    }
    let each: Vec<_> = edits.iter().flat_map(|edit| statements(&[edit])).collect();
    let refused = try_each(client, &each).await?.into_iter();
    Ok(refused
        .filter_map(|(at, code, message)| Some(Refusal { edit: *batch.get(at)?, code, message }))
        .collect())
}

/// New rows that refer to each other pass their foreign keys only in one statement.
async fn try_as_circle<'e>(
    client: &Client,
    mut refused: Vec<Refusal<'e>>,
    target: &Target<'_>,
) -> Result<Vec<Refusal<'e>>> {
    let lacks_parent =
        |it: &&Refusal| it.code == FOREIGN_KEY_VIOLATION && it.edit.1.kind() != EditKind::Delete;
    let circle = target.circles(refused.iter().filter(lacks_parent).map(|it| it.edit).take(BATCH).collect());
    let edits: Vec<_> = circle.iter().map(|&(_, edit)| edit).collect();
    let parts = statements(&edits).into_iter().enumerate().map(|(at, sql)| format!("part{at} AS ({sql})"));
    if !circle.is_empty()
        && is_accepted(client, &format!("WITH {} SELECT", parts.collect::<Vec<_>>().join(", "))).await?
    {
        refused.retain(|it| circle.iter().all(|(number, _)| *number != it.edit.0));
    }
    Ok(refused)
}

async fn is_accepted(client: &Client, sql: &str) -> Result<bool> {
    with_timeout(async {
        match client.batch_execute(sql).await {
            Err(error) if error.as_db_error().is_some() => Ok(false),
            done => done.map(|()| true).map_err(postgres),
        }
    })
    .await
}

/// Runs each statement in a subtransaction, in one round trip. Returns the position, error code and message
/// of each that is refused.
pub(crate) async fn try_each(client: &Client, statements: &[String]) -> Result<Vec<(usize, String, String)>> {
    if statements.is_empty() {
        return Ok(Vec::new());
    }
    let list = format!("ARRAY[{}]", statements.iter().map(|sql| literal(sql)).collect::<Vec<_>>().join(", "));
    let block = fill_template(include_str!("sql/try_each.sql"), &[("statements", &list)]);
    await_reply(client.batch_execute(&format!("DO {}", literal(&block)))).await?;
    let refused = query_texts(client, "SELECT current_setting('takeback.refused')").await?.concat();
    Ok(serde_json::from_str(&refused).map_err(|_| DatabaseError::BadRefusalList)?)
}
