//! The files and instructions that an app gets with its server. Other services add them with their own.

use takeback_app::Scaffold;

use crate::web::template_files;

pub const SERVER_FILES: Scaffold = Scaffold {
    packages: &["hono", "@hono/node-server", "@types/node"],
    files: template_files!("server": "package.json", "server/api.ts", "server/main.ts", "server/vite.config.ts"),
};

pub const SERVER_INSTRUCTIONS: &str = include_str!("instructions.md");
