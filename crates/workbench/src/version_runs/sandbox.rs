//! A scratch sandbox that runs a version on a copy of that version's data, and can then run another.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use takeback_app::{App, Permit, SandboxFor, Writer};
use takeback_error::Result;
use takeback_history::{Entry, Snapshot};
use takeback_proto::scratch::SCRATCH_VARIABLE;
use takeback_proto::{RelPath, Sha, api::PreviewStatus, guest::files::Root};
use takeback_sandbox::{Command, DEV_SERVER, Guest, Recipe, ServiceState, blocking};
use takeback_workspace::{AppSandbox, SandboxStore, files_of, fill_data, replace_files, template_files};

const TIMEOUT: Duration = Duration::from_secs(60);
const MARK_START: &str = "touch /tmp/version-started";
/// Removes what the last version has written, and prints the paths of those that were in the project.
const REMOVE_WRITES: &str = r"chmod -R u+rwX /data; find /data -mindepth 1 -delete
    find /app -name node_modules -prune -o ! -type d -cnewer /tmp/version-started -printf '%P\0' -exec rm -f {} +";

pub struct VersionSandbox {
    app: Arc<App>,
    sandbox: Arc<AppSandbox>,
    /// `None` while it holds the template.
    held: Option<HeldVersion>,
    _permit: Permit,
}

struct HeldVersion {
    files: BTreeMap<RelPath, Entry>,
    /// The recipe that its packages were installed for. `None` if they could not be.
    installed: Option<Recipe>,
}

impl VersionSandbox {
    /// Never cancel this half way, which would leave a disk that nobody knows of.
    pub async fn claim(app: &Arc<App>) -> Result<Self> {
        let engine = &app.engine;
        let _permit = engine.quotas.admit_sandbox(app, SandboxFor::VersionRun).await?;
        let sandbox = AppSandbox::new(engine.pool.claim_or_create(&engine.sandboxes).await?);
        Ok(Self { app: app.clone(), sandbox, held: None, _permit })
    }

    pub fn guest(&self) -> Guest {
        self.sandbox.guest.clone()
    }

    pub async fn destroy(self) {
        self.sandbox.guest.close();
        self.app.engine.sandboxes.destroy(&self.sandbox.id).await;
    }

    /// Runs the version, with the files of `overlay` in place of its own, and returns once its dev server answers.
    /// The inner error says why the version does not start.
    pub async fn start(
        &mut self,
        sha: Sha,
        overlay: &Snapshot,
        report: impl Fn(PreviewStatus),
    ) -> Result<Result<(), String>> {
        // Left running, a dev server might answer from its cache of what the sandbox held before.
        self.sandbox.guest.stop_service(DEV_SERVER).await?;
        self.refresh_heads_data(sha).await?;
        let (recipe, mut variables) = (self.app.recipe(sha).await, self.set_up_for(sha).await?);
        let mut installed = Ok(());
        let (files, has_its_packages) = self.fill(sha, overlay.clone(), &recipe).await?;
        if !has_its_packages {
            report(PreviewStatus::Installing);
            installed = self.sandbox.install_packages(&recipe, drop).await?.map_err(Into::into);
            report(PreviewStatus::Starting);
        }
        self.held = Some(HeldVersion { files, installed: installed.is_ok().then(|| recipe.clone()) });
        self.sandbox.guest.exec(Command::shell(MARK_START), TIMEOUT, 0).await?;
        if installed.is_err() {
            return Ok(installed);
        }
        variables.push((SCRATCH_VARIABLE.0.into(), SCRATCH_VARIABLE.1.into()));
        self.sandbox.start_dev_server(&recipe, variables).await?;
        Ok(match self.dev_server_settled().await {
            ServiceState::Failed { message, .. } => Err(message),
            _ => Ok(()),
        })
    }

    /// An attempt that was not kept is held back as it was when it ran.
    async fn set_up_for(&self, sha: Sha) -> Result<Vec<(String, String)>> {
        let (app, tenant) = (&self.app, &self.sandbox.tenant);
        let Some(id) = app.unkept_attempt(sha).await? else {
            tenant.set_offline(false);
            return Ok(app.environment());
        };
        let whole = app.find_turn(id.clone()).await?.attempt_of.unwrap_or_else(|| id.clone());
        let may_use_secrets =
            app.find_turn(whole).await?.attempts.iter().any(|it| it.id == id && it.use_secrets);
        app.load_env_files().await?;
        tenant.set_offline(app.keeps_attempt_offline(may_use_secrets));
        Ok(app.environment_for_attempts())
    }

    /// Waits until the dev server answers or has failed for good.
    pub(super) async fn dev_server_settled(&self) -> ServiceState {
        let mut service = self.sandbox.guest.watch_service(DEV_SERVER);
        let is_settled =
            |state: &ServiceState| matches!(state, ServiceState::Ready | ServiceState::Failed { .. });
        let settled = tokio::select! {
            state = async { service.wait_for(is_settled).await.map(|state| state.clone()) } => state.expect("the guest's client holds the sender"),
            why = self.sandbox.guest.closed() => {
                ServiceState::Failed { message: takeback_sandbox::Error::Closed(why).to_string(), log: String::new() }
            }
        };
        if settled == ServiceState::Ready {
            self.sandbox.until_dev_server_answers().await;
        }
        settled
    }

    /// Head's data is the working snapshot's, which may lack what was typed a moment ago.
    async fn refresh_heads_data(&self, sha: Sha) -> Result<()> {
        if sha != self.app.record().position.head {
            return Ok(());
        }
        let save =
            |writer: &mut Writer| if writer.is_running() { writer.save_working_snapshot() } else { Ok(()) };
        self.app.unless_in_a_turn(save).await
    }

    /// Returns the version's files, and whether the packages that are there will do.
    async fn fill(
        &mut self,
        sha: Sha,
        overlay: Snapshot,
        recipe: &Recipe,
    ) -> Result<(BTreeMap<RelPath, Entry>, bool)> {
        let (app, sandbox, held) = (self.app.clone(), self.sandbox.clone(), self.held.take());
        let (fits_recipe, written) = match &held {
            None => (recipe.runs_as_the_template(), String::new()),
            Some(held) => {
                let removed = sandbox.guest.exec(Command::shell(REMOVE_WRITES), TIMEOUT, 16 << 20).await?;
                (held.installed.as_ref() == Some(recipe), removed.stdout)
            }
        };
        blocking(move || {
            let owner = app.as_ref();
            let mut before = held.map_or_else(
                || template_files(owner, &app.engine.sandboxes.template),
                |held| Ok(held.files),
            )?;
            written.split('\0').for_each(|path| _ = before.remove(path.as_bytes()));
            // Ignored files, such as uploads, come along as they would in a move.
            let (mut data, extras) = (app.data_of(sha)?, app.record().extras);
            let mut files =
                files_of(owner, app.history.tree_of(sha)?, &[data[SandboxStore::Env].take()], extras)?;
            overlay.lay_over(&mut files);
            let packages_differ =
                replace_files(owner, &sandbox.guest.files(Root::App), before, files.clone())?;
            fill_data(owner, &sandbox, &data)?;
            Ok((files, fits_recipe && !packages_differ))
        })
        .await
    }
}
