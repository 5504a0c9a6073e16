//! What visitors are served from. A site is read from the record once, and is replaced whole when it changes.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    io,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Instant,
};

use bytes::Bytes;
use parking_lot::Mutex;
use takeback_app::{AppRows, Engine};
use takeback_error::Result;
use takeback_proto::AppId;
use takeback_record::Tables;
use takeback_sandbox::blocking;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use crate::{
    error::SiteError,
    files::{Encoding, ReleaseFolder},
    manifest::{BuiltFile, FileRole},
    password::{Guesses, Password},
    tables::{SiteRows, published_copy_in_use},
};

/// A page that was opened this many releases ago still finds its scripts.
const EARLIER_RELEASES: usize = 10;
/// A larger file is read from the disk each time, as is any once all sites together hold [`MAX_CACHED_BYTES`].
const MAX_CACHED_FILE_BYTES: u64 = 4 << 20;
const MAX_CACHED_BYTES: u64 = 256 << 20;

/// The bytes of files that all sites together hold in memory.
#[derive(Default)]
struct CachedBytes(Arc<AtomicU64>);

pub struct Site {
    pub password: Option<Password>,
    /// If so, the server answers every path that is not an asset.
    pub has_server: bool,
    /// The path under which the page lives: `/` or `/shop/`.
    pub base: String,
    /// The path of the page that answers for a router in the browser.
    pub fallback: Option<String>,
    pub(crate) published_copy: Option<AppId>,
    pub app: AppId,
    pub(crate) name: String,
    /// The number of the live release.
    pub(crate) release: u32,
    assets: HashMap<String, Asset>,
    guesses: Mutex<Guesses>,
    pub(crate) replaced: CancellationToken,
}

pub struct Asset {
    pub is_immutable: bool,
    pub plain: Content,
    pub gzip: Option<Content>,
}

pub struct Content {
    pub etag: String,
    pub size: u64,
    pub path: PathBuf,
    cached: OnceCell<Bytes>,
    cached_bytes: Arc<AtomicU64>,
}

impl Site {
    pub(crate) fn load(engine: &Engine, tables: Tables, name: &str) -> Result<Option<Self>> {
        let Some(record) = tables.site_named(name)? else { return Ok(None) };
        let (Some(live), Some(_)) = (record.live, tables.app(&record.app)?) else { return Ok(None) };
        let mut releases: Vec<_> = tables.releases(&record.app)?.into_iter().map(|row| row.release).collect();
        releases.retain(|release| release.live_at.is_some());
        releases.sort_by_key(|release| (release.number != live, Reverse(release.live_at)));

        let (folder, mut assets) = (ReleaseFolder::of(engine.data_dir.app(&record.app).0), HashMap::new());
        let mut roles = Vec::new();
        for release in releases.iter().take(1 + EARLIER_RELEASES) {
            for file in tables.release_files(&record.app, release.number)?.unwrap_or_default().into_values() {
                if let Some(url) = file.url.clone().filter(|_| release.number == live || file.is_immutable) {
                    roles.extend(file.role.map(|role| (role, url.clone())));
                    assets.entry(url).or_insert_with(|| Asset::new(&file, &folder, engine.state()));
                }
            }
        }
        let has_server = releases.first().is_some_and(|release| release.has_server);
        // An older Takeback gave a release's files no roles.
        if roles.is_empty() && !has_server {
            roles.push((FileRole::Fallback, "/index.html".into()));
        }
        let base = roles.first().and_then(|(_, url)| url.rsplit_once('/')).map_or("", |(folder, _)| folder);
        Ok(Some(Self {
            base: format!("{base}/"),
            fallback: roles.into_iter().find(|(role, _)| *role == FileRole::Fallback).map(|(_, url)| url),
            password: record.password,
            has_server,
            published_copy: published_copy_in_use(tables, &record.app)?,
            app: record.app,
            name: record.name,
            release: live,
            assets,
            guesses: Mutex::default(),
            replaced: CancellationToken::new(),
        }))
    }

    /// `path` is decoded, and begins with a slash. It is only ever a key, and never joined to a folder.
    pub fn asset(&self, path: &str) -> Option<&Asset> {
        self.assets.get(path)
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.assets.values().flat_map(|asset| asset.gzip.iter().chain([&asset.plain])).map(|it| &it.path)
    }

    /// Whether visitors would get the same from both.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let settings = |site: &Self| {
            let password = site.password.as_ref().map(|password| password.ticket(""));
            (site.app.clone(), site.release, site.published_copy.clone(), password)
        };
        settings(self) == settings(other)
            && HashSet::<_>::from_iter(self.files()) == HashSet::from_iter(other.files())
    }

    /// Checks a visitor's password, and returns the ticket for this host.
    pub(crate) async fn check_guess(&self, guess: String, host: String) -> Result<String> {
        let password = self.password.clone().ok_or(SiteError::NoPassword)?;
        if !self.guesses.lock().admit(Instant::now()) {
            return Err(SiteError::TooManyGuesses.into());
        }
        match blocking(move || Ok(password.matches(&guess).then(|| password.ticket(&host)))).await? {
            Some(ticket) => {
                self.guesses.lock().forgive_one();
                Ok(ticket)
            }
            None => Err(SiteError::WrongPassword.into()),
        }
    }

    /// Waits until the site has another release, name or password, or is offline.
    pub async fn replaced(&self) {
        self.replaced.cancelled().await;
    }
}

impl Asset {
    fn new(file: &BuiltFile, folder: &ReleaseFolder, cached_bytes: &CachedBytes) -> Self {
        let content = |size, encoding| Content {
            etag: format!("\"{}{}\"", file.digest, if encoding == Encoding::Gzip { "-gzip" } else { "" }),
            size,
            path: folder.path(file.digest, encoding),
            cached: OnceCell::new(),
            cached_bytes: cached_bytes.0.clone(),
        };
        let gzip = file.gzip_size.map(|size| content(size, Encoding::Gzip));
        Self { is_immutable: file.is_immutable, plain: content(file.size, Encoding::Plain), gzip }
    }
}

impl Content {
    /// The file's bytes from memory. `None` if they have to be read from its path.
    pub async fn cached(&self) -> io::Result<Option<&Bytes>> {
        let has_room = || self.cached_bytes.load(Ordering::Relaxed) + self.size <= MAX_CACHED_BYTES;
        if !self.cached.initialized() && (self.size > MAX_CACHED_FILE_BYTES || !has_room()) {
            return Ok(None);
        }
        let read = || async {
            let bytes = tokio::fs::read(&self.path).await?;
            if bytes.len() as u64 != self.size {
                return Err(io::Error::other("it is not the size that it was built with"));
            }
            self.cached_bytes.fetch_add(self.size, Ordering::Relaxed);
            Ok(bytes.into())
        };
        self.cached.get_or_try_init(read).await.map(Some)
    }
}

impl Drop for Content {
    fn drop(&mut self) {
        if self.cached.initialized() {
            self.cached_bytes.fetch_sub(self.size, Ordering::Relaxed);
        }
    }
}
