//! What a version's package.json files say about building and starting it.

use serde::Serialize;
use takeback_sandbox::{Layout, Package, SourceTree, sandbox_dir};

/// A `start` script that names one of these is for development, or only serves files.
const NOT_SERVERS: [&str; 13] = [
    "astro",
    "dev",
    "develop",
    "http-server",
    "live-server",
    "ng",
    "parcel",
    "preview",
    "react-scripts",
    "serve",
    "vite",
    "webpack",
    "webpack-dev-server",
];
/// A script that begins with one of these runs a server of the app's own.
const RUNTIMES: [&str; 7] = ["bun", "nest", "node", "nodemon", "ts-node", "ts-node-dev", "tsx"];
/// An app that depends on one of these usually builds a server, even with no `start` script.
const RENDER_ON_A_SERVER: [&str; 12] = [
    "@astrojs/cloudflare",
    "@astrojs/netlify",
    "@astrojs/node",
    "@astrojs/vercel",
    "@sveltejs/adapter-auto",
    "@sveltejs/adapter-cloudflare",
    "@sveltejs/adapter-netlify",
    "@sveltejs/adapter-node",
    "@sveltejs/adapter-vercel",
    "@tanstack/react-start",
    "next",
    "nuxt",
];
const SERVER_LIBRARIES: [&str; 4] = ["express", "fastify", "hono", "koa"];

/// Serialized for scripts/main.js.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Project {
    app: String,
    #[serde(skip)]
    pub is_plain: bool,
    pub needs_build: bool,
    /// Whether the app's own `start` script serves it.
    pub start: bool,
    pub back_end: Option<BackEnd>,
    #[serde(skip)]
    may_build_a_server: bool,
}

/// A server that answers the page's calls.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BackEnd {
    folder: String,
    script: &'static str,
    needs_build: bool,
}

impl Project {
    pub fn of(files: &SourceTree, layout: &Layout) -> Self {
        let own = files.package(&layout.app);
        let has_server_library = |folder: &&str| files.package(folder).depends_on(&SERVER_LIBRARIES);
        let back_end = (layout.server.as_deref())
            .or_else(|| [&*layout.app, ""].into_iter().find(has_server_library))
            .and_then(|folder| BackEnd::of(files, folder));
        let page = files.text(&layout.in_app("index.html"));
        // The preview compiles such a page with Vite, even if the project has no package.json.
        let loads_source = page.as_ref().is_some_and(|page| {
            page.contains(r#"type="module""#)
                && [".ts\"", ".tsx\"", ".jsx\""].iter().any(|end| page.contains(end))
        });
        let is_vite_page = loads_source || page.is_some() && own.depends_on(&["vite"]);
        let (start, has_build) = (starts_a_server(&own), own.script("build").is_some());
        Self {
            app: layout.app_dir(),
            // A script such as `"dev": "live-server"` only serves the files.
            is_plain: (layout.is_plain || page.is_some()) && !(start || has_build || is_vite_page),
            needs_build: has_build || is_vite_page && !start,
            start,
            back_end,
            may_build_a_server: own.depends_on(&RENDER_ON_A_SERVER),
        }
    }

    /// A guess for the page to show. Only a build knows for certain.
    pub fn probably_has_server(&self) -> bool {
        self.start || self.back_end.is_some() || self.may_build_a_server
    }
}

impl BackEnd {
    /// With no `start` script, it runs from its source as it does in the preview.
    fn of(files: &SourceTree, folder: &str) -> Option<Self> {
        let package = files.package(folder);
        let runs_code = |script: &&str| {
            last_command(&package, script).first().is_some_and(|word| RUNTIMES.contains(word))
        };
        let script = (starts_a_server(&package).then_some("start"))
            .or_else(|| ["server", "dev"].into_iter().find(runs_code))?;
        let needs_build = script == "start" && package.script("build").is_some();
        Some(Self { folder: sandbox_dir(folder), script, needs_build })
    }
}

/// The words of a script's last command, without its variables. What comes before only prepares it.
fn last_command<'a>(package: &'a Package, script: &str) -> Vec<&'a str> {
    let last = package.script(script).and_then(|script| script.rsplit(['&', ';', '|']).next());
    last.unwrap_or_default()
        .split_whitespace()
        .filter(|word| !word.contains('=') && *word != "cross-env")
        .collect()
}

fn starts_a_server(package: &Package) -> bool {
    let words = last_command(package, "start");
    // That server refuses every form unless it is told its address, so ours replaces it.
    let is_svelte_kits = package.depends_on(&["@sveltejs/adapter-node"])
        && package.script("prestart").is_none()
        && matches!(package.script("start"), Some("node build" | "node build/index.js"));
    !words.is_empty() && !is_svelte_kits && !words.iter().any(|word| NOT_SERVERS.contains(word))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_start_script_for_production_counts_as_a_server() {
        for (start, expected) in [
            ("node dist/server/main.js", true),
            ("NODE_ENV=production node dist/index.js", true),
            ("vite build && node server.js", true),
            ("next start -p 4000", true),
            ("astro dev", false),
            ("astro preview --host", false),
            ("npm run preview", false),
            ("live-server --port=8080", false),
            ("", false),
        ] {
            assert_eq!(
                starts_a_server(&Package(json!({ "scripts": { "start": start } }))),
                expected,
                "{start}"
            );
        }
    }
}
