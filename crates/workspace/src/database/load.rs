//! Filling an empty database from a dump.
//!
//! psql would check every row and compute every derived value again, and functions may now give other results
//! than they did then. So constraints and triggers are suspended while the rows go in, and stored values are put
//! back as they were. Nothing here depends on the dump's age.

use std::{mem::take, pin::pin};

use bytes::Bytes;
use futures::SinkExt;
use takeback_error::{Error, Result};
use takeback_history::{Chunked, Objects};
use takeback_proto::Sha;
use takeback_rows::{
    literal,
    script::{DATABASE, HAS_STORED_VALUES, Item, MAX_STATEMENT_BYTES, ROLES, STORED_VALUES, Script},
};
use takeback_sandbox::{Guest, wait};
use tokio::time::{Instant, timeout_at};
use tokio_postgres::{Client, types::Type};

use super::{
    roles,
    server::{self, DUMP_TIMEOUT},
    sql::{self, ADOPT_SETTINGS, Cells, fill_template},
    statements::{self, Kind},
};
use crate::error::{DatabaseError, describe_refusal, postgres};

const DATA_BATCH_BYTES: usize = 1 << 20;

pub struct Loaded {
    /// The snapshot's roles, as statements. `None` for one from release 0.1.0, which knew only their names.
    pub roles: Option<Vec<String>>,
    /// A sentence for each optional statement that PostgreSQL refused, such as an index that can't be built.
    pub warnings: Vec<String>,
}

impl Loaded {
    pub fn nothing() -> Self {
        Self { roles: Some(Vec::new()), warnings: Vec::new() }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// One transaction and few round trips. Nearly every dump loads this way.
    AtOnce,
    /// Each statement commits alone, so that one that fails can be tried later or in another way.
    OneByOne,
}

#[derive(Clone, Copy, PartialEq)]
enum Filling {
    Tables,
    PostponedViews,
}

/// The part of the dump that is being read.
#[derive(Clone, Copy, Default, PartialEq)]
enum Part {
    Roles,
    #[default]
    Database,
    StoredValues,
}

/// After a failure the database may hold a part of the dump.
pub fn load(objects: &Objects, guest: &Guest, database: &str, snapshot: Sha) -> Result<Loaded> {
    let (client, deadline) = (wait(server::connect(guest, database))?, Instant::now() + DUMP_TIMEOUT);
    let is_superuser = wait(sql::is_superuser(&client))?;
    let attempt = |mode| {
        let chunks = Chunked::load(objects, snapshot)?.read(objects)?.map(|chunk| Ok(chunk?));
        let loader = Loader { client: &client, deadline, is_superuser, mode, state: State::default() };
        loader.run(Script::new(chunks))
    };
    attempt(Mode::AtOnce).or_else(|error| {
        let may_do_better = error.downcast_ref::<DatabaseError>().is_some()
            && Instant::now() < deadline
            && wait(server::await_reply(client.batch_execute("ROLLBACK"))).is_ok();
        if may_do_better { attempt(Mode::OneByOne) } else { Err(error) }
    })
}

struct Loader<'a> {
    client: &'a Client,
    deadline: Instant,
    is_superuser: bool,
    mode: Mode,
    state: State,
}

#[derive(Default)]
struct State {
    part: Part,
    /// `None` for UTF-8.
    encoding: Option<String>,
    roles: Option<Vec<String>>,
    /// The relations that are filled from stored values. Only a superuser can do that.
    stored: Vec<String>,
    /// Definitions that have not run yet. Those before the first rows run then, and the others after the last rows.
    definitions: Vec<String>,
    last_definitions: Vec<String>,
    buffered_bytes: usize,
    data: String,
    /// The statements that switch constraints and triggers on again. `None` until the rows begin.
    resume: Option<Vec<String>>,
    refused: Vec<(String, Error)>,
}

