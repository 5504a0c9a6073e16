//! Placeholders for the keys that an imported app lacks.
//!
//! Many apps throw an error as they load if a key is not set. With a placeholder, only what uses the key fails.

use std::collections::BTreeMap;

use takeback_sandbox::{Layout, SourceTree, join, split};

use super::usage::{Usage, is_public, regex};

/// What Google AI Studio's own exports have in place of a key.
pub(crate) const KEY: &str = "PLACEHOLDER_API_KEY";
/// No name under `.invalid` ever resolves.
const HOST: &str = "not-set.invalid";

/// Lines for the app's `.env` file, for the keys that the page needs in order to load.
pub(crate) fn for_page(files: &SourceTree, layout: &Layout, usage: &Usage) -> Option<String> {
    let is_needed =
        |name: &&str| is_public(name) && (name.contains("SUPABASE") || name.ends_with("FIREBASE_API_KEY"));
    let mut names: Vec<_> = usage.unset.iter().map(String::as_str).filter(is_needed).collect();
    if gemini_key_is_in_page(files, layout) && !usage.env.contains_key("GEMINI_API_KEY") {
        names.push("GEMINI_API_KEY");
    }
    let lines: String =
        names.iter().map(|name| format!("{name}={}\n", address(name).unwrap_or(KEY.into()))).collect();
    (!lines.is_empty())
        .then(|| format!("# Placeholders, so that the page loads. Put the real values here.\n{lines}"))
}

/// As in Google AI Studio's exports, whose Vite config writes it into the page as `process.env.API_KEY`.
pub(crate) fn gemini_key_is_in_page(files: &SourceTree, layout: &Layout) -> bool {
    let config = files.script_named(&layout.in_app("vite.config")).and_then(|path| files.text(&path));
    config.is_some_and(|config| config.contains("env.GEMINI_API_KEY"))
}

/// A module that the server loads first. It is code, because a published server gets no `.env` file.
pub(crate) fn for_server(files: &SourceTree, layout: &Layout, usage: &Usage) -> BTreeMap<String, String> {
    let folder = layout.server.as_ref().unwrap_or(&layout.app);
    let package = files.package(folder);
    let words = package.dev_script().into_iter().flat_map(|(_, script)| script.split_whitespace());
    let mut entries = words
        .chain(layout.server.as_ref().map(|_| "src/index.ts"))
        .map(|word| join(folder, word.trim_start_matches("./")));
    let entry = entries.find(|path| {
        (path.ends_with(".ts") || path.ends_with(".js")) && !path.contains(".config.") && files.has(path)
    });
    let Some((entry, text)) = entry.and_then(|path| Some((path.clone(), files.text(&path)?))) else {
        return BTreeMap::new();
    };
    let is_typescript = entry.ends_with(".ts");
    let path = join(split(&entry).0, if is_typescript { "placeholders.ts" } else { "placeholders.js" });
    if usage.required.is_empty() || files.has(&path) || text.starts_with("#!") {
        return BTreeMap::new();
    }
    let is_module = is_typescript || regex(r"(?m)^import\b").is_match(&text);
    let load = |name: &str| {
        if is_module { format!("import \"{name}\";\n") } else { format!("require(\"{name}\");\n") }
    };

    let mut module =
        "// Placeholders, so that the server starts. A secret of the same name takes the place of each.\n\
                      // Keys are random, so that nobody can guess one that guards something.\n"
            .to_owned();
    if package.depends_on(&["dotenv"]) {
        module += &load("dotenv/config");
    } else {
        module += "try {\n  process.loadEnvFile();\n} catch {}\n";
    }
    for name in &usage.required {
        let value = address(name)
            .map_or("`not-set-${crypto.randomUUID()}`".into(), |address| format!("\"{address}\""));
        module += &format!("process.env.{name} ??= {value};\n");
    }
    let import = load(if is_typescript && !text.contains(".js\"") && !text.contains(".js'") {
        "./placeholders"
    } else {
        "./placeholders.js"
    });
    [(path, module), (entry, import + text.trim_start_matches('\u{feff}'))].into()
}

fn address(name: &str) -> Option<String> {
    match name.rsplit('_').next()? {
        "URL" | "URI" | "ENDPOINT" => Some(format!("https://{HOST}")),
        "DOMAIN" | "DOMAINS" => Some(HOST.into()),
        _ => None,
    }
}
