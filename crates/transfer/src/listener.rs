//! How this crate plugs into the engine.

use std::sync::Arc;

use async_trait::async_trait;
use takeback_app::{App, Engine, Listener};
use takeback_error::Result;
use takeback_record::{SchemaPart, TableSpec};

use crate::{git::remote::push_if_due, redaction::rewrite::finish_purges};

pub const TRANSFER_SCHEMA: SchemaPart =
    SchemaPart { migrations: &[], tables: &[TableSpec::new("remotes", &[]), TableSpec::new("purges", &[])] };

/// Pushes an app when its head moves, and finishes redactions that were cut short.
pub struct TransferListener;

#[async_trait]
impl Listener for TransferListener {
    fn head_moved(&self, app: &Arc<App>) {
        push_if_due(app);
    }

    async fn recover(&self, engine: &Arc<Engine>) -> Result<()> {
        finish_purges(engine).await
    }
}
