//! The part of a redaction that concerns releases.

use std::{collections::HashSet, fs, path::Path};

use takeback_app::App;
use takeback_error::{Error, Result};
use takeback_history::Redactor;
use takeback_proto::AppId;
use takeback_record::Tables;

use crate::{
    error::PublishError,
    files::{Encoding, digest_of, manifest_of, release_folder},
    insights::flush_everywhere,
    manifest::{BuiltFile, Manifest},
    online::reload_site,
    tables::SiteRows,
};

/// The new manifest of each release that held the text, by the release's number.
pub struct ErasedReleases(Vec<(u32, Manifest)>);

impl ErasedReleases {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Call this in the redaction's transaction.
    pub fn save(&self, tables: Tables, app: &AppId) -> Result<()> {
        self.0.iter().try_for_each(|(number, files)| tables.set_release_files(app, *number, files))
    }
}

/// Writes a clean copy of each built file that holds the text.
pub fn erase_in_releases(app: &App, redactor: &Redactor) -> Result<ErasedReleases> {
    // Visits and errors that are still in memory must be in the record before that is edited.
    if !flush_everywhere(&app.engine) {
        return Err(PublishError::ServerSilent.into());
    }
    let (folder, mut changed) = (release_folder(app), Vec::new());
    for (number, mut files) in all_manifests(app)? {
        let (incoming, mut has_changed) = (release_folder(app).receive()?, false);
        for (name, file) in &mut files {
            let path = folder.path(file.digest, Encoding::Plain);
            let content = fs::read(&path).map_err(Error::io(&path))?;
            let clean = match str::from_utf8(&content) {
                // It has the app's name, which may hold the text cut short.
                Ok(text) if name.ends_with(".webmanifest") => redactor.words(text).map(String::into_bytes),
                _ => redactor.file(&content),
            };
            let Some(clean) = clean else { continue };
            let (digest, gzip_size) = incoming.add(&clean, file.url.is_some())?;
            *file = BuiltFile { digest, gzip_size, size: clean.len() as u64, ..file.clone() };
            has_changed = true;
        }
        incoming.keep(&app.stored_files())?;
        changed.extend(has_changed.then_some((number, files)));
    }
    Ok(ErasedReleases(changed))
}

/// Reloads the site from its new manifest, and removes the files that no release has.
pub fn purge_releases(app: &App) -> Result<()> {
    reload_site(&app.engine, &app.id);
    let manifests = all_manifests(app)?;
    let kept: HashSet<_> = manifests.iter().flat_map(|(_, all)| all.values()).map(|it| it.digest).collect();
    let folder = release_folder(app).0;
    let is_unwanted =
        |path: &Path| path.starts_with(&folder) && !digest_of(path).is_some_and(|it| kept.contains(&it));
    app.stored_files().delete(is_unwanted)?;
    for path in fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            fs::remove_dir_all(&path).map_err(Error::io(&path))?;
        } else if is_unwanted(&path) {
            fs::remove_file(&path).map_err(Error::io(&path))?;
        }
    }
    Ok(())
}

fn all_manifests(app: &App) -> Result<Vec<(u32, Manifest)>> {
    let releases = app.engine.record.read(|tables| tables.releases(&app.id))?.into_iter();
    releases.map(|it| Ok((it.release.number, manifest_of(app, it.release.number)?))).collect()
}
