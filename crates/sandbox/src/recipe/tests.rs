use takeback_proto::api::{PackageManager, RunChoices};

use super::{
    commands::{VITE, program},
    layout::Layout,
    source_tree::SourceTree,
};
use crate::recipe::Recipe;

const RUNS_VITE: &str = r#"{ "scripts": { "dev": "vite" } }"#;
const EXPRESS: &str = r#"{ "scripts": { "start": "node index.js" }, "dependencies": { "express": "5" } }"#;

fn recipe(files: &[(&str, &str)]) -> Recipe {
    Recipe::of(&SourceTree::of(files), &RunChoices::default())
}

#[test]
fn the_script_and_the_lockfile_say_how_an_app_is_run() {
    for (script, lockfiles, manager, command) in [
        ("vite", "package-lock.json bun.lockb", "npm", VITE),
        ("vite --port=3000 --host 0.0.0.0 --open", "", "npm", VITE),
        ("vite", "package-lock.json yarn.lock", "yarn", VITE),
        (
            "node make.js && A=1 vite --port 3000",
            "pnpm-lock.yaml",
            "pnpm",
            &VITE.replace("vite", "pnpm run dev"),
        ),
        ("next dev --turbopack", "", "npm", "npm run dev -- --hostname 127.0.0.1 --port $PORT"),
        ("tsx server/index.ts", "bun.lock", "bun", "bun run dev"),
        ("concurrently vite 'node api.js'", "", "npm", "env -u PORT npm run dev"),
    ] {
        let package =
            serde_json::json!({ "scripts": { "dev": script, "start": "node prod.js" } }).to_string();
        let files: Vec<_> =
            lockfiles.split(' ').map(|name| (name, "")).chain([("package.json", &*package)]).collect();
        let found = recipe(&files);
        assert_eq!((program(found.manager), &*found.dev_command), (manager, command), "{script}");
    }
    let named = recipe(&[("package.json", r#"{ "packageManager": "bun@1.2.0" }"#), ("yarn.lock", "")]);
    assert_eq!(named.manager, PackageManager::Bun);
    assert_eq!(recipe(&[("package.json", "[]")]), Recipe::default());
}

#[test]
fn the_app_is_found_in_its_folder() {
    let workspace = r#"{ "workspaces": ["*/*"], "scripts": { "dev": "turbo dev" } }"#;
    let library = r#"{ "scripts": { "dev": "vite build --watch" } }"#;
    let layout = |app: &str, server: Option<&str>| Layout {
        app: app.into(),
        server: server.map(Into::into),
        ..Layout::default()
    };
    let plain = |app| Layout { is_plain: true, ..layout(app, None) };
    for (files, expected) in [
        (&[("index.html", ""), ("docs/package.json", RUNS_VITE)][..], plain("")),
        (&[("index.html", ""), ("package.json", "{}")], plain("")),
        (&[("README.md", ""), ("a/index.html", ""), ("public/index.html", "")], plain("public")),
        (&[("README.md", ""), ("frontend/package.json", RUNS_VITE)], layout("frontend", None)),
        (&[("README.md", ""), ("api/package.json", EXPRESS)], layout("api", None)),
        (
            &[("client/package.json", RUNS_VITE), ("server/package.json", EXPRESS)],
            layout("client", Some("server")),
        ),
        (&[("client/package.json", RUNS_VITE), ("package.json", EXPRESS)], layout("client", Some(""))),
        (&[("package.json", EXPRESS), ("vite.config.ts", ""), ("client/index.html", "")], layout("", None)),
        (&[("package.json", EXPRESS), ("docs/package.json", RUNS_VITE)], layout("", None)),
        (
            &[
                ("package.json", workspace),
                ("apps/docs/package.json", RUNS_VITE),
                ("apps/shop/package.json", RUNS_VITE),
                ("packages/web/package.json", library),
            ],
            Layout { is_workspace: true, ..layout("apps/shop", None) },
        ),
    ] {
        assert_eq!(recipe(files).layout, expected, "{files:?}");
    }
    let both = recipe(&[("it's here/package.json", RUNS_VITE), ("server/package.json", EXPRESS)]);
    assert_eq!(
        both.dev_command,
        format!(r"(cd server && env -u PORT npm run start) & cd 'it'\''s here' && {VITE}")
    );
}

#[test]
fn a_workspace_builds_what_the_app_imports_in_order() {
    let found = recipe(&[
        ("pnpm-workspace.yaml", ""),
        ("app/package.json", r#"{ "scripts": { "dev": "vite" }, "dependencies": { "buttons": "*" } }"#),
        (
            "buttons/package.json",
            r#"{ "name": "buttons", "scripts": { "build": "tsc" }, "dependencies": { "colours": "*" } }"#,
        ),
        ("colours/package.json", r#"{ "name": "colours", "scripts": { "build": "tsc" } }"#),
        ("unused/package.json", r#"{ "name": "unused", "scripts": { "build": "tsc" } }"#),
    ]);
    assert_eq!(found.sibling_builds, ["cd colours && pnpm run build", "cd buttons && pnpm run build"]);
}
