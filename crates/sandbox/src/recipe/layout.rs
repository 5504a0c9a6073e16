//! Which of a project's folders holds the app.

use takeback_proto::guest::layout::APP;

use super::{
    page_tool::page_tool,
    source_tree::{SourceTree, join, split},
};

/// Deep enough for `apps/web` and `packages/apps/web`.
const MAX_DEPTH: usize = 3;
/// The usual names for the folder of the page, likeliest first.
const PAGE_FOLDERS: [&str; 9] =
    ["web", "frontend", "client", "app", "www", "site", "website", "public", "src"];
/// A folder with one of these names is the app only if there is no other candidate.
const AUXILIARY_FOLDERS: [&str; 11] = [
    "demo",
    "docs",
    "e2e",
    "example",
    "examples",
    "fixtures",
    "mockup-sandbox",
    "storybook",
    "templates",
    "test",
    "tests",
];
const SERVER_FRAMEWORKS: [&str; 6] = ["@nestjs/core", "elysia", "express", "fastify", "hono", "koa"];

/// Folders are relative to the project's root, which is the empty string.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// The folder with the page's package.json, or with its index.html if it is plain files.
    pub app: String,
    /// The folder of a server that runs beside the dev server, and has its own package.json.
    pub server: Option<String>,
    /// Packages are installed once, at the root.
    pub is_workspace: bool,
    /// No script builds or serves the files: they are the site as they are.
    pub is_plain: bool,
}

impl Layout {
    pub fn of(files: &SourceTree) -> Self {
        let root = files.package("");
        let packages = folders_with(files, "package.json");
        let has_script = |folder: &&str| {
            let package = files.package(folder);
            package.dev_script().is_some()
                || package.script("build").is_some()
                || package.depends_on(&["vite"])
        };
        let serves_pages = |folder: &&str| {
            let by_script = files.package(folder).dev_script().and_then(|(_, script)| page_tool(script));
            by_script.is_some()
                || files.script_named(&join(folder, "vite.config")).is_some() && has_page(files, folder)
        };
        let main = || packages.iter().copied().filter(|folder| !is_auxiliary_folder(folder));
        // Replit's projects have one package.json, whose server loads the Vite config beside it.
        let is_at_root = packages.contains(&"")
            && has_script(&"")
            && (files.has("index.html") || files.script_named("vite.config").is_some());
        let scripted = (is_at_root.then_some(""))
            .or_else(|| main().find(serves_pages))
            .or_else(|| {
                main().find(|folder| has_script(folder) && (folder.is_empty() || !files.has("index.html")))
            })
            .or_else(|| packages.iter().copied().filter(|_| !files.has("index.html")).find(serves_pages));
        let Some(app) = scripted else {
            let page = folders_with(files, "index.html").first().copied();
            let page =
                page.or_else(|| files.paths().find(|path| path.ends_with(".html")).map(|path| split(path).0));
            return Self {
                app: page.unwrap_or_default().into(),
                is_plain: page.is_some(),
                ..Self::default()
            };
        };

        let is_server = |folder: &&str| {
            let package = files.package(folder);
            let runs_itself =
                package.dev_script().is_some_and(|(_, script)| !script.contains(app) || app.is_empty());
            *folder != app && package.depends_on(&SERVER_FRAMEWORKS) && runs_itself && !serves_pages(folder)
        };
        // Any other script, such as one with `concurrently`, starts the back end itself, and Vite serves server/api.ts.
        let starts_only_pages =
            files.package(app).dev_script().is_some_and(|(_, script)| page_tool(script).is_some());
        let server = main().filter(|_| starts_only_pages && !files.has("server/api.ts")).find(is_server);
        let has_members = !root.0["workspaces"].is_null() || files.has("pnpm-workspace.yaml");
        Self {
            app: app.into(),
            server: server.map(Into::into),
            is_workspace: has_members && packages.iter().any(|folder| !folder.is_empty()),
            is_plain: false,
        }
    }

    /// The app's folder in its sandbox.
    pub fn app_dir(&self) -> String {
        sandbox_dir(&self.app)
    }

    /// The path from the project's root of a file in the app's folder.
    pub fn in_app(&self, name: &str) -> String {
        join(&self.app, name)
    }

    /// The app's folder, and then the back end's.
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        [Some(self.app.as_str()), self.server.as_deref()].into_iter().flatten()
    }

    /// The folders in which the package manager is run, the app's own first.
    pub fn install_folders(&self) -> Vec<&str> {
        if self.is_workspace || self.is_plain { vec![""] } else { self.parts().collect() }
    }
}

pub fn sandbox_dir(folder: &str) -> String {
    if folder.is_empty() { APP.into() } else { format!("{APP}/{folder}") }
}

/// The folders that hold a file of this name, with the likeliest to be the app first.
fn folders_with<'f>(files: &'f SourceTree, name: &str) -> Vec<&'f str> {
    let is_visible = |folder: &&str| {
        folder.split('/').count() <= MAX_DEPTH && !folder.split('/').any(|part| part.starts_with('.'))
    };
    let mut folders: Vec<_> = files
        .paths()
        .map(split)
        .filter(|found| found.1 == name)
        .map(|found| found.0)
        .filter(is_visible)
        .collect();
    folders.sort_by_key(|&folder| {
        let rank = PAGE_FOLDERS.iter().position(|name| split(folder).1.eq_ignore_ascii_case(name));
        let is_library = folder.starts_with("packages/") && rank.is_none();
        (
            !folder.is_empty(),
            is_auxiliary_folder(folder),
            is_library,
            rank.unwrap_or(usize::MAX),
            folder.matches('/').count(),
        )
    });
    folders
}

fn is_auxiliary_folder(folder: &str) -> bool {
    folder.split('/').any(|part| AUXILIARY_FOLDERS.contains(&part))
}

fn has_page(files: &SourceTree, folder: &str) -> bool {
    files.has(&join(folder, "index.html"))
}
