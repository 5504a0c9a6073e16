//! A version's source as a zip, and the file names of downloads.

use std::{fs::File, sync::Arc};

use takeback_app::{App, no_such_version};
use takeback_error::Result;
use takeback_proto::Sha;
use takeback_record::now;
use takeback_sandbox::blocking;
use takeback_workbench::write_zip;

/// The file name for an app's backup, such as `corner-shop-2026-03-01.takeback`.
pub fn backup_file_name(app: &App) -> String {
    format!("{}-{}.takeback", file_stem(&app.record().name), now().strftime("%F"))
}

/// Returns a name for the file, and the file.
pub async fn source_zip(app: &Arc<App>, sha: Option<Sha>) -> Result<(String, File)> {
    let sha = sha.unwrap_or_else(|| app.record().position.head);
    let version = app.timeline().get(sha).cloned().ok_or_else(|| no_such_version(sha))?;
    let name = format!("{}-v{}.zip", file_stem(&app.record().name), version.number);
    let app = app.clone();
    blocking(move || {
        let files = app.history.trees().list(app.history.tree_of(sha)?)?;
        let files = files.iter().map(|(path, &entry)| (path, entry));
        Ok((name, write_zip(app.engine.data_dir.spool()?, app.history.objects(), files, version.created_at)?))
    })
    .await
}

/// A name that was cut from a prompt ends in an ellipsis, and only its first words are used.
fn file_stem(name: &str) -> String {
    const WORDS_OF_A_CUT_NAME: usize = 3;
    const MAX_CHARS: usize = 60;
    let most = if name.ends_with('…') { WORDS_OF_A_CUT_NAME } else { usize::MAX };
    let name = name.replace(['\'', '’'], "").to_lowercase();
    let words =
        name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).take(most);
    let stem: String = words.collect::<Vec<_>>().join("-").chars().take(MAX_CHARS).collect();
    if stem.is_empty() { "app".into() } else { stem }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_download_is_named_by_the_words_of_the_apps_name() {
        for (name, stem) in [
            ("Zoë's Café: menu", "zoës-café-menu"),
            ("Yoga class booking with a waiting list and remin…", "yoga-class-booking"),
            ("../\"\r\n", "app"),
        ] {
            assert_eq!(super::file_stem(name), stem);
        }
    }
}
