//! Taking what a build made out of its sandbox, and deciding which files visitors may see.

use std::{
    collections::{BTreeMap, HashSet},
    io::Read,
};

use takeback_app::App;
use takeback_error::{Error, Result};
use takeback_history::{Entry, is_private};
use takeback_proto::{
    RelPath,
    guest::files::Node,
    limits::{MAX_FILE_BYTES, MAX_RELEASE_BYTES, MAX_RELEASE_FILES},
};
use takeback_sandbox::files::Files;

use crate::{
    error::PublishError,
    files::release_folder,
    manifest::{BuiltFile, FileRole, Manifest},
    plan::{Plan, Server},
};

/// What tools keep only to make their next build quicker.
const CACHES: [&str; 2] = ["/.next/cache/", "/.turbo/"];

pub(crate) type Source = BTreeMap<RelPath, Entry>;

/// What becomes of one file.
struct Place {
    path: String,
    is_in_page: bool,
    url: Option<String>,
    is_immutable: bool,
    role: Option<FileRole>,
}

/// `None` for a file that is left behind. `source_names` are the last parts of the source's paths.
fn place(plan: &Plan, path: &RelPath, source_names: &HashSet<&[u8]>) -> Option<Place> {
    let text = str::from_utf8(path.as_bytes()).ok().filter(|_| !is_private(path))?;
    // Cloudflare Pages keeps a server's code among the page's files.
    let in_page = plan.page.as_ref().and_then(|folder| text.strip_prefix(folder));
    let in_page = in_page.filter(|path| !path.starts_with("_worker.js"));
    if in_page.is_some_and(is_hidden) || CACHES.iter().any(|cache| format!("/{text}").contains(cache)) {
        return None;
    }
    // The name of a file that was only copied may look like a bundler's by chance.
    let is_copy = source_names.contains(path.name());
    let is_immutable = in_page.is_some_and(has_hash) && !is_copy;
    // Such a server decides for itself who sees its pages.
    let served = in_page.filter(|_| is_immutable || plan.server != Server::ServesPage);
    let role = served.and_then(|path| match path {
        _ if plan.fallback.as_deref() == Some(path) => Some(FileRole::Fallback),
        "index.html" => Some(FileRole::FrontPage),
        _ => None,
    });
    Some(Place {
        path: if plan.server == Server::None { in_page? } else { text }.into(),
        is_in_page: in_page.is_some(),
        url: served.map(|path| format!("{}{path}", plan.base)),
        is_immutable,
        role,
    })
}

/// Copies the build's files into the release folder. Only regular files are taken: the guest follows no link.
pub(crate) fn collect(
    app: &App,
    published_copy: Option<&App>,
    disk: &Files,
    source: &Source,
    plan: &Plan,
) -> Result<Manifest> {
    let found: BTreeMap<_, _> = (disk.scan(None).map_err(Error::files)?.entries.into_iter())
        .filter_map(|(path, node)| match node? {
            Node::File { executable, .. } => Some((path, executable)),
            _ => None,
        })
        .collect();
    let source_names = source.keys().map(RelPath::name).collect();
    let mut places: BTreeMap<_, _> =
        found.keys().filter_map(|path| Some((path.clone(), place(plan, path, &source_names)?))).collect();
    if places.len() > MAX_RELEASE_FILES {
        return Err(PublishError::TooManyFiles.into());
    }

    let scrubbers: Vec<_> = published_copy.into_iter().chain([app]).map(App::scrubber).collect();
    let incoming = release_folder(app).receive()?;
    let (mut manifest, mut total) = (Manifest::new(), 0);
    let mut reader = disk.reader(places.keys().cloned().collect()).map_err(Error::files)?;
    while let Some((from, size)) = reader.next_file().map_err(Error::files)? {
        let Place { path, is_in_page, url, is_immutable, role } =
            places.remove(&from).expect("each is asked for once");
        if size > MAX_FILE_BYTES {
            return Err(PublishError::FileTooLarge { path: from }.into());
        }
        total += size;
        if total > MAX_RELEASE_BYTES {
            return Err(PublishError::BuildTooLarge.into());
        }
        let mut content = Vec::new();
        reader.read_to_end(&mut content).map_err(Error::files)?;
        if is_in_page && scrubbers.iter().any(|secrets| secrets.finds(&content)) {
            return Err(PublishError::SecretInPage { path: from }.into());
        }
        let (digest, gzip_size) = incoming.add(&content, url.is_some())?;
        manifest.insert(
            path,
            BuiltFile { digest, size, gzip_size, executable: found[&from], url, is_immutable, role },
        );
    }
    incoming.keep(&app.stored_files()).map(|()| manifest)
}

fn is_hidden(path: &str) -> bool {
    path.split('/').any(|name| name.starts_with('.') && name != ".well-known")
}

/// As in `assets/index-B3x_9kQz.js` and `static/js/main.4f3a9c1b.js`. Some frameworks hash a whole folder.
fn has_hash(path: &str) -> bool {
    let stem = path.rsplit_once('.').map_or(&[][..], |(stem, _)| stem.as_bytes());
    let ends_in_hash = stem.last_chunk::<9>().is_some_and(|[mark, hash @ ..]| {
        b"-.".contains(mark) && hash.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte))
    });
    let is_bundlers = ["assets/", "static/", "_astro/"].iter().any(|folder| path.starts_with(folder));
    ["_next/static/", "_app/immutable/"].iter().any(|folder| path.starts_with(folder))
        || is_bundlers && ends_in_hash && !path.ends_with(".html")
}
