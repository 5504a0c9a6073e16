//! What an app's workspace sees of the app.

use std::sync::Arc;

use takeback_error::Result;
use takeback_history::{Objects, Repository};
use takeback_proto::EventKind;
use takeback_record::Survives;
use takeback_workspace::{
    AppData, Authors, DataGate, GeneratedFiles, Owner, Relay, Role, SandboxStore, Scrubber,
};

use crate::app::App;

impl Owner for App {
    fn role(&self) -> Role {
        if self.is_published_copy() { Role::Published } else { Role::Preview }
    }

    fn history(&self) -> &Repository {
        &self.history
    }

    fn snapshots(&self) -> &Objects {
        self.snapshots.objects()
    }

    fn data(&self) -> AppData {
        self.record().data
    }

    fn data_limit(&self) -> u64 {
        self.engine.config.data_limit
    }

    fn hosted_database(&self) -> Result<Option<Relay>> {
        let project = self.record().neon_project.clone();
        project.map(|project| self.engine.relay_to(project)).transpose()
    }

    fn scrubber(&self) -> Arc<Scrubber> {
        App::scrubber(self)
    }

    fn generated_files(&self) -> &GeneratedFiles {
        &self.generated
    }

    fn data_gate(&self) -> &DataGate {
        &self.data_gate
    }

    fn authors(&self) -> &Arc<Authors> {
        &self.authors
    }

    fn note_caught_up(&self, store: SandboxStore) -> Result<()> {
        // If a power cut loses this, the disk is not trusted anyway.
        self.transact(Survives::Crash, |record, _| {
            record.data.database_is_behind &= store != SandboxStore::Database;
            record.data.files_are_behind &= store != SandboxStore::Files;
            Ok(())
        })
    }

    fn restart_server(&self) {
        self.restart_dev_server();
    }

    fn notify(&self, message: String) {
        self.tell(EventKind::Notice { message });
    }
}
