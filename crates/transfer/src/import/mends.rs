//! Changes without which an export from another builder cannot run anywhere else. Each becomes a version.

use std::collections::BTreeMap;

use takeback_sandbox::{Layout, SourceTree, split};

use super::{
    figma, placeholders, replit,
    usage::{Usage, regex},
};

pub(crate) struct Mend {
    /// The version's message, in the imperative.
    pub message: &'static str,
    /// The new text of each file that changes.
    pub files: BTreeMap<String, String>,
}

type Finder = fn(&SourceTree, &Layout, &Usage) -> BTreeMap<String, String>;

const MENDS: [(&str, Finder); 7] = [
    ("Replace Figma Make's package names with npm's", figma::package_names),
    ("Import Figma Make's images from their files", figma::asset_imports),
    ("Take another builder's private registry out of the lockfile", private_registry),
    ("Load the app's script from index.html", entry_script),
    ("Start without Replit's sign-in", replit::sign_in),
    ("Add the ports and the route to /api that Replit supplied", replit::workspace_settings),
    ("Let the server start before its keys are set", placeholders::for_server),
];

/// Applies the mends to `files` in order, and returns those that changed anything.
pub(crate) fn mend(files: &mut SourceTree, layout: &Layout, usage: &Usage) -> Vec<Mend> {
    let mut mends = Vec::new();
    for (message, find) in MENDS {
        let mut changed = find(files, layout, usage);
        changed.retain(|path, text| files.text(path).as_ref() != Some(text));
        changed.iter().for_each(|(path, text)| files.put(path, text.clone()));
        mends.extend((!changed.is_empty()).then_some(Mend { message, files: changed }));
    }
    mends
}

/// Lovable and Replit install through caches that nobody else can reach. Without an address, the package manager
/// asks its own registry for the same version, and still compares the checksum.
fn private_registry(files: &SourceTree, _: &Layout, _: &Usage) -> BTreeMap<String, String> {
    const ADDRESS: &str = r#""https?://[^/"]*(?:\.pkg\.dev/lovable|\.replit\.local)[^"]*""#;
    let without = |path: &str| {
        let (pattern, instead) = match split(path).1 {
            "package-lock.json" => (format!(r#"\s*"resolved": {ADDRESS},"#), ""),
            "bun.lock" => (ADDRESS.into(), r#""""#),
            _ => return None,
        };
        Some((path.to_owned(), regex(&pattern).replace_all(&files.text(path)?, instead).into_owned()))
    };
    files.paths().filter_map(without).collect()
}

/// Google AI Studio adds this tag as it serves the page, and some of its exports lack it.
fn entry_script(files: &SourceTree, layout: &Layout, _: &Usage) -> BTreeMap<String, String> {
    let path = layout.in_app("index.html");
    let entry = ["index.tsx", "index.jsx"].into_iter().find(|name| files.has(&layout.in_app(name)));
    let (Some(entry), Some(html), false) = (entry, files.text(&path), layout.is_plain) else {
        return BTreeMap::new();
    };
    if regex(r#"<script[^>]*type=["']?module"#).is_match(&html) {
        return BTreeMap::new();
    }
    let (before, after) = html.split_at(html.rfind("</body>").unwrap_or(html.len()));
    [(path, format!("{before}<script type=\"module\" src=\"/{entry}\"></script>\n{after}"))].into()
}
