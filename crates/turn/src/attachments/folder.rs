//! Filling the sandbox's attachments folder before a turn, with the files of the turns that the agent remembers.

use std::{
    collections::{HashMap, HashSet},
    io::Write,
};

use takeback_app::App;
use takeback_error::{Error, Result};
use takeback_proto::{
    RelPath,
    api::AttachedFile,
    guest::files::{ApplyStep, Content, Node, Root},
};
use takeback_sandbox::Guest;

use crate::{
    attachments::{briefing, paths},
    tables::attached_files::{AttachedFileRows, StoredFile},
};

/// Puts the files in place, and returns the note that tells the agent about them. `new` are this turn's files.
pub(crate) fn provide_attachments(app: &App, guest: &Guest, new: &[AttachedFile]) -> Result<Option<String>> {
    let turns = app.engine.record.read(|tables| tables.files_of_turns(&app.id))?;
    let remembered = (turns.iter().rev())
        .filter(|(anchor, _)| anchor.is_some_and(|anchor| app.timeline().depth_on_the_way(anchor).is_some()))
        .flat_map(|(_, files)| files);
    let mut seen = HashSet::new();
    let (new, earlier) =
        (still_stored(app, new.iter(), &mut seen)?, still_stored(app, remembered, &mut seen)?);
    fill(app, guest, new.iter().chain(&earlier))?;
    briefing::write(app, &new, &earlier)
}

/// Leaves out files that were deleted since, and those whose id is in `seen`.
fn still_stored<'a>(
    app: &App,
    files: impl Iterator<Item = &'a AttachedFile>,
    seen: &mut HashSet<&'a str>,
) -> Result<Vec<StoredFile>> {
    let unseen: Vec<_> = files.filter(|file| seen.insert(file.id.as_str())).collect();
    app.engine.record.read(|tables| {
        unseen.iter().filter_map(|file| tables.attached_file(&app.id, &file.id).transpose()).collect()
    })
}

/// Sends the files that are missing or have another size, and removes all others. The folder is made even if
/// there are none, because Gemini CLI is configured with it and does not start without it.
fn fill<'a>(app: &App, guest: &Guest, wanted: impl Iterator<Item = &'a StoredFile>) -> Result<()> {
    let folder = guest.files(Root::Home(RelPath::new(paths::FOLDER).expect("it is a plain name")));
    let mut present: HashMap<_, _> = (folder.scan(None).map_err(Error::files)?.entries.into_iter())
        .filter_map(|(path, node)| match node? {
            Node::File { size, .. } => Some((path, size)),
            _ => None,
        })
        .collect();
    let mut wanted = wanted.peekable();
    if present.is_empty() && wanted.peek().is_none() {
        return Ok(());
    }
    let mut stage = folder.stage().map_err(Error::files)?;
    let mut send = |path: RelPath, size: Option<u64>, load: &dyn Fn() -> Result<Option<Vec<u8>>>| {
        let Some(size) = size else { return Ok(()) };
        let found = present.remove(&path);
        if found != Some(size)
            && let Some(bytes) = load()?
        {
            let content = Content::File { executable: false, size: bytes.len() as u64 };
            let put = ApplyStep::Put { path, content, replaces: found.is_some() };
            stage.add(&put).and_then(|()| stage.write_all(&bytes)).map_err(Error::files)?;
        }
        Ok::<_, Error>(())
    };
    let record = &app.engine.record;
    for StoredFile { file, original_bytes, text_bytes } in wanted {
        let original = || record.read(|tables| tables.attached_content(&app.id, &file.id));
        let text =
            || Ok(record.read(|tables| tables.attached_text(&app.id, &file.id))?.map(String::into_bytes));
        send(paths::original(file), *original_bytes, &original)?;
        send(paths::text(file), *text_bytes, &text)?;
    }
    let finish = || {
        present.into_keys().try_for_each(|path| stage.add(&ApplyStep::Remove(path)))?;
        stage.check()?.swap()
    };
    finish().map(drop).map_err(Error::files)
}
