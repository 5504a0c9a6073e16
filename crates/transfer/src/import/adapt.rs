//! Changing an imported project so that it can run here, before its first start.

use takeback_app::Draft;
use takeback_error::Result;
use takeback_history::{Change, Entry, EntryKind, Repository, Snapshot};
use takeback_proto::{
    RelPath, Sha,
    api::{RunChoices, Version, VersionKind},
};
use takeback_sandbox::{Layout, Recipe, SourceTree};

use super::{
    imported::Imported,
    mends::{self, Mend},
    placeholders,
    summary::Summary,
    usage::Usage,
};

pub(crate) struct Adapted {
    pub has_database: bool,
    /// The import's message in the chat.
    pub summary: String,
}

/// Adds a version for each mend, and placeholders to the `.env` files.
pub(crate) fn adapt(imported: &mut Imported, history: &Repository, private: &Repository) -> Result<Adapted> {
    let mut files = SourceTree::at(history, imported.head())?;
    let mut env = Snapshot::load(private.objects(), imported.env)?;
    let read = |sha| Ok(String::from_utf8_lossy(&private.objects().read_blob(sha)?).into_owned());
    // Files such as `.env.sample` are loaded by nothing.
    let is_loaded = |path: &RelPath| {
        [".env", ".env.local", ".env.development"].iter().any(|name| path.name() == name.as_bytes())
    };
    let loaded = env.paths.iter().filter(|(path, _)| is_loaded(path)).filter_map(|(_, entry)| *entry);
    let env_texts =
        loaded.filter(|entry| entry.is_file()).map(|entry| read(entry.sha)).collect::<Result<Vec<_>>>()?;
    let (layout, usage) = (Layout::of(&files), Usage::of(&files, &env_texts));

    let mut mended = Vec::new();
    for mend in mends::mend(&mut files, &layout, &usage) {
        let version = commit(history, imported.head(), &mend)?;
        imported.line.push(Version { number: imported.line.len(), ..version });
        mended.push(mend.message);
    }
    if let Some(lines) = placeholders::for_page(&files, &layout, &usage)
        && let Ok(path) = RelPath::new(layout.in_app(".env"))
        && let old = env.paths.get(&path).copied().flatten()
        && old.is_none_or(Entry::is_file)
    {
        let mut content =
            old.map(|entry| private.objects().read_blob(entry.sha)).transpose()?.unwrap_or_default();
        content.extend(old.map(|_| b'\n').into_iter().chain(lines.bytes()));
        let mut pack = private.objects().writer();
        env.paths.insert(path, Some(Entry { kind: EntryKind::File, sha: pack.write_blob(&content)? }));
        imported.env = env.store(&mut pack)?;
        pack.finish()?;
        mended.push("Put placeholders in .env for the keys that the page needs to load");
    }

    let (recipe, has_database) = (Recipe::of(&files, &RunChoices::default()), usage.needs_postgres(&files));
    let notices = std::mem::take(&mut imported.notices);
    let summary =
        Summary { files: &files, recipe: &recipe, usage: &usage, has_database, mended, notices }.text();
    Ok(Adapted { has_database, summary })
}

fn commit(history: &Repository, parent: Sha, mend: &Mend) -> Result<Version> {
    let (tree, mut pack) = (history.tree_of(parent)?, history.objects().writer());
    let (listed, mut changes) = (history.trees().list(tree)?, Vec::new());
    for (path, text) in
        mend.files.iter().filter_map(|(path, text)| Some((RelPath::new(path.as_str()).ok()?, text)))
    {
        let old = listed.get(&path).copied();
        let kind = old.filter(|entry| entry.is_file()).map_or(EntryKind::File, |entry| entry.kind);
        changes.push(Change { path, old, new: Some(Entry { kind, sha: pack.write_blob(text.as_bytes())? }) });
    }
    let tree = history.trees().edit(tree, &changes, &mut pack)?;
    let version = Draft::new(VersionKind::Import, mend.message).commit(tree, Some(parent), &mut pack)?;
    pack.finish()?;
    Ok(version)
}
