//! One transaction in PostgreSQL.
//!
//! Statements that give no rows are sent without waiting for their answers, `BEGIN` among them. So a transaction
//! costs one round trip for each query, and one for its commit.

use std::{
    cell::{Cell, RefCell},
    ops::ControlFlow,
    pin::pin,
    sync::Arc,
    time::Duration,
};

use futures::{
    FutureExt, TryStreamExt,
    future::{BoxFuture, ready},
};
use rusqlite::{ToSql, types::FromSql};
use takeback_error::{Error, Result};
use tokio::{sync::OwnedSemaphorePermit, time::timeout};
use tokio_postgres::{Client, Statement};

use super::{
    dialect::translate,
    pool::{Connection, Pool},
    value::Value,
};
use crate::{
    error::{PostgresError, sqlite},
    network::block_on,
    row::Row,
};

/// How long PostgreSQL may take over any one answer.
pub(super) const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_UNANSWERED: usize = 64;

type Answer<T = ()> = Result<T, tokio_postgres::Error>;

/// Dropping it rolls it back.
pub(crate) struct Transaction {
    pool: Arc<Pool>,
    client: Arc<Client>,
    /// `None` once it is broken.
    connection: RefCell<Option<Connection>>,
    /// Oldest first, which is the order in which they must be read.
    unanswered: RefCell<Vec<BoxFuture<'static, Answer>>>,
    /// PostgreSQL answers the commit of a failed transaction with a rollback, and no error.
    has_failed: Cell<bool>,
    is_committed: Cell<bool>,
    _place: OwnedSemaphorePermit,
}

impl Transaction {
    pub(super) fn begin(pool: &Arc<Pool>, sql: &str) -> Result<Self> {
        let (connection, _place) = pool.take()?;
        let transaction = Self {
            pool: pool.clone(),
            client: connection.client.clone(),
            connection: RefCell::new(Some(connection)),
            unanswered: RefCell::default(),
            has_failed: Cell::new(false),
            is_committed: Cell::new(false),
            _place,
        };
        transaction.send_script(sql);
        Ok(transaction)
    }

    pub fn send(&self, sql: &str, values: &[&dyn ToSql]) -> Result<()> {
        let (statement, values, client) = (self.prepare(sql)?, Value::all(values)?, self.client.clone());
        self.start(async move { client.execute_raw(&statement, values).await.map(drop) }.boxed());
        let is_far_ahead = self.unanswered.borrow().len() >= MAX_UNANSWERED;
        if is_far_ahead { Ok(self.read_answers()?) } else { Ok(()) }
    }

    /// Sends several statements, in PostgreSQL's own dialect.
    pub(super) fn send_script(&self, sql: &str) {
        let (sql, client) = (sql.to_owned(), self.client.clone());
        self.start(async move { client.batch_execute(&sql).await }.boxed());
    }

    pub fn query(
        &self,
        sql: &str,
        values: &[&dyn ToSql],
        visit: &mut dyn FnMut(&Row) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (statement, values) = (self.prepare(sql)?, Value::all(values)?);
        let query = sent(self.client.query_raw(&statement, values).boxed());
        self.read_answers()?;
        let (mut rows, mut flow) = (pin!(self.wait(query)?), ControlFlow::Continue(()));
        // Rows that are not wanted are read too, since a failure may come after them.
        while let Some(row) = self.wait(rows.try_next())? {
            if flow.is_continue() {
                let values = (0..row.len()).map(|at| row.try_get(at).map(|Value(value)| value));
                let values: Vec<_> = values.collect::<Answer<_>>().map_err(PostgresError::Statement)?;
                flow = visit(&Row::Postgres { columns: row.columns(), values: &values })?;
            }
        }
        Ok(())
    }

    /// The one value that a query gives.
    pub(super) fn value<T: FromSql + Default>(&self, sql: &str) -> Result<T> {
        let mut value = T::default();
        self.query(sql, &[], &mut |row| {
            value = row.get(0).map_err(sqlite)?;
            Ok(ControlFlow::Break(()))
        })?;
        Ok(value)
    }

    pub fn prepare(&self, sql: &str) -> Result<Statement> {
        if let Some(known) = self.connection.borrow().as_ref().and_then(|it| it.statements.get(sql)) {
            return Ok(known.clone());
        }
        self.read_answers()?;
        let statement = self.wait(self.client.prepare(&translate(sql)))?;
        if let Some(connection) = &mut *self.connection.borrow_mut() {
            connection.statements.insert(sql.into(), statement.clone());
        }
        Ok(statement)
    }

    pub fn commit(self) -> Result<()> {
        takeback_fault::step("transaction written").map_err(Error::io("the database"))?;
        if self.has_failed.get() {
            return Err(PostgresError::Unavailable { cause: "a statement failed".into() }.into());
        }
        self.send_script("COMMIT");
        self.is_committed.set(true);
        match self.read_answers() {
            Err(PostgresError::Unavailable { cause }) => Err(PostgresError::Unconfirmed { cause }.into()),
            answered => Ok(answered?),
        }
    }

    fn start(&self, request: BoxFuture<'static, Answer>) {
        self.unanswered.borrow_mut().push(sent(request));
    }

    fn read_answers(&self) -> Result<(), PostgresError> {
        let unanswered = self.unanswered.take();
        if unanswered.is_empty() {
            return Ok(());
        }
        self.wait(async {
            for answer in unanswered {
                answer.await?;
            }
            Ok(())
        })
    }

    fn wait<T>(&self, answer: impl Future<Output = Answer<T>>) -> Result<T, PostgresError> {
        let error = match block_on(async { timeout(ANSWER_TIMEOUT, answer).await }) {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => PostgresError::from(error),
            Err(_) => PostgresError::timed_out(),
        };
        self.has_failed.set(true);
        if matches!(error, PostgresError::Unavailable { .. }) {
            self.connection.take();
            self.pool.close_idle();
        }
        Err(error)
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            if !self.is_committed.get() {
                self.send_script("ROLLBACK");
            }
            // Nobody waits for these: the client throws their answers away.
            self.unanswered.take();
            self.pool.put_back(connection);
        }
    }
}

/// The client sends a request when its future is first polled.
fn sent<'f, T: Send + 'f>(mut request: BoxFuture<'f, T>) -> BoxFuture<'f, T> {
    (&mut request).now_or_never().map_or(request, |answer| ready(answer).boxed())
}
