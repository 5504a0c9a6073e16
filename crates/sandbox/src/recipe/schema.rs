//! How a project makes its database's tables.

use takeback_proto::{api::PackageManager, guest::layout::APP};

use super::{
    commands::{program, quote},
    layout::{Layout, sandbox_dir},
    source_tree::{SourceTree, join, split},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaCommand {
    /// One line of bash.
    pub command: String,
    /// The command also updates existing tables, and `npm start` does not run it, so it must run for each
    /// release.
    pub runs_for_each_release: bool,
}

impl SchemaCommand {
    pub fn of(files: &SourceTree, layout: &Layout, manager: PackageManager) -> Option<Self> {
        let sql_files = |folder: String| {
            files.paths().filter(move |path| split(path).0 == folder && path.ends_with(".sql"))
        };
        let once = |command| Self { command, runs_for_each_release: false };
        if files.has("src/db/migrate.js") {
            return sql_files("src/db/migrations".into())
                .next()
                .map(|_| once("node src/db/migrate.js".into()));
        }
        // A workspace may keep its database in a package of its own.
        let configs = files.paths().map(split).filter(|(_, name)| name.starts_with("drizzle.config."));
        let by_tool = layout.parts().chain(configs.map(|(folder, _)| folder)).find_map(|folder| {
            let (tool, dir) = (tool(files, folder, manager)?, quote(&sandbox_dir(folder)));
            Some(Self {
                command: format!(
                    "cd {dir} && PATH=$PWD/node_modules/.bin:{APP}/node_modules/.bin:$PATH {tool}"
                ),
                runs_for_each_release: files.package(folder).script("prestart").is_none(),
            })
        });
        // v0 leaves numbered SQL files in scripts/, for its user to run in order.
        by_tool.or_else(|| {
            let part =
                layout.parts().find(|part| files.package(part).depends_on(&["@neondatabase/serverless"]))?;
            let scripts: String =
                sql_files(join(part, "scripts")).map(|path| format!(" -f {}", quote(path))).collect();
            (!scripts.is_empty()).then(|| once(format!("psql --quiet{scripts}")))
        })
    }
}

/// The command that creates the tables. Migrations are preferred to a schema push, because the project may
/// run them again itself.
fn tool(files: &SourceTree, folder: &str, manager: PackageManager) -> Option<String> {
    let package = files.package(folder);
    let has = |ending| files.paths().any(|path| path.starts_with(folder) && path.ends_with(ending));
    if package.depends_on(&["drizzle-kit"]) && files.script_named(&join(folder, "drizzle.config")).is_some() {
        // Replit's projects push, and any migrations that they have are out of date.
        let pushes = package.0["scripts"].to_string().contains("drizzle-kit push");
        Some(format!("drizzle-kit {}", if has("meta/_journal.json") && !pushes { "migrate" } else { "push" }))
    } else if package.depends_on(&["prisma"]) && files.has(&join(folder, "prisma/schema.prisma")) {
        Some(format!("prisma {}", if has("migration.sql") { "migrate deploy" } else { "db push" }))
    } else {
        let script = ["db:migrate", "migrate"].into_iter().find(|name| package.script(name).is_some())?;
        Some(format!("{} run {script}", program(manager)))
    }
}
