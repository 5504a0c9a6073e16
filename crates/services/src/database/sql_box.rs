//! The SQL box. Nothing in the text tells whether SQL writes, so a snapshot comes first, and is dropped again if
//! nothing was written. An unchanged database costs no new dump.

use takeback_app::{AppHandle, BeforeSql, OpenDatabase};
use takeback_error::{Error, Result};
use takeback_proto::api::{Rows, Sql, SqlWrites};

use super::{
    error::SqlError,
    query::{self, Access, Outcome, Plan, Wrote},
};

pub async fn query_database(app: &AppHandle, Sql { sql, writes }: Sql) -> Result<Rows> {
    let (plan, writes) = (Plan::of(&sql)?, writes.unwrap_or_default());
    let database = app.open_database().await?;
    let run = async |access| {
        let client = database.connect(query::SETTINGS).await?;
        query::run(&client, &sql, plan, access).await
    };
    if writes == SqlWrites::Never {
        return Ok(run(Access::ReadOnly).await?.rows);
    }

    let before = database.snapshot_before(&sql).await;
    let _by_the_maker = database.maker_at_work().await;
    let no_snapshot = match before {
        Ok(Ok(before)) => {
            let outcome = run(Access::ReadWrite).await;
            return report(&database, before, plan, outcome).await;
        }
        Ok(Err(no_snapshot)) => no_snapshot,
        // The server is in trouble, as with a full disk. Reading is still safe.
        Err(error) => {
            let read = run(Access::ReadOnly).await.map(|outcome| outcome.rows);
            return read.map_err(|failure| if may_write(&failure) { error } else { failure });
        }
    };
    match run(if writes == SqlWrites::Always { Access::ReadWrite } else { Access::ReadOnly }).await {
        Ok(Outcome { rows, wrote }) => {
            Ok(Rows { no_snapshot: (wrote != Wrote::No).then_some(no_snapshot), ..rows })
        }
        Err(error) if may_write(&error) => Err(SqlError::MayWriteWithoutSnapshot { no_snapshot }.into()),
        Err(error) => Err(error),
    }
}

/// Reports the snapshot if anything may have been written, and otherwise drops it.
async fn report(
    database: &OpenDatabase,
    BeforeSql { snapshot_id, mark }: BeforeSql,
    plan: Plan,
    outcome: Result<Outcome>,
) -> Result<Rows> {
    let now = database.mark().await;
    let wrote = match &outcome {
        Ok(Outcome { wrote: Wrote::Yes, .. }) => true,
        Ok(Outcome { wrote: Wrote::No, .. }) => now.is_some_and(|now| now.has_only_sequences_ahead_of(&mark)),
        Err(error) if was_rejected(error) && plan != Plan::CommandsThatCommit => false,
        _ => now != Some(mark),
    };
    if !wrote {
        database.drop_snapshot(snapshot_id).await?;
    }
    match outcome {
        Ok(Outcome { rows, .. }) => Ok(Rows { snapshot: wrote.then_some(snapshot_id), ..rows }),
        Err(error) if wrote && was_rejected(&error) => {
            Err(SqlError::RejectedAfterWriting { message: error.to_string() }.into())
        }
        Err(error) => Err(error),
    }
}

fn may_write(error: &Error) -> bool {
    matches!(error.downcast_ref(), Some(SqlError::MayWrite))
}

fn was_rejected(error: &Error) -> bool {
    matches!(error.downcast_ref(), Some(SqlError::Rejected { .. }))
}
