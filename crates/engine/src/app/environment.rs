//! The variables that an app's own programs run with.

use super::App;
use crate::data::database;
use takeback_proto::api::PreviewStatus;

impl App {
    pub(crate) fn environment(&self) -> Vec<(String, String)> {
        let database = if self.record().data.has_database { database::variables() } else { Vec::new() };
        [self.vault.variables(), self.mailroom.variables(), database].concat()
    }

    /// Starts the dev server again, since a process keeps the variables that it began with.
    pub(crate) fn environment_changed(&self) {
        self.life.send_if_modified(|life| {
            life.restarts += 1;
            if life.sandbox.is_some() && life.preview != PreviewStatus::Installing {
                life.preview = PreviewStatus::Starting;
            }
            true
        });
    }
}
