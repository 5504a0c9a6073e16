//! What a project's code uses: packages, variables and other sites. It is read as text, and never run.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use takeback_sandbox::{SourceTree, split};

const SOURCE_ENDINGS: [&str; 12] =
    ["astro", "cjs", "css", "html", "js", "jsx", "mjs", "mts", "svelte", "ts", "tsx", "vue"];
/// What is in these folders is not part of the running app.
const SKIPPED_FOLDERS: [&str; 10] = [
    "attached_assets",
    "build",
    "cypress",
    "dist",
    "e2e",
    "mockup-sandbox",
    "out",
    "test",
    "tests",
    "__tests__",
];
/// Keeps the import of a very large project quick.
const MAX_READ_BYTES: usize = 32 << 20;
/// The sandbox, Node or a bundler sets these, or they matter only on another host. A final `*` is any ending.
const PROVIDED: &str = "BASE_PATH BASE_URL CI DATA_DIR DEBUG DEV DISABLE_HMR HOME HOST MODE NODE_* PORT PROD PUBLIC_URL SITE SSR \
    GITHUB_* NETLIFY* NEXT_RUNTIME REPL_* TAKEBACK_* VERCEL*";

#[derive(Default)]
pub(crate) struct Usage {
    /// Each imported name, such as `drizzle-orm/neon-http`.
    pub imports: BTreeSet<String>,
    /// The variables that are read with no default, and that no `.env` file sets.
    pub unset: BTreeSet<String>,
    /// The variables without which the server throws an error.
    pub required: BTreeSet<String>,
    /// What the `.env` files set.
    pub env: BTreeMap<String, String>,
    /// The hosts from which the page loads scripts, styles or fonts.
    pub asset_hosts: BTreeSet<String>,
    /// The hosts, with their ports, that it sends requests to.
    pub api_hosts: BTreeSet<String>,
    /// The files that set up Replit's sign-in.
    pub replit_sign_in: Vec<String>,
    reads_database_url: bool,
}

