//! Mending small projects in the shapes that other builders export.

use takeback_proto::api::RunChoices;
use takeback_sandbox::{Layout, Recipe, SourceTree};

use super::{mends, placeholders, summary::Summary, usage::Usage};

/// The files after their mends, and the summary.
fn import<'f>(files: &[(&str, &str)], env: &str) -> (SourceTree<'f>, String) {
    let mut files = SourceTree::of(files);
    let (layout, usage) = (Layout::of(&files), Usage::of(&files, &[env.into()]));
    let mended = mends::mend(&mut files, &layout, &usage).iter().map(|mend| mend.message).collect();
    assert!(mends::mend(&mut files, &layout, &usage).is_empty(), "a mended project needs no more");
    let (recipe, has_database) = (Recipe::of(&files, &RunChoices::default()), usage.needs_postgres(&files));
    let summary =
        Summary { files: &files, recipe: &recipe, usage: &usage, has_database, mended, notices: vec![] }
            .text();
    (files, summary)
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in: {text}"));
}

#[test]
fn figmas_names_become_ordinary_ones() {
    let package = r#"{ "scripts": {"dev": "vite"}, "peerDependencies": {"react": "18.3.1"},
        "dependencies": { "clsx@2.1.1": "npm:clsx@2.1.1", "@a/b@1.0.0": "npm:@a/b@1.0.0", "@a/b": "^1.2.0", "node:fs": "*" } }"#;
    let code = "import a from 'clsx@2.1.1'; import '@a/b@1.0.0/x.css'; import { t } from \"toast@3.0.1\";
        import p from 'figma:asset/p.png'; const mail = 'me@1.2.3';";
    let (files, _) =
        import(&[("package.json", package), ("src/app/App.tsx", code), ("src/assets/p.png", "")], "");
    assert_eq!(
        files.package("").0["dependencies"],
        serde_json::json!({ "clsx": "2.1.1", "@a/b": "^1.2.0", "toast": "3.0.1", "react": "18.3.1" })
    );
    assert!(files.text("package.json").unwrap().starts_with("{\n  \"scripts\""), "its order is kept");
    assert_says(
        &files.text("src/app/App.tsx").unwrap(),
        &["'clsx'", "'@a/b/x.css'", "\"toast\"", "'../assets/p.png'", "me@1.2.3"],
    );
}

#[test]
fn a_server_from_replit_starts_without_replit() {
    let sign_in = "if (!process.env.REPLIT_DOMAINS) {\n  throw new Error('no');\n}\nconst issuer = 'https://replit.com/oidc';
export async function setupAuth(app: Express) {\n  use({ secret: process.env.SESSION_SECRET! });\n  const config = await getOidcConfig();\n}";
    let lockfile = "{ \"version\": \"1.0.0\",\n \"resolved\": \"http://cache.replit.local/npm/a.tgz\",\n \"integrity\": \"x\" }";
    let (files, summary) = import(
        &[
            (
                "package.json",
                r#"{ "scripts": { "dev": "A=1 tsx server/index.ts" }, "dependencies": { "express": "4", "openai": "5" } }"#,
            ),
            ("package-lock.json", lockfile),
            (".replit", ""),
            (
                "server/index.ts",
                "import { Pool } from '@neondatabase/serverless'; new Pool(process.env.DATABASE_URL); process.env.A_B || 'c';",
            ),
            ("server/auth.ts", sign_in),
        ],
        "",
    );
    assert_eq!(
        files.text("package-lock.json").unwrap(),
        "{ \"version\": \"1.0.0\",\n \"integrity\": \"x\" }"
    );
    assert_says(&files.text("server/auth.ts").unwrap(), &["    return;\n  }\n\n  const config"]);
    assert_says(&files.text("server/index.ts").unwrap(), &["import \"./placeholders\";\nimport { Pool }"]);
    assert_says(
        &files.text("server/placeholders.ts").unwrap(),
        &["REPLIT_DOMAINS ??=", "SESSION_SECRET ??= `not-set-${crypto"],
    );
    assert_says(
        &summary,
        &["Express, from Replit", "empty database", "Another way to sign in", "not set: SESSION_SECRET."],
    );
    assert!(!summary.contains("OpenAI"), "it is listed, but nothing imports it");
}

#[test]
fn the_summary_names_what_the_page_needs() {
    let html = r#"<script src="https://styles.test/x.js"></script><a href="https://link.test">a</a>
        <script type="importmap">{ "imports": { "react": "https://modules.test/react" } }</script><body></body>"#;
    let code = "import '@google/genai'; import '@supabase/supabase-js'; fetch('http://localhost:3001/a'); process.env.API_KEY;
        import.meta.env.VITE_SUPABASE_URL; import.meta.env.VITE_SET; import.meta.env.DEV;
        // import.meta.env.VITE_IN_A_COMMENT";
    let (files, summary) = import(
        &[
            ("package.json", r#"{ "scripts": { "dev": "vite" } }"#),
            ("vite.config.ts", "JSON.stringify(env.GEMINI_API_KEY)"),
            ("index.html", html),
            ("index.tsx", code),
            ("api/requirements.txt", ""),
        ],
        "VITE_SET=1\n# VITE_SUPABASE_URL=old",
    );
    assert_says(&files.text("index.html").unwrap(), &["src=\"/index.tsx\"></script>\n</body>"]);
    let needs = [
        "Supabase, Gemini",
        "A Gemini key",
        "not set: VITE_SUPABASE_URL.",
        "from modules.test, styles.test.",
        "localhost:3001",
        "Python",
    ];
    assert_says(&summary, &needs);
    let lines = placeholders::for_page(&files, &Layout::default(), &Usage::of(&files, &[])).unwrap();
    assert_says(
        &lines,
        &["\nVITE_SUPABASE_URL=https://not-set.invalid\nGEMINI_API_KEY=PLACEHOLDER_API_KEY\n"],
    );
}

#[test]
fn a_workspace_from_replit_gets_its_ports() {
    let (files, _) = import(
        &[
            ("pnpm-workspace.yaml", ""),
            ("artifacts/shop/package.json", r#"{ "scripts": { "dev": "vite" } }"#),
            (
                "artifacts/shop/vite.config.ts",
                "const base = process.env.BASE_PATH;\nexport default {\n  server: {\n  },\n};",
            ),
            (
                "artifacts/api/package.json",
                r#"{ "scripts": { "dev": "pnpm start" }, "dependencies": { "express": "5" } }"#,
            ),
            ("artifacts/api/src/index.ts", r#"const port = process.env["PORT"];"#),
        ],
        "",
    );
    assert_says(&files.text("artifacts/api/src/index.ts").unwrap(), &[r#"["PORT"] ?? "8080";"#]);
    assert_says(
        &files.text("artifacts/shop/vite.config.ts").unwrap(),
        &[r#"BASE_PATH ?? "/";"#, r#""/api": "http://127.0.0.1:8080""#],
    );
}
