//! A scratch sandbox in which a release starts as it would on the published copy.
//!
//! The server has the live secrets, so its network is cut: nothing that it does reaches a real service.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use indexmap::IndexSet;
use takeback_app::App;
use takeback_error::Result;
use takeback_proto::{
    ErrorCode, Sha,
    guest::{files::Root, layout::DATA},
};
use takeback_sandbox::{Command, DEV_SERVER, Recipe, ServiceState, blocking};
use takeback_workspace::{AppSandbox, Stores, database::scratch, files_of, fill_data, replace_template};
use tokio::time::timeout;

use super::compare::{Answer, Observation, Start};
use crate::error::PublishError;

const MAX_PATHS: usize = 60;
const EACH_ANSWER_WITHIN: Duration = Duration::from_secs(3);
const ALL_ANSWERS_WITHIN: Duration = Duration::from_secs(30);
const WIPE_WITHIN: Duration = Duration::from_secs(120);

pub(crate) struct Rehearsal {
    published: Arc<App>,
    sandbox: Arc<AppSandbox>,
    version: Sha,
    recipe: Recipe,
    /// The published copy's list of the releases whose schema command has run.
    schema_releases: String,
    paths: IndexSet<String>,
}

impl Rehearsal {
    /// `paths` are requested after each start.
    pub async fn prepare(
        published: &Arc<App>,
        sandbox: Arc<AppSandbox>,
        version: Sha,
        paths: IndexSet<String>,
    ) -> Result<Self> {
        let (app, disk, recipe) =
            (published.clone(), sandbox.guest.files(Root::App), published.recipe(version).await);
        let write_files = move || {
            let extras = app.record().extras;
            replace_template(
                app.as_ref(),
                &app.engine.sandboxes.template,
                &disk,
                files_of(app.as_ref(), app.history.tree_of(version)?, &[], extras)?,
            )
        };
        if blocking(write_files).await? || !recipe.runs_as_the_template() {
            let installed = sandbox.install_packages(&recipe, drop).await?;
            installed.map_err(|failure| PublishError::InstallForTrial { failure: failure.to_string() })?;
        }
        sandbox.network.cut();
        let schema_releases = match recipe.schema.as_ref().is_some_and(|it| it.runs_for_each_release) {
            true => published.wake().await?.sandbox.schema_releases().await?,
            false => String::new(),
        };
        Ok(Self { published: published.clone(), sandbox, version, recipe, schema_releases, paths })
    }

    /// Replaces the sandbox's data, runs the release's migrations, starts its server and requests each path.
    pub async fn start_on(&self, data: Stores) -> Result<Observation> {
        match self.replace_data(data).await {
            Err(error) if matches!(error.code(), ErrorCode::DatabaseFailed | ErrorCode::Damaged) => {
                let why = format!(
                    "The copy does not load, so a failed switch could not be undone. {}",
                    error.for_user()
                );
                return Ok(Observation::new(Start::NoCopy(why)));
            }
            replaced => replaced?,
        }
        let attempts = self.sandbox.network.refused();
        let mut seen = Observation::new(match self.start_server().await? {
            Ok(()) => Start::Serving,
            Err(_) if self.sandbox.network.refused() > attempts => Start::NeedsNetwork,
            Err(log) => Start::Failed(self.published.scrubber().all(log)),
        });
        let has_database = self.published.record().data.has_database;
        if seen.start == Start::Serving {
            let (began, errors_before) =
                (Instant::now(), scratch::missing_objects(&self.sandbox).await?.len());
            for path in self.paths.iter().take(MAX_PATHS) {
                if began.elapsed() < ALL_ANSWERS_WITHIN {
                    seen.answers.insert(path.clone(), self.request(path).await?);
                }
            }
            seen.missing_objects =
                scratch::missing_objects(&self.sandbox).await?.into_iter().skip(errors_before).collect();
        }
        self.sandbox.guest.stop_service(DEV_SERVER).await?;
        if has_database {
            seen.tables = scratch::tables(&self.sandbox).await?;
        }
        Ok(seen)
    }

    async fn replace_data(&self, data: Stores) -> Result<()> {
        let wipe = Command::new(["find", DATA, "-mindepth", "1", "-delete"]);
        self.sandbox.guest.exec(wipe, WIPE_WITHIN, 0).await?;
        scratch::wipe(&self.sandbox).await?;
        self.sandbox.set_schema_releases(&self.schema_releases).await?;
        let (published, sandbox) = (self.published.clone(), self.sandbox.clone());
        blocking(move || fill_data(published.as_ref(), &sandbox, &data)).await
    }

    /// The inner error is what the migrations or the server printed.
    async fn start_server(&self) -> Result<Result<(), String>> {
        let has_database = self.published.record().data.has_database;
        if let Some(schema) = self.recipe.schema.as_ref().filter(|_| has_database)
            && let Err(log) =
                self.sandbox.apply_schema(schema, Some(self.version), self.published.environment()).await?
        {
            return Ok(Err(log));
        }
        self.sandbox.start_published_server(self.published.environment()).await?;
        self.until_listening().await
    }

    async fn until_listening(&self) -> Result<Result<(), String>> {
        let mut service = self.sandbox.guest.watch_service(DEV_SERVER);
        let has_settled =
            |state: &ServiceState| matches!(state, ServiceState::Ready | ServiceState::Failed { .. });
        let settled = async { service.wait_for(has_settled).await.map(|state| state.clone()) };
        tokio::select! {
            Ok(state) = settled => Ok(match state {
                ServiceState::Failed { message, log } => Err(if log.trim().is_empty() { message } else { log }),
                _ => Ok(()),
            }),
            why = self.sandbox.guest.closed() => Err(takeback_sandbox::Error::Closed(why).into()),
        }
    }

    async fn request(&self, path: &str) -> Result<Answer> {
        // The last request may have crashed the server.
        if self.until_listening().await?.is_err() {
            return Ok(Answer::Unknown);
        }
        let attempts = self.sandbox.network.refused();
        Ok(match timeout(EACH_ANSWER_WITHIN, self.sandbox.status_at(path)).await {
            Ok(Some(..500)) => Answer::Works,
            Ok(_) if self.sandbox.network.refused() == attempts => Answer::Fails,
            _ => Answer::Unknown,
        })
    }
}
