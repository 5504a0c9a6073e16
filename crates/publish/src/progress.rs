//! An app's publishes run one after another, and the page shows how far the current one is.

use std::sync::Arc;

use parking_lot::Mutex;
use takeback_app::App;
use takeback_proto::{Topic, api::PublishStage};

/// One app's publishing state.
#[derive(Default)]
pub(crate) struct Publisher {
    pub(crate) one_at_a_time: tokio::sync::Mutex<()>,
    pub(crate) stage: Mutex<Option<PublishStage>>,
}

pub(crate) async fn set_stage(app: &Arc<App>, stage: Option<PublishStage>) {
    *app.state::<Publisher>().stage.lock() = stage;
    app.announce_async(Topic::Site).await;
}

/// No release is built or made live while the returned guard is held.
pub async fn hold_publishing(app: &App) -> impl Send {
    app.state::<Publisher>().one_at_a_time.lock().await
}
