//! The routes and tables that a version's code names. It is read as text, since it may use any framework.

use std::{collections::HashSet, sync::LazyLock};

use indexmap::IndexSet;
use regex::Regex;
use takeback_sandbox::SourceTree;

const CODE: [&str; 9] = ["astro", "cjs", "html", "js", "jsx", "mjs", "svelte", "ts", "tsx"];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is fixed")
}

/// A route that is declared as `.get("/notes")`, or any string that begins with `/api/`.
static PATH: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"\.get\(\s*["'`](/[!#-&(-_a-~]*)|["'`](/api/[!#-&(-_a-~]*)"#));
/// `:id` in a route, or `${id}` in a template string.
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| regex(r":\w+\??|\$\{[^}]*\}?"));
/// A table in SQL, or in Drizzle's `pgTable("notes", …)`.
static TABLE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?i)(?:\b(?:from|into|join|update)\s+|table\(\s*['`]?)"?(?:\w+\.)?(\w+)"#));

#[derive(Default)]
pub(crate) struct Source {
    paths: IndexSet<String>,
    tables: HashSet<String>,
    words_in_code: HashSet<String>,
    words_in_sql_files: HashSet<String>,
}

impl Source {
    pub fn of(files: &SourceTree) -> Self {
        let mut source = Self { paths: ["/".into()].into(), ..Self::default() };
        for path in files.paths() {
            let extension = path.rsplit('.').next().unwrap_or_default();
            if extension == "sql" {
                source.words_in_sql_files.extend(words(&files.text(path).unwrap_or_default()));
            } else if CODE.contains(&extension) {
                source.read_code(&files.text(path).unwrap_or_default());
            }
        }
        source
    }

    fn read_code(&mut self, code: &str) {
        for found in PATH.captures_iter(code) {
            let path = PARAMETER.replace_all(found.extract::<1>().1[0], "1");
            // A router is usually mounted there, and its routes are declared without it.
            if !path.starts_with("/api/") {
                self.paths.insert(format!("/api{path}"));
            }
            self.paths.insert(path.into_owned());
        }
        self.tables.extend(TABLE.captures_iter(code).map(|found| found[1].to_owned()));
        self.words_in_code.extend(words(code));
    }

    /// Paths that the server may answer, with 1 for each parameter.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.paths.iter().cloned()
    }

    /// Whether the code names this column and its table, and no SQL file makes or alters that table.
    pub fn uses_without_migrating(&self, table: &str, column: &str) -> bool {
        let table = table.rsplit('.').next().unwrap_or(table);
        self.tables.contains(table)
            && self.words_in_code.contains(column)
            && !self.words_in_sql_files.contains(table)
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn routes_are_found_where_they_are_declared_and_where_they_are_called() {
        let source = Source::of(&SourceTree::of(&[
            ("README.md", "'/api/only-described'"),
            ("server/api.ts", r#"api.get("/notes/:id", read).post("/pay", pay); params.get("q")"#),
            ("src/App.tsx", "fetch(`/api/tags/${tag.id}?all=1`); fetch('/api/a b\r\nHost: x')"),
        ]));
        let paths: Vec<_> = source.paths().collect();
        assert_eq!(paths, ["/", "/api/notes/1", "/notes/1", "/api/tags/1?all=1", "/api/a"]);
    }
}
