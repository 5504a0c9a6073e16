//! Figma Make's exports import names that only Figma can resolve: `clsx@2.1.1` and `figma:asset/photo.png`.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use regex::Captures;
use serde_json::value::RawValue;
use takeback_sandbox::{Layout, SourceTree, split};

use super::usage::{Usage, regex, source_files};

/// A package's name and a full version, as two groups.
const VERSIONED: &str = r"((?:@[\w.-]+/)?[\w.-]+)@(\d+\.\d+\.\d+[\w.-]*)";

type Dependencies = IndexMap<String, String>;

/// Drops the version from each name, in package.json and in the imports.
pub(crate) fn package_names(files: &SourceTree, layout: &Layout, _: &Usage) -> BTreeMap<String, String> {
    let (path, config) = (layout.in_app("package.json"), vite_config(files, layout));
    let text = files.text(&path).unwrap_or_default();
    let Ok(mut package) = serde_json::from_str::<IndexMap<String, Box<RawValue>>>(&text) else {
        return BTreeMap::new();
    };
    let list = |name: &str| -> Dependencies {
        package.get(name).and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    };
    let (peers, old) = (list("peerDependencies"), [list("dependencies"), list("devDependencies")]);
    let mut new = old.each_ref().map(with_plain_names);
    let is_listed = |lists: &[Dependencies; 2], name: &str| lists.iter().any(|list| list.contains_key(name));

    let mut changed = BTreeMap::new();
    let import = regex(&format!(r#"(\b(?:from|import)\s*\(?\s*["']){VERSIONED}"#));
    for (path, text) in source_files(files) {
        let mended = import.replace_all(&text, |found: &Captures| {
            let (whole, [start, name, version]) = found.extract();
            // Older exports have an alias for each in Vite's config, and work as they are.
            if config.contains(&format!("{name}@{version}")) {
                return whole.to_owned();
            }
            if !is_listed(&new, name) {
                new[0].insert(name.into(), version.into());
            }
            format!("{start}{name}")
        });
        if mended != text {
            changed.insert(path.to_owned(), mended.into_owned());
        }
    }
    // Figma supplies React, so it lists that as an optional peer, which nothing installs.
    if text.contains("@figma/") || new != old {
        let unlisted: Vec<_> = peers.into_iter().filter(|(name, _)| !is_listed(&new, name)).collect();
        new[0].extend(unlisted);
    }
    if new != old {
        for (name, list) in
            ["dependencies", "devDependencies"].into_iter().zip(new).filter(|it| !it.1.is_empty())
        {
            let indented =
                serde_json::to_string_pretty(&list).expect("it is plain data").replace('\n', "\n  ");
            package.insert(name.into(), RawValue::from_string(indented).expect("it is JSON"));
        }
        changed.insert(path, serde_json::to_string_pretty(&package).expect("it is plain data") + "\n");
    }
    changed
}

fn with_plain_names(listed: &Dependencies) -> Dependencies {
    let (versioned, mut plain) = (regex(&format!("^{VERSIONED}$")), Dependencies::new());
    for (name, range) in listed {
        match versioned.captures(name).map(|found| found.extract().1) {
            Some([name, version]) => drop(plain.entry(name.into()).or_insert(version.into())),
            // Figma lists whatever its server code imports, such as `node:crypto`.
            None if name.contains(':') => {}
            // That is JSR's name for a package that npm has too.
            None if name == "@jsr/supabase__supabase-js" && !range.starts_with("npm:") => {
                plain.insert(name.clone(), format!("npm:@supabase/supabase-js@{range}"));
            }
            None => drop(plain.insert(name.clone(), range.clone())),
        }
    }
    plain
}

/// Makes each `figma:asset/` import that Vite's config does not resolve a relative one.
pub(crate) fn asset_imports(files: &SourceTree, layout: &Layout, _: &Usage) -> BTreeMap<String, String> {
    let (import, config) = (regex(r#"figma:asset/([\w.-]+)"#), vite_config(files, layout));
    let has_plugin = config.contains("figma:asset") && config.contains("resolveId");
    let mend = |(path, text): (&str, String)| {
        let mended = import.replace_all(&text, |found: &Captures| {
            let asset = files
                .paths()
                .filter(|asset| split(asset).1 == &found[1])
                .max_by_key(|asset| asset.contains("src/"));
            asset
                .filter(|_| !config.contains(&found[0]))
                .map_or(found[0].to_owned(), |asset| relative(split(path).0, asset))
        });
        (mended != text).then(|| (path.to_owned(), mended.into_owned()))
    };
    if has_plugin { BTreeMap::new() } else { source_files(files).filter_map(mend).collect() }
}

fn vite_config(files: &SourceTree, layout: &Layout) -> String {
    files.script_named(&layout.in_app("vite.config")).and_then(|path| files.text(&path)).unwrap_or_default()
}

fn relative(folder: &str, target: &str) -> String {
    let (from, to): (Vec<_>, Vec<_>) = (folder.split_terminator('/').collect(), target.split('/').collect());
    let common = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let up = if common == from.len() { "./".into() } else { "../".repeat(from.len() - common) };
    up + &to[common..].join("/")
}
