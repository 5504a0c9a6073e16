//! Getting a file's text. It is parsed in a scratch sandbox, so a file can harm neither the server nor the app.

use std::{sync::Arc, time::Duration};

use takeback_app::Engine;
use takeback_error::Result;
use takeback_extract::Extracted;
use takeback_proto::{
    guest::layout::{BINARY, HOME},
    limits::MAX_ATTACHMENT_BYTES,
    text::shorten,
};
use takeback_sandbox::{Command, Guest, Packages, Sandbox};
use tokio::time::timeout;

const TIMEOUT: Duration = Duration::from_secs(60);
/// The longest text, with room for JSON's escapes.
const MAX_OUTPUT_BYTES: u64 = 3 * MAX_ATTACHMENT_BYTES as u64;
const TOO_COMPLEX: &str = "Reading its text took too much time or memory. It may be damaged; if it is very long, attach a part of it.";

/// An error means that there was no sandbox. Whatever is wrong with the file comes back as a warning.
pub(crate) async fn text(engine: Arc<Engine>, name: String, content: Arc<Vec<u8>>) -> Result<Extracted> {
    let extract = async |sandbox: Sandbox| {
        timeout(TIMEOUT, run(&sandbox.guest, &name, &content)).await.unwrap_or(Ok(None))
    };
    let extracted = engine.sandboxes.with_scratch(Packages::None, extract).await;
    let Extracted { text, warning } = extracted?.unwrap_or_else(|| Extracted::unreadable(TOO_COMPLEX));
    Ok(Extracted { text, warning: warning.map(|warning| shorten(&warning, 500)) })
}

/// `None` if the program was killed before it answered.
async fn run(guest: &Guest, name: &str, content: &[u8]) -> Result<Option<Extracted>> {
    let process = guest.spawn(Command::new([BINARY, "extract", name]).cwd(HOME)).await?;
    let (extracted, _) = process.exchange_json(content, MAX_OUTPUT_BYTES).await;
    Ok(extracted.ok())
}