impl Loader<'_> {
    fn run(mut self, mut script: Script<impl Iterator<Item = Result<Vec<u8>>>>) -> Result<Loaded> {
        // `Cluster` relies on a load taking at least one transaction number.
        let begin = if self.mode == Mode::AtOnce { "BEGIN;" } else { "" };
        self.execute(&format!("{begin} SELECT pg_current_xact_id()"))?;
        while let Some(item) = script.next_item()? {
            match item {
                Item::Directive(directive) => self.follow(&directive)?,
                Item::Statement(sql) => self.add(self.decode(sql)?)?,
                Item::Copy(sql) => self.copy(&self.decode(sql)?, &mut script)?,
                Item::Unfinished(_) => {
                    return Err(DatabaseError::DumpEndsInStatement.into());
                }
            }
        }
        self.send_data()?;
        let resume = self.begin_rows().map(|()| self.state.resume.take().unwrap_or_default())?;
        let rest = [resume, take(&mut self.state.definitions), take(&mut self.state.last_definitions)];
        self.define(rest.concat())?;
        self.required_failure().map_or(Ok(()), Err)?;
        self.execute("COMMIT")?;
        let warnings = self.state.refused.iter().map(|(sql, error)| describe_refusal(sql, error)).collect();
        Ok(Loaded { roles: self.state.roles, warnings })
    }

    fn follow(&mut self, directive: &str) -> Result<()> {
        let state = &mut self.state;
        match directive {
            ROLES => (state.part, state.roles) = (Part::Roles, Some(Vec::new())),
            DATABASE => {
                let wanted = state.roles.as_deref().unwrap_or_default();
                state.definitions.extend(wait(roles::stage(self.client, wanted, self.is_superuser))?);
                state.part = Part::Database;
            }
            STORED_VALUES => state.part = Part::StoredValues,
            _ => {
                let name =
                    directive.strip_prefix(HAS_STORED_VALUES).and_then(|it| serde_json::from_str(it).ok());
                let name: String = name.ok_or(DatabaseError::UnknownDumpPart)?;
                state.stored.extend(self.is_superuser.then_some(name));
            }
        }
        self.count_buffered(directive.len())
    }

    fn decode(&self, sql: Vec<u8>) -> Result<String> {
        let Some(encoding) = self.state.encoding.as_ref().filter(|_| !sql.is_ascii()) else {
            return String::from_utf8(sql).map_err(|_| DatabaseError::StatementNotUtf8.into());
        };
        let query = "SELECT convert_from($1, $2::name)";
        self.await_reply(self.client.query_typed_one(query, &[(&sql, Type::BYTEA), (encoding, Type::TEXT)]))?
            .cell(0)
    }

    fn add(&mut self, sql: String) -> Result<()> {
        let (kind, length) = (statements::kind(&sql), sql.len());
        let state = &mut self.state;
        match kind {
            _ if state.part == Part::Roles => state.roles.get_or_insert_default().push(sql),
            Kind::Skipped => {}
            Kind::Encoding => {
                state.encoding = sql.split('\'').nth(1).filter(|&name| name != "UTF8").map(Into::into)
            }
            Kind::TransactionControl if self.mode == Mode::AtOnce => {}
            Kind::Data | Kind::TransactionControl => {
                self.begin_rows()?;
                self.state.data += &sql;
                return if self.state.data.len() > DATA_BATCH_BYTES { self.send_data() } else { Ok(()) };
            }
            Kind::SearchPath => state.definitions.push(ADOPT_SETTINGS.into()),
            Kind::OldSetting => state.definitions.push(sql + " RESET ALL;"),
            Kind::Refresh if self.is_superuser && state.roles.is_some() => {}
            Kind::EventTrigger => state.last_definitions.push(sql),
            _ if self.is_superuser => state.definitions.push(sql),
            _ => state.definitions.extend(statements::without_superuser(sql)),
        }
        self.count_buffered(length)
    }

    fn count_buffered(&mut self, bytes: usize) -> Result<()> {
        self.state.buffered_bytes += bytes + size_of::<String>();
        match self.state.buffered_bytes > MAX_STATEMENT_BYTES {
            true => Err(DatabaseError::TooManyDefinitions { max_bytes: MAX_STATEMENT_BYTES }.into()),
            false => Ok(()),
        }
    }

    fn copy(&mut self, sql: &str, script: &mut Script<impl Iterator<Item = Result<Vec<u8>>>>) -> Result<()> {
        // Some relations come twice, from `pg_dump` and with their stored values. Only one of the two is loaded.
        let stored = self.state.stored.iter().find(|name| sql.starts_with(&format!("COPY {name} "))).cloned();
        if stored.is_some() != (self.state.part == Part::StoredValues) {
            return Ok(());
        }
        self.begin_rows()?;
        self.send_data()?;
        if let Some(name) = stored {
            self.define_if_postponed(&name)?;
        }
        let encoding = literal(self.state.encoding.as_deref().unwrap_or("UTF8"));
        let sql = format!("{} (ENCODING {encoding})", sql.trim_end_matches(';'));
        let started = self.await_reply(self.client.copy_in::<_, Bytes>(sql.as_str()));
        // If the table is missing, the refusal of the statement that should have made it is the better error.
        let mut sink = pin!(started.map_err(|error| self.required_failure().unwrap_or(error))?);
        while let Some(rows) = script.rows()? {
            self.await_reply(sink.feed(rows.into()))?;
        }
        self.await_reply(sink.finish()).map(drop)
    }

    fn send_data(&mut self) -> Result<()> {
        let data = take(&mut self.state.data);
        if data.is_empty() { Ok(()) } else { self.execute(&data) }
    }

    /// Makes the tables and suspends their constraints and triggers, unless that is done already.
    fn begin_rows(&mut self) -> Result<()> {
        if self.state.resume.is_some() {
            return Ok(());
        }
        let mut definitions = take(&mut self.state.definitions);
        // Again, now that the schemas are there.
        definitions.push(ADOPT_SETTINGS.into());
        self.define(definitions)?;
        self.suspend(Filling::Tables)
    }

    /// `pg_dump` defines a materialized view after the constraints if it relies on one, as `GROUP BY id` does on a
    /// primary key. The tables are full by then, since their stored values come before any view's.
    fn define_if_postponed(&mut self, name: &str) -> Result<()> {
        let query = "SELECT pg_catalog.to_regclass($1) IS NULL";
        if !self.await_reply(self.client.query_typed_one(query, &[(&name, Type::TEXT)]))?.cell(0)? {
            return Ok(());
        }
        let rest = [self.state.resume.take().unwrap_or_default(), take(&mut self.state.definitions)];
        self.define(rest.concat())?;
        self.suspend(Filling::PostponedViews)
    }

    fn suspend(&mut self, filling: Filling) -> Result<()> {
        let steps = if self.is_superuser {
            let (query, tables) = (
                fill_template(include_str!("sql/suspend_as_superuser.sql"), &[]),
                filling == Filling::Tables,
            );
            self.await_reply(
                self.client
                    .query_typed(&query, &[(&self.state.stored, Type::TEXT_ARRAY), (&tables, Type::BOOL)]),
            )?
        } else {
            let (query, drop_checks) =
                (fill_template(include_str!("sql/suspend_as_owner.sql"), &[]), self.mode == Mode::OneByOne);
            self.await_reply(self.client.query_typed(&query, &[(&drop_checks, Type::BOOL)]))?
        };
        let column = |index| steps.iter().map(|step| step.cell(index)).collect::<Result<Vec<String>, _>>();
        self.state.resume = Some(column(1)?);
        self.execute(&column(0)?.concat())
    }

    /// Runs these, and then whatever has been refused so far, until no more of it succeeds. A function's body may
    /// need a table or a view that `pg_dump` puts later.
    fn define(&mut self, statements: Vec<String>) -> Result<()> {
        if self.mode == Mode::AtOnce {
            return self.execute(&statements.join("\n"));
        }
        statements.into_iter().try_for_each(|sql| self.attempt(sql))?;
        loop {
            let earlier = take(&mut self.state.refused);
            let count = earlier.len();
            earlier.into_iter().try_for_each(|(sql, _)| self.attempt(sql))?;
            if self.state.refused.len() == count {
                return Ok(());
            }
        }
    }

    fn attempt(&mut self, sql: String) -> Result<()> {
        let run = |sql: &str| {
            // A full disk or a lost connection is not the statement's fault.
            let is_refusal = |error: &tokio_postgres::Error| {
                error.code().is_some_and(|code| {
                    !["08", "53", "57", "58"].iter().any(|class| code.code().starts_with(class))
                })
            };
            self.await_reply(async {
                match self.client.batch_execute(sql).await {
                    Err(error) if is_refusal(&error) => Ok(Some(error)),
                    done => done.map(|()| None),
                }
            })
        };
        let Some(refusal) = run(&sql)? else { return Ok(()) };
        if !matches!(statements::fallback(&sql).map(|other| run(&other)).transpose()?, Some(None)) {
            self.state.refused.push((sql, postgres(refusal)));
        }
        Ok(())
    }

    fn required_failure(&self) -> Option<Error> {
        let (sql, error) = self.state.refused.iter().find(|(sql, _)| !statements::is_optional(sql))?;
        Some(DatabaseError::RequiredStatementRefused { refusal: describe_refusal(sql, error) }.into())
    }

    fn execute(&self, sql: &str) -> Result<()> {
        self.await_reply(self.client.batch_execute(sql))
    }

    fn await_reply<T>(&self, request: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        let late = |_| DatabaseError::LoadTimedOut { after: DUMP_TIMEOUT };
        wait(async { timeout_at(self.deadline, request).await }).map_err(late)?.map_err(postgres)
    }
}
