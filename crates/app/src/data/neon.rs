//! The server's account at Neon, and moving an app's database there.

use std::sync::Arc;

use takeback_error::{Error, Result};
use takeback_proto::{
    ErrorCode,
    api::{self, NeonAccount, NeonInfo},
    model::Secret,
};
use takeback_record::Survives;
use takeback_sandbox::{blocking, wait};
use takeback_workspace::{PerStore, Relay, SandboxStore, Stores, move_to_host, pg_dump_major};

use super::hosting::NeonConfig;
use crate::{app::App, engine::Engine, writer::Writer};

const ACCOUNT_SETTING: &str = "neon";

impl Engine {
    pub async fn neon_info(self: &Arc<Self>) -> Result<NeonInfo> {
        let (account, fixed) = (self.neon_account().await?, self.neon()?.account.is_some());
        Ok(NeonInfo {
            has_key: account.is_some(),
            fixed,
            organization: account.and_then(|it| it.organization),
        })
    }

    pub async fn set_neon(
        self: &Arc<Self>,
        NeonAccount { api_key, organization }: NeonAccount,
    ) -> Result<NeonInfo> {
        let (engine, neon) = (self.clone(), self.neon()?);
        if neon.account.is_some() {
            return Err(refuse("The key is set by --neon-api-key. Change it there."));
        }
        let key = api_key.reveal().trim();
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(refuse("That is not an API key. Copy it again from Neon's console."));
        }
        let organization = organization.map(|id| id.trim().to_owned()).filter(|id| !id.is_empty());
        let mut account = NeonAccount { api_key: Secret::new(key), organization };
        account.organization = Some(neon.hosting.check(&account).await?);
        blocking(move || engine.set_sealed_setting(ACCOUNT_SETTING, &account)).await?;
        self.neon_info().await
    }
}

impl Engine {
    fn neon(&self) -> Result<&NeonConfig> {
        self.config.neon.as_ref().ok_or_else(|| refuse("This server cannot reach Neon."))
    }

    pub(crate) fn relay_to(self: &Arc<Self>, project: String) -> Result<Relay> {
        let (engine, hosting) = (self.clone(), self.neon()?.hosting.clone());
        Ok(Arc::new(move |client| {
            let (engine, hosting, project) = (engine.clone(), hosting.clone(), project.clone());
            Box::pin(async move {
                hosting.relay(engine.neon_account().await.ok().flatten(), &project, client).await
            })
        }))
    }

    async fn neon_account(self: &Arc<Self>) -> Result<Option<NeonAccount>> {
        let engine = self.clone();
        match self.neon()?.account.clone() {
            Some(account) => Ok(Some(account)),
            None => blocking(move || engine.sealed_setting(ACCOUNT_SETTING)).await,
        }
    }
}

impl App {
    /// Gives the app a database at Neon, with the rows that it has now. Doing it twice is harmless.
    pub async fn host_database(self: &Arc<Self>) -> Result<api::Database> {
        if self.has_anonymous_maker().await? {
            return Err(Error::new(
                ErrorCode::Forbidden,
                "A guest's database stays on this server. Sign in to use Neon.",
            ));
        }
        let no_key = || refuse("Neon needs an API key. Enter one in the settings, or use --neon-api-key.");
        let account = self.engine.neon_account().await?.ok_or_else(no_key)?;
        self.change(move |writer| writer.move_to_neon(&account)).await?;
        self.provision_database().await
    }
}

impl Writer<'_> {
    fn move_to_neon(&mut self, account: &NeonAccount) -> Result<()> {
        let app = self.app;
        if app.record().is_hosted() {
            return Ok(());
        }
        let sandbox = self.wake()?.sandbox.clone();
        // pg_dump reads no newer server, and the snapshots of an older one must load in a fork.
        let major = wait(pg_dump_major(&sandbox.guest))?;
        let project =
            wait(app.engine.neon()?.hosting.provide(account, &format!("takeback-{}", app.id), major))?;
        self.keep_data_snapshots()?;
        let record_move = |rows| {
            app.transact(Survives::PowerCut, |record, _| {
                record.neon_project = Some(project.clone());
                (record.data.stored[SandboxStore::Database], record.data.database_is_behind) = (rows, true);
                Ok(())
            })?;
            app.engine.relay_to(project)
        };
        let keep_found = |found| {
            app.put_data_aside(
                Stores::only(SandboxStore::Database, Some(found)),
                PerStore::only(SandboxStore::Database, true),
            )
        };
        move_to_host(app.as_ref(), &sandbox, record_move, keep_found).or_else(|error| {
            // The sandbox's own cluster still has every row, and starts with it.
            app.transact(Survives::PowerCut, |record, _| {
                (record.neon_project, record.data.database_is_behind) = (None, false);
                Ok(())
            })?;
            self.stop_without_saving();
            Err(Error::new(error.code(), format!("The database stays where it was. {}", error.for_user())))
        })
    }
}

fn refuse(message: &str) -> Error {
    Error::new(ErrorCode::BadRequest, message)
}
