//! Telling the maker when a turn copied an attached file into the app.
//!
//! The agent should make such a copy only on request. Only the maker knows whether they asked, so each is reported.

use takeback_app::App;
use takeback_error::Result;
use takeback_proto::{EventKind, Sha};

use crate::tables::attached_files::AttachedFileRows;

/// Call this when a turn has just moved head from `base` to its own version.
pub(crate) fn report_copies(app: &App, base: Sha) -> Result<()> {
    let (record, history, version) = (&app.engine.record, &app.history, app.record().position.head);
    let files = record.read(|tables| tables.attached_files(&app.id))?;
    if files.is_empty() {
        return Ok(());
    }
    for change in history.trees().diff(history.tree_of(base)?, history.tree_of(version)?)? {
        let Some(entry) = change.new.filter(|entry| entry.is_file()) else { continue };
        let size = history.objects().open_blob(entry.sha)?.size;
        if size == 0 || !files.iter().any(|stored| stored.original_bytes == Some(size)) {
            continue;
        }
        let content = history.objects().read_blob(entry.sha)?;
        if let Some(stored) = record.read(|tables| tables.attached_files_holding(&app.id, &content))?.first()
        {
            let message = format!(
                "The agent copied your attachment “{}” into the app, as {}. That copy is not private, and would be \
                 published with the app. If you did not ask for this, undo the turn.",
                stored.file.name, change.path
            );
            app.tell(EventKind::Notice { message });
        }
    }
    Ok(())
}
