//! An agent can copy a private file into the app, and should when the maker asks for it. Only the maker knows
//! whether they did, so each such copy is reported.

use takeback_app::App;
use takeback_error::Result;
use takeback_proto::{EventKind, Sha};

use crate::tables::attached_files::AttachedFileRows;

/// For a turn that has just taken head on from `base`.
pub fn report_copies(app: &App, base: Sha) -> Result<()> {
    let (store, history, version) = (&app.engine.record, &app.history, app.record().position.head);
    let files = store.read(|tables| tables.attached_files(&app.id))?;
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
        if let Some(stored) = store.read(|tables| tables.attached_files_holding(&app.id, &content))?.first() {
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
