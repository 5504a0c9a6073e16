//! Taking what a build made out of its sandbox, and deciding what of that the world may see.

use std::{collections::BTreeMap, io::Read};

use takeback_history::is_private;
use takeback_proto::{
    ErrorCode, RelPath,
    guest::files::Node,
    limits::{MAX_FILE_BYTES, MAX_RELEASE_BYTES, MAX_RELEASE_FILES},
};
use takeback_sandbox::files::Files;

use super::{Manifest, build::Source, failed, files::BuiltFile};
use crate::{App, Error, Result, secrets::Vault};

const COPIED_FOLDERS: [&str; 2] = ["public", "static"];

/// Where a build has put its page.
pub struct Layout {
    has_server: bool,
    page_folder: Option<&'static str>,
}

/// What becomes of one file.
struct Place {
    path: String,
    url: Option<String>,
    is_immutable: bool,
}

impl Layout {
    /// The first that holds an index.html is the page's.
    pub fn page_folders(has_server: bool) -> &'static [&'static str] {
        if has_server { &["dist/client/", "dist/public/"] } else { &["dist/", "build/", "out/"] }
    }

    /// `None` for a file that is left behind.
    fn place(&self, path: &RelPath, source: &Source) -> Option<Place> {
        let text = str::from_utf8(path.as_bytes()).ok().filter(|_| !is_private(path))?;
        let in_page = self.page_folder.and_then(|folder| text.strip_prefix(folder));
        if in_page.is_some_and(is_hidden) || text.starts_with(".next/cache/") {
            return None;
        }
        let is_copy = |path: &str| {
            COPIED_FOLDERS.iter().any(|folder| source.contains_key(format!("{folder}/{path}").as_bytes()))
        };
        let is_immutable = in_page.is_some_and(|path| has_hash(path) && !is_copy(path));
        // A server decides for itself who sees its pages.
        let url = in_page.filter(|_| is_immutable || !self.has_server).map(|path| format!("/{path}"));
        Some(Place { path: if self.has_server { text } else { in_page? }.into(), url, is_immutable })
    }
}

pub fn is_copied_folder(name: &[u8]) -> bool {
    COPIED_FOLDERS.iter().any(|folder| folder.as_bytes() == name)
}

/// Only regular files are taken: the guest follows no link.
pub fn collect(app: &App, disk: &Files, source: &Source, has_server: bool) -> Result<Manifest> {
    let found: BTreeMap<_, _> = (disk.scan(None).map_err(Error::Files)?.entries.into_iter())
        .filter_map(|(path, node)| match node? {
            Node::File { executable, .. } => Some((path, executable)),
            _ => None,
        })
        .collect();
    let has_page = |folder: &&str| found.contains_key(format!("{folder}index.html").as_bytes());
    let page_folder = Layout::page_folders(has_server).iter().copied().find(has_page);
    if page_folder.is_none() && !has_server {
        return Err(failed(
            "Nothing was published, because the build left no index.html in dist/, build/ or out/.",
        ));
    }
    let layout = Layout { has_server, page_folder };
    let mut places: BTreeMap<_, _> =
        found.keys().filter_map(|path| Some((path.clone(), layout.place(path, source)?))).collect();
    if places.len() > MAX_RELEASE_FILES {
        return Err(too_large(format!("the build has more than {MAX_RELEASE_FILES} files")));
    }

    let live_side = app.shared.store.read(|tables| tables.live_side_of(&app.id))?;
    let live_secrets = live_side.map(|live| Vault::load(&app.shared, &live.id)).transpose()?;
    let scrubbers: Vec<_> = live_secrets.iter().map(Vault::scrubber).chain([app.scrubber()]).collect();
    let incoming = app.release_folder().receive()?;
    let (mut manifest, mut total) = (Manifest::new(), 0);
    let mut reader = disk.reader(places.keys().cloned().collect()).map_err(Error::Files)?;
    while let Some((from, size)) = reader.next_file().map_err(Error::Files)? {
        let Place { path, url, is_immutable } = places.remove(&from).expect("each is asked for once");
        if size > MAX_FILE_BYTES {
            return Err(too_large(format!("{from} is larger than {} MiB", MAX_FILE_BYTES >> 20)));
        }
        total += size;
        if total > MAX_RELEASE_BYTES {
            return Err(too_large(format!("the build is larger than {} MiB", MAX_RELEASE_BYTES >> 20)));
        }
        let mut content = Vec::new();
        reader.read_to_end(&mut content).map_err(Error::Files)?;
        let is_in_page = page_folder.is_some_and(|folder| from.as_bytes().starts_with(folder.as_bytes()));
        if is_in_page && scrubbers.iter().any(|secrets| secrets.finds(&content)) {
            return Err(failed(format!(
                "Nothing was published, because {from} holds the value of one of the app's secrets, and every \
                 visitor could read it. Use the secret in a server route only."
            )));
        }
        let (digest, gzip_size) = incoming.add(&content, url.is_some())?;
        manifest
            .insert(path, BuiltFile { digest, size, gzip_size, executable: found[&from], url, is_immutable });
    }
    incoming.keep().map(|()| manifest)
}

fn is_hidden(path: &str) -> bool {
    path.split('/').any(|name| name.starts_with('.') && name != ".well-known")
}

/// As in `assets/index-B3x_9kQz.js` and `static/js/main.4f3a9c1b.js`. Next.js hashes a whole folder.
fn has_hash(path: &str) -> bool {
    let stem = path.rsplit_once('.').map_or(&[][..], |(stem, _)| stem.as_bytes());
    let ends_in_hash = stem.last_chunk::<9>().is_some_and(|[mark, hash @ ..]| {
        b"-.".contains(mark) && hash.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte))
    });
    let is_bundlers = ["assets/", "static/", "_astro/"].iter().any(|folder| path.starts_with(folder));
    path.starts_with("_next/static/") || is_bundlers && ends_in_hash && !path.ends_with(".html")
}

fn too_large(why: String) -> Error {
    Error::new(ErrorCode::TooLarge, format!("Nothing was published, because {why}."))
}
