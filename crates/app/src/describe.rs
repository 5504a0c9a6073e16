//! An app's record, as the API shows and changes it.

use std::sync::Arc;

use takeback_error::Result;
use takeback_proto::{
    Topic,
    api::{self, AppState, PreviewStatus},
};
use takeback_record::Survives;
use takeback_sandbox::blocking;

use crate::{
    app::App,
    config::Config,
    error::AppError,
    input,
    tables::{apps::AppRecord, makers::MakerRows},
};

impl App {
    /// Reading the record neither wakes the app nor counts as using it.
    pub fn describe(&self) -> Result<api::App> {
        let (state, preview) = self.life.borrow().describe();
        let preview = self.status_while_hung().unwrap_or(preview);
        let running_turn = self.turn.running();
        let tour = self.tour_progress()?;
        Ok(api::App {
            state,
            preview,
            running_turn,
            tour,
            ..describe_stopped(&self.engine.config, &self.record())
        })
    }

    pub async fn rename(self: &Arc<Self>, name: &str) -> Result<()> {
        let name = input::name(name)?.ok_or(AppError::EmptyName)?;
        self.update_record(|record| record.name = name).await
    }

    pub async fn update_record(
        self: &Arc<Self>,
        change: impl FnOnce(&mut AppRecord) + Send + 'static,
    ) -> Result<()> {
        let app = self.clone();
        blocking(move || {
            app.transact(Survives::PowerCut, |record, tables| {
                change(record);
                app.log_change(tables, Topic::App)
            })
        })
        .await
    }

    /// Anybody can be an anonymous user, so their apps may not use the owner's accounts, such as Neon.
    pub(crate) async fn has_anonymous_maker(self: &Arc<Self>) -> Result<bool> {
        let quotas = self.engine.quotas;
        self.read(move |tables, app| quotas.is_anonymous(tables, &tables.maker_of(app)?)).await
    }
}

pub fn describe_stopped(config: &Config, record: &AppRecord) -> api::App {
    api::App {
        id: record.id.clone(),
        name: record.name.clone(),
        state: AppState::Stopped,
        head: record.position.head,
        preview_url: (config.preview_url)(&record.preview_key),
        preview: PreviewStatus::Asleep,
        agent: record.agent.clone(),
        running_turn: None,
        tour: None,
        created_at: record.created_at,
        updated_at: record.updated_at,
    }
}
