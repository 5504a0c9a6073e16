//! The files that an app gets with its database.

use takeback_app::Scaffold;

use crate::{server::scaffold::SERVER_FILES, web::template_files};

/// They include the server's files, since routes are the page's only way to the database.
pub const DATABASE_FILES: &[Scaffold] = &[
    SERVER_FILES,
    Scaffold {
        packages: &["drizzle-orm", "pg", "@types/pg"],
        files: template_files!("database": "package.json", "src/db/generate.js", "src/db/index.ts", "src/db/migrate.js", "src/db/schema.ts"),
    },
];
