//! Going between async code and the blocking code that works on a sandbox's files.

use takeback_error::Result;

/// Runs blocking work off the async threads. It goes on even if the caller stops waiting.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}

/// Waits, from blocking work, for something async.
pub fn wait<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Handle::current().block_on(future)
}
