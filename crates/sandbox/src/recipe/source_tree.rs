//! Reading one version's files by name, to find out what kind of project it is.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::Value;
use takeback_error::Result;
use takeback_history::Repository;
use takeback_proto::Sha;
use takeback_unzip::BYTE_ORDER_MARK;

/// Anything larger is data or a bundle, and says nothing about the project.
const MAX_TEXT_BYTES: u64 = 4 << 20;

type Reader<'a> = Arc<dyn Fn() -> Option<Vec<u8>> + 'a>;

/// The regular files of a version whose names are UTF-8. Each is read only when it is asked for.
#[derive(Clone, Default)]
pub struct SourceTree<'a>(BTreeMap<String, Reader<'a>>);

impl<'a> SourceTree<'a> {
    pub fn at(history: &'a Repository, version: Sha) -> Result<Self> {
        let (mut files, objects) = (BTreeMap::<_, Reader>::new(), history.objects());
        for (path, entry) in history.trees().list(history.tree_of(version)?)? {
            let read = move || {
                let is_small = objects.open_blob(entry.sha).ok()?.size <= MAX_TEXT_BYTES;
                is_small.then(|| objects.read_blob(entry.sha).ok())?
            };
            if let (true, Ok(path)) = (entry.is_file(), str::from_utf8(path.as_bytes())) {
                files.insert(path.to_owned(), Arc::new(read));
            }
        }
        Ok(Self(files))
    }

    /// A tree of these paths with their text, for tests.
    pub fn of(files: &[(&str, &str)]) -> Self {
        let mut tree = Self::default();
        files.iter().for_each(|(path, text)| tree.put(path, (*text).to_owned()));
        tree
    }

    /// Changes only this view, not the version.
    pub fn put(&mut self, path: &str, text: String) {
        self.0.insert(path.to_owned(), Arc::new(move || Some(text.clone().into_bytes())));
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    /// The first file that is `stem` with a script's extension, such as `vite.config.ts` for `vite.config`.
    pub fn script_named(&self, stem: &str) -> Option<String> {
        ["ts", "js", "mts", "mjs", "cjs"]
            .iter()
            .map(|end| format!("{stem}.{end}"))
            .find(|path| self.has(path))
    }

    /// `None` if the file is missing, large or not UTF-8.
    pub fn text(&self, path: &str) -> Option<String> {
        String::from_utf8(self.0.get(path)?()?).ok()
    }

    /// The folder's package.json. One that is missing or broken reads as empty.
    pub fn package(&self, folder: &str) -> Package {
        let text = self.text(&join(folder, "package.json")).unwrap_or_default();
        let json = text.as_bytes().strip_prefix(BYTE_ORDER_MARK).unwrap_or(text.as_bytes());
        Package(serde_json::from_slice(json).unwrap_or_default())
    }
}

/// A package.json.
pub struct Package(pub Value);

impl Package {
    pub fn script(&self, name: &str) -> Option<&str> {
        self.0["scripts"][name].as_str().map(str::trim)
    }

    /// The name and text of the script that serves it during development.
    pub fn dev_script(&self) -> Option<(&'static str, &str)> {
        ["dev", "start", "serve"].into_iter().find_map(|name| Some((name, self.script(name)?)))
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &str> {
        let lists =
            ["dependencies", "devDependencies"].into_iter().filter_map(|list| self.0[list].as_object());
        lists.flat_map(|list| list.keys().map(String::as_str))
    }

    pub fn depends_on(&self, names: &[&str]) -> bool {
        self.dependencies().any(|name| names.contains(&name))
    }
}

/// `folder` is empty for the root.
pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// The folder and the name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