impl Usage {
    /// `env_files` has the text of each `.env` file.
    pub fn of(files: &SourceTree, env_files: &[String]) -> Self {
        const HOST: &str = r"https?://([\w.-]+(?::\d+)?)";
        let comment = regex(r"(?m)^\s*(?://|/?\* ).*");
        let import = regex(r#"\b(?:from|import|require)\s*\(?\s*["']([@\w][^"'\s]*)["']"#);
        let variable = regex(
            r#"(?:process|import\.meta)\.env\.([A-Z][A-Z0-9_]+)\b(\s*(?:\|\||\?\?)\s*(?:["'`][^"'`]|\d))?"#,
        );
        let guard = regex(
            r"if \(([^{;]*!process\.env\.[^{;]*)\)\s*\{?\s*throw\b|\bnew (?:OpenAI|Stripe|Resend|Groq)\(([^)]*)\)|\bsecret: (process\.env\.\w+)",
        );
        let asset = regex(&format!(
            r#"(?:<script[^>]*\ssrc=|@import\s+(?:url\()?|\bfrom\s+)["']?{HOST}|<link[^>]*stylesheet[^>]*\shref=["']{HOST}|<link[^>]*\shref=["']{HOST}[^>]*stylesheet"#
        ));
        let (import_map, host) = (regex(r#"(?s)<script[^>]*importmap.*?</script>"#), regex(HOST));
        let request = regex(&format!(
            r#"(?:\b(?:fetch|axios(?:\.\w+)?)\(\s*|(?i:(?:api|base|server|backend)_?url)\b[^\n"'`]{{1,60}})["'`]{HOST}"#
        ));
        let setting = regex(r#"(?m)^\W*(?:export\s+)?(\w+)[ \t]*=[ \t]*["']?([^\s"']+)"#);

        let mut usage = Self::default();
        let settings =
            env_files.iter().flat_map(|text| text.lines()).filter(|line| !line.trim_start().starts_with('#'));
        usage.env = settings
            .filter_map(|line| setting.captures(line))
            .map(|it| (it[1].into(), it[2].into()))
            .collect();
        let groups = |pattern: &regex::Regex, text: &str| -> Vec<String> {
            let found = pattern.captures_iter(text);
            found
                .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str().to_owned()))
                .collect()
        };
        for (path, text) in source_files(files).filter(|(path, _)| !path.contains("supabase/functions/")) {
            let text = comment.replace_all(&text, "");
            usage.imports.extend(groups(&import, &text));
            usage.unset.extend(
                variable.captures_iter(&text).filter(|it| it.get(2).is_none()).map(|it| it[1].to_owned()),
            );
            usage.required.extend(groups(&guard, &text).iter().flat_map(|code| groups(&variable, code)));
            usage.asset_hosts.extend(groups(&asset, &text));
            usage.asset_hosts.extend(import_map.find_iter(&text).flat_map(|map| groups(&host, map.as_str())));
            usage.api_hosts.extend(groups(&request, &text));
            usage.reads_database_url |= text.contains("DATABASE_URL");
            if text.contains("replit.com/oidc") {
                usage.replit_sign_in.push(path.into());
            }
        }
        let addresses = usage.env.iter().filter(|(name, _)| name.contains("API") || name.contains("BACKEND"));
        usage.api_hosts.extend(
            addresses.filter(|(name, _)| is_public(name)).flat_map(|(_, value)| groups(&host, value)),
        );
        usage.unset.retain(|name| !usage.env.contains_key(name) && !is_provided(name));
        usage.required.retain(|name| !is_provided(name) && !is_public(name) && name != "DATABASE_URL");
        usage
    }

    /// Whether it imports one of these packages or scopes, or a path in one.
    pub fn imports_any(&self, names: &[&str]) -> bool {
        let is_in = |import: &str, name: &str| {
            import.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '@']))
        };
        self.imports.iter().any(|import| names.iter().any(|name| is_in(import, name)))
    }

    pub fn needs_postgres(&self, files: &SourceTree) -> bool {
        let drivers = [
            "@neondatabase/serverless",
            "drizzle-orm/neon-http",
            "drizzle-orm/neon-serverless",
            "drizzle-orm/node-postgres",
            "drizzle-orm/postgres-js",
            "pg",
            "postgres",
        ];
        let mut prisma = files
            .paths()
            .filter(|path| path.ends_with("prisma/schema.prisma"))
            .filter_map(|path| files.text(path));
        self.reads_database_url && self.imports_any(&drivers)
            || prisma.any(|schema| schema.contains("\"postgresql\""))
    }
}

/// Whether a bundler writes the variable into the page.
pub(crate) fn is_public(name: &str) -> bool {
    ["VITE_", "NEXT_PUBLIC_", "PUBLIC_", "REACT_APP_"].iter().any(|start| name.starts_with(start))
}

fn is_provided(name: &str) -> bool {
    PROVIDED
        .split_whitespace()
        .any(|it| it.strip_suffix('*').map_or(name == it, |start| name.starts_with(start)))
}

/// The path and text of each file of the app's own code.
pub(crate) fn source_files<'f>(files: &'f SourceTree) -> impl Iterator<Item = (&'f str, String)> {
    let is_source = |path: &&str| {
        let (folder, name) = split(path);
        name.rsplit('.').next().is_some_and(|ending| SOURCE_ENDINGS.contains(&ending))
            && ![".min.", ".spec.", ".test."].iter().any(|sign| name.contains(sign))
            && !folder.split('/').any(|part| part.starts_with('.') || SKIPPED_FOLDERS.contains(&part))
    };
    let mut read = 0;
    files.paths().filter(is_source).filter_map(|path| Some((path, files.text(path)?))).take_while(
        move |(_, text)| {
            read += text.len();
            read <= MAX_READ_BYTES
        },
    )
}

pub(crate) fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}
