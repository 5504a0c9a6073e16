//! A session that asks one database what has changed in it.

use std::{collections::HashSet, pin::pin, sync::Arc};

use futures::TryStreamExt;
use takeback_error::Result;
use takeback_proto::api::Table;
use takeback_rows::{Dump, Event, Sequence, parse_event};
use takeback_sandbox::Guest;
use tokio_postgres::{Client, Statement, types::Type};

use super::{
    catalog,
    server::{self, OWN_SETTINGS, await_reply, with_timeout},
    sql::{Cells, fill_template, query_texts},
};
use crate::error::{DatabaseError, postgres};

pub(crate) const TRANSACTIONS: &str = "pg_catalog.pg_current_snapshot()::text";
/// With these, the session prints values exactly as `pg_dump` does.
const AS_IN_A_DUMP: &str =
    "-c DateStyle=ISO -c IntervalStyle=postgres -c extra_float_digits=3 -c search_path=";
/// Past these, a dump is quicker than the log.
pub(crate) const MAX_EVENTS: usize = 50_000;
const MAX_EVENT_BYTES: usize = 64 << 20;

pub(crate) struct Probe {
    pub client: Arc<Client>,
    position: Option<Statement>,
    fingerprint: Option<Statement>,
}

/// The moment of a dump, from which the log continues it.
pub struct LogStart {
    pub(crate) visible: Visible,
    pub(crate) fingerprint: String,
    /// The tables whose changes the log does not describe well enough.
    pub(crate) opaque: HashSet<String>,
    /// The tables whose changes are not in the log at all.
    pub(crate) unlogged: HashSet<String>,
}

/// The transactions that had ended at some moment.
#[derive(Clone)]
pub(crate) struct Visible {
    next: u32,
    unfinished: Vec<u32>,
}

impl Visible {
    /// Parses `oldest unfinished:next number:all unfinished`.
    fn parse(text: &str) -> Option<Self> {
        // The log has only the lower half of a transaction's number.
        let number = |digits: &str| digits.parse::<u64>().ok().map(|number| number as u32);
        let mut fields = text.split([':', ',']).skip(1).filter(|field| !field.is_empty());
        Some(Self { next: number(fields.next()?)?, unfinished: fields.map(number).collect::<Option<_>>()? })
    }

    pub fn includes(&self, transaction: u32) -> bool {
        transaction.wrapping_sub(self.next).cast_signed() < 0 && !self.unfinished.contains(&transaction)
    }
}

impl Probe {
    pub async fn connect(guest: &Guest, database: &str) -> Result<Self> {
        Ok(Self::of(server::connect_with(guest, database, &format!("{OWN_SETTINGS} {AS_IN_A_DUMP}")).await?))
    }

    pub fn of(client: Client) -> Self {
        Self { client: Arc::new(client), position: None, fingerprint: None }
    }

    /// The cluster's transactions, and the values of this database's sequences.
    pub async fn position(&mut self) -> Result<(String, Option<String>)> {
        let sql = async {
            Ok(format!(
                "SELECT {TRANSACTIONS}, (SELECT string_agg(pg_sequence_last_value(seqrelid)::text, ' ' ORDER BY seqrelid)
                 FROM pg_catalog.pg_sequence JOIN pg_catalog.pg_class ON oid = seqrelid AND relpersistence != 't')"
            ))
        };
        let row = query_prepared(&self.client, &mut self.position, sql).await?;
        Ok((row.cell(0)?, row.cell(1)?))
    }

    /// A text that changes with anything in a dump but rows and sequences. The log has none of that.
    pub async fn fingerprint(&mut self) -> Result<String> {
        let sql =
            async { Ok(query_texts(&self.client, include_str!("sql/fingerprint.sql")).await?.concat()) };
        query_prepared(&self.client, &mut self.fingerprint, sql).await?.cell(0)
    }

    pub async fn log_start(&mut self) -> Result<LogStart> {
        let visible = query_texts(&self.client, &format!("SELECT {TRANSACTIONS}")).await?.concat();
        let visible = Visible::parse(&visible).ok_or(DatabaseError::BadTransactionList)?;
        let (mut opaque, mut unlogged) = (HashSet::new(), HashSet::new());
        let sql = fill_template(include_str!("sql/opaque_tables.sql"), &[]);
        for table in await_reply(self.client.query_typed(&sql, &[])).await? {
            if table.cell(1)? { &mut unlogged } else { &mut opaque }.insert(table.cell(0)?);
        }
        Ok(LogStart { visible, fingerprint: self.fingerprint().await?, opaque, unlogged })
    }

    /// Counts each table's rows.
    pub async fn tables(&self) -> Result<Vec<Table>> {
        // Types are named by the search path, so it must be the one that a dump's own count has.
        await_reply(self.client.batch_execute(r#"SET search_path = "$user", public"#)).await?;
        let tables = catalog::tables(&self.client).await;
        await_reply(self.client.batch_execute("RESET ALL")).await.and(tables)
    }

    /// The present values of the dump's sequences.
    pub async fn sequences(&self, dump: &Dump) -> Result<Vec<Sequence>> {
        let mut sequences: Vec<_> = dump.sequences().cloned().collect();
        for some in sequences.chunks_mut(500) {
            let read =
                |(at, it): (usize, &Sequence)| format!("SELECT {at}, last_value, is_called FROM {}", it.name);
            let sql =
                some.iter().enumerate().map(read).collect::<Vec<_>>().join(" UNION ALL ") + " ORDER BY 1";
            for (sequence, row) in some.iter_mut().zip(await_reply(self.client.query_typed(&sql, &[])).await?)
            {
                (sequence.value, sequence.is_called) = (row.cell(1)?, row.cell(2)?);
            }
        }
        Ok(sequences)
    }

    /// Runs a query for lines of the log, each with its transaction. `None` if they are too many, or make no sense.
    pub async fn events(&self, query: &str, at_most: usize) -> Result<Option<Vec<Event>>> {
        with_timeout(async {
            let no_parameters: [(&str, Type); 0] = [];
            let mut lines = pin!(self.client.query_typed_raw(query, no_parameters).await.map_err(postgres)?);
            let (mut events, mut bytes) = (Vec::new(), 0);
            while let Some(row) = lines.try_next().await.map_err(postgres)? {
                let (transaction, line): (i64, &str) = (row.cell(0)?, row.cell(1)?);
                bytes += line.len();
                match parse_event(transaction as u32, line) {
                    Some(more) if events.len() < at_most && bytes <= MAX_EVENT_BYTES => events.extend(more),
                    _ => return Ok(None),
                }
            }
            Ok(Some(events))
        })
        .await
    }
}

/// Planning these queries takes longer than running them, so `sql` is awaited only the first time.
async fn query_prepared(
    client: &Client,
    prepared: &mut Option<Statement>,
    sql: impl Future<Output = Result<String>>,
) -> Result<tokio_postgres::Row> {
    let statement = match prepared {
        Some(statement) => statement,
        None => prepared.insert(await_reply(client.prepare(&sql.await?)).await?),
    };
    await_reply(client.query_one(&*statement, &[])).await
}
