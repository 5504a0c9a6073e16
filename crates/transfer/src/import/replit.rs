//! Replit gives a project its sign-in, its ports and a router in front of its servers. Here it needs its own.

use std::collections::BTreeMap;

use takeback_sandbox::{Layout, SourceTree, join};

use super::usage::{Usage, regex};

/// What Replit gives the back end of a workspace.
const API_PORT: u16 = 8080;

/// In Replit's workspaces, each server throws an error without `PORT`, and the router sends `/api` to the back end.
pub(crate) fn workspace_settings(files: &SourceTree, layout: &Layout, _: &Usage) -> BTreeMap<String, String> {
    let read = |path: String| Some((path.clone(), files.text(&path)?));
    let config = files.script_named(&layout.in_app("vite.config")).and_then(read);
    let Some((path, config)) = config.filter(|_| layout.is_workspace && layout.app.starts_with("artifacts/"))
    else {
        return BTreeMap::new();
    };
    let with_default = |text: &str, name: &str, value: &str| {
        let read = regex(&format!(r#"(= process\.env(?:\.{name}|\[["']{name}["']\]));"#));
        read.replace_all(text, format!("$1 ?? \"{value}\";")).into_owned()
    };
    let mut config = with_default(&with_default(&config, "PORT", "5173"), "BASE_PATH", "/");
    let mut changed = BTreeMap::new();
    if let Some((path, entry)) = layout.server.as_ref().and_then(|folder| read(join(folder, "src/index.ts")))
    {
        changed.insert(path, with_default(&entry, "PORT", &API_PORT.to_string()));
        if !config.contains("proxy") {
            let proxy = format!("  server: {{\n    proxy: {{ \"/api\": \"http://127.0.0.1:{API_PORT}\" }},");
            config = config.replacen("  server: {", &proxy, 1);
        }
    }
    changed.insert(path, config);
    changed
}

/// Replit's sign-in asks replit.com for its settings as the server starts, and ends the server if that fails.
pub(crate) fn sign_in(files: &SourceTree, _: &Layout, usage: &Usage) -> BTreeMap<String, String> {
    const GUARD: &str = r#"  // Replit's sign-in works only on Replit. Anywhere else, everybody is signed out.
  if (!process.env.REPL_ID) {
    app.get(["/api/login", "/api/callback", "/api/logout"], (_req, res) => {
      res.status(501).send("This app signs people in through Replit, which works only on Replit.");
    });
    return;
  }

"#;
    let first_request = regex(r"(?ms)function setupAuth\(app\b.*?^(  const \w+ = await getOidcConfig\(\))");
    let guarded = |path: &String| {
        let mut text = files.text(path).filter(|text| !text.contains("!process.env.REPL_ID"))?;
        let at = first_request.captures(&text)?.get(1)?.start();
        text.insert_str(at, GUARD);
        Some((path.clone(), text))
    };
    usage.replit_sign_in.iter().filter_map(guarded).collect()
}
