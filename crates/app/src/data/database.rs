//! Giving an app a database, and opening it for the maker.

use std::sync::Arc;

use takeback_error::Result;
use takeback_proto::{
    ErrorCode, Topic,
    api::{self, DataStore, SnapshotReason},
    text::shorten,
};
use takeback_record::{Survives, now};
use takeback_sandbox::{blocking, wait};
use takeback_workspace::{
    AtWork, LIVE, Mark, SandboxStore,
    database::{catalog, server, snapshot},
    no_snapshot, ready_database,
};
use tokio_postgres::Client;

use crate::{
    app::App,
    error::AppError,
    life::state::Awake,
    tables::data::{DataSnapshot, SnapshotRows},
    writer::Writer,
};

/// How much of the SQL is stored with the snapshot that was taken before it.
const LISTED_SQL_CHARS: usize = 2_000;

/// The database just before the SQL ran.
pub struct BeforeSql {
    pub snapshot_id: u64,
    pub mark: Mark,
}

impl App {
    /// Gives the app a database, unless it has one. It takes no writer's lock, so it works during a turn.
    pub async fn provision_database(self: &Arc<Self>) -> Result<api::Database> {
        let (app, awake) = (self.clone(), self.wake().await?);
        blocking(move || {
            let mut cluster = ready_database(app.as_ref(), &awake.sandbox)?;
            if !app.record().data.has_database {
                app.transact(Survives::PowerCut, |record, tables| {
                    record.data.has_database = true;
                    app.log_change(tables, Topic::App)
                })?;
                app.reload_environment()?;
            }
            wait(cluster.tidy())
        })
        .await?;
        self.open_database().await?.describe().await
    }

    pub(crate) async fn open_database(self: &Arc<Self>) -> Result<OpenDatabase> {
        if !self.record().data.has_database {
            return Err(AppError::NoDatabase.into());
        }
        let (app, awake) = (self.clone(), self.wake().await?);
        blocking(move || {
            ready_database(app.as_ref(), &awake.sandbox).map(drop).map(|()| OpenDatabase { app, awake })
        })
        .await
    }
}

/// An app's database while it runs. The app stays awake for as long as this is held.
pub struct OpenDatabase {
    app: Arc<App>,
    awake: Awake,
}

impl OpenDatabase {
    pub async fn describe(&self) -> Result<api::Database> {
        let client = server::connect(self.awake.guest(), LIVE).await?;
        let hosted = self.app.record().is_hosted();
        Ok(api::Database { hosted, tables: catalog::tables(&client).await? })
    }

    /// `settings` are PostgreSQL's options for the session.
    pub async fn connect(&self, settings: &str) -> Result<Client> {
        server::connect_with(self.awake.guest(), LIVE, settings).await
    }

    /// Two equal marks mean that nothing was written in between. `None` if the database does not answer.
    pub async fn mark(&self) -> Option<Mark> {
        self.awake.sandbox.database.mark().await
    }

    /// While the result is held, writes count as the maker's and not as the running turn's.
    pub async fn maker_at_work(&self) -> AtWork {
        self.app.maker_at_work().await
    }

    /// Drops a snapshot that was taken before SQL that then wrote nothing.
    pub async fn drop_snapshot(&self, id: u64) -> Result<()> {
        let app = self.app.clone();
        blocking(move || app.lease.write(Survives::Crash, |tables| tables.drop_data_snapshot(&app.id, id)))
            .await
    }

    /// Takes a snapshot and lists it before the SQL runs, so that a crash cannot lose it. The inner error says why
    /// this database can have no snapshot.
    pub async fn snapshot_before(&self, sql: &str) -> Result<Result<BeforeSql, String>> {
        // If the SQL changes the schema, head keeps the working snapshot as its data, so that must be fresh.
        let refresh = |writer: &mut Writer| {
            writer.save_working_snapshot()?;
            let gap = writer.wake()?.data.why_database_is_unsaved();
            gap.map_or(Ok(()), |gap| Err(AppError::DatabaseUnsaved { why: gap.into() }.into()))
        };
        match self.app.unless_in_a_turn(refresh).await {
            Err(gap) if gap.code() == ErrorCode::DatabaseFailed => return Ok(Err(gap.to_string())),
            Err(error) => {
                tracing::warn!("the working snapshot of {} is not up to date: {error}", self.app.id)
            }
            Ok(()) => {}
        }
        let (app, sql) =
            (self.app.clone(), shorten(&self.app.scrubber().all(sql.trim().to_owned()), LISTED_SQL_CHARS));
        let sandbox = self.awake.sandbox.clone();
        blocking(move || {
            let mut cluster = ready_database(app.as_ref(), &sandbox)?;
            let snapshot = match snapshot::capture(app.as_ref(), &mut cluster) {
                Err(error) if matches!(error.code(), ErrorCode::TooLarge | ErrorCode::DatabaseFailed) => {
                    return Ok(Err(no_snapshot(SandboxStore::Database, &error)));
                }
                taken => taken?,
            };
            let mark = wait(cluster.mark())?;
            let head = app.record().position.head;
            let row = DataSnapshot {
                before_sql: Some(sql),
                ..DataSnapshot::new(head, DataStore::Database, snapshot, now())
                    .because(SnapshotReason::BeforeSql)
            };
            let snapshot_id =
                app.lease.write(Survives::PowerCut, |tables| tables.insert_data_snapshot(&app.id, &row))?;
            Ok(Ok(BeforeSql { snapshot_id, mark }))
        })
        .await
    }
}
