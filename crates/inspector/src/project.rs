//! Where the app is within its project. The server sends this with each request for a check.

use std::fs;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use takeback_proto::guest::layout::APP;
use takeback_proto::inspect::Project;

/// Folders whose index.html is build output or an asset, not a page's source.
const NOT_SOURCE: [&str; 6] = ["build", "coverage", "dist", "node_modules", "out", "public"];

static CURRENT: Mutex<Option<Project>> = Mutex::new(None);

pub fn set(project: Project) {
    *CURRENT.lock() = Some(project);
}

pub fn current() -> Project {
    CURRENT.lock().clone().unwrap_or_default()
}

/// The folder with the page's package.json or index.html.
pub fn app_folder() -> PathBuf {
    Path::new(APP).join(current().folder)
}

/// The folders that the dev server may take for its root. Replit's apps keep their page in `client/`.
pub fn page_roots() -> Vec<PathBuf> {
    let folder = app_folder();
    let mut inner: Vec<_> =
        fs::read_dir(&folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    inner.retain(|path| {
        path.join("index.html").is_file() && !NOT_SOURCE.iter().any(|name| path.ends_with(name))
    });
    inner.sort();
    [folder].into_iter().chain(inner).collect()
}

/// Looks in the node_modules of `folder` and above it, as Node does.
pub fn installed(folder: &Path, path: &str) -> Option<PathBuf> {
    folder.ancestors().map(|folder| folder.join("node_modules").join(path)).find(|path| path.exists())
}

/// A file as findings name it: relative to the project, with no `..`.
pub fn relative(file: &Path) -> String {
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    file.strip_prefix(APP).unwrap_or(&file).to_string_lossy().into()
}

/// The file that the dev server serves at a decoded path, which may begin with a base such as `shop/`.
pub fn file_served_at(path: &str) -> Option<String> {
    let path = if path.is_empty() || path.ends_with('/') { format!("{path}index.html") } else { path.into() };
    if let Some((_, absolute)) = path.split_once("@fs/") {
        return Some(relative(&Path::new("/").join(absolute)));
    }
    let roots = page_roots();
    let endings = [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1)).map(|at| &path[at..]);
    let mut files = endings.flat_map(|ending| roots.iter().map(move |root| root.join(ending)));
    files.find(|file| file.starts_with(APP) && file.is_file()).map(|file| relative(&file))
}
