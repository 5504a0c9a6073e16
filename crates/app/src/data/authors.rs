//! Telling the open turn's watcher what the maker does to the data.

use takeback_workspace::{AtWork, Author};

use crate::app::App;

impl App {
    /// Hold the result during each request of the maker's that may write. Outside a turn it does nothing.
    pub async fn maker_at_work(&self) -> AtWork {
        self.authors.at_work(Author::People).await
    }

    pub async fn forget_authors(&self) {
        if let Some(sandbox) = self.authors.end().await.then(|| self.sandbox_if_running()).flatten() {
            sandbox.database.end_turn().await;
        }
    }
}
