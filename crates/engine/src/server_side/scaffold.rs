//! Giving an app the files for server routes and for Drizzle. Its packages are the template's already.

use std::{sync::Arc, time::Duration};

use serde::Deserialize;
use serde_json::{Value, json};
use takeback_history::Overflow;
use takeback_proto::{ErrorCode, api::SavedVersion};
use takeback_sandbox::Guest;

use super::node;
use crate::{
    App, Error, Result,
    app::{BY_HAND, Draft},
    input::shorten,
    wait,
};

/// Enough to install the packages, in an app that has lost them.
const PATIENCE: Duration = Duration::from_secs(300);

/// A folder of `templates/`, as paths with their text.
macro_rules! files {
    ($folder:literal: $($path:literal),+) => {
        json!({ $($path: include_str!(concat!("../../../../templates/", $folder, "/", $path))),+ })
    };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scaffold {
    Routes,
    /// With the routes, which are the page's only way to it.
    Database,
    /// With the routes too.
    Mail,
}

#[derive(Deserialize)]
struct Written {
    added: Vec<String>,
    kept: Vec<String>,
}

impl App {
    /// The maker's button: the files become a version, which can be undone.
    pub async fn add_database_files(self: &Arc<Self>) -> Result<SavedVersion> {
        self.save_scaffold(Scaffold::Database, "Add a database").await
    }

    pub(crate) async fn save_scaffold(
        self: &Arc<Self>,
        scaffold: Scaffold,
        message: &'static str,
    ) -> Result<SavedVersion> {
        self.change(move |writer| {
            writer.save(Draft::edit(BY_HAND), Overflow::LeaveOut, |_| None)?;
            wait(scaffold.write(&writer.wake()?.sandbox.guest))?;
            writer.save(Draft::edit(message), Overflow::LeaveOut, |_| None)
        })
        .await
    }

    /// The agent's tools. The files become part of its turn, and the reply tells it how to use them.
    pub async fn scaffold_in_turn(self: &Arc<Self>, scaffold: Scaffold) -> Result<String> {
        let Written { added, kept } = scaffold.write(self.wake().await?.guest()).await?;
        let mut reply = String::new();
        for (heading, files) in [("Added", added), ("Already there, and left as they are", kept)] {
            if !files.is_empty() {
                reply += &format!("{heading}: {}.\n", shorten(&files.join(", "), 500));
            }
        }
        reply += include_str!("routes.md");
        if scaffold == Scaffold::Database {
            self.provision_database().await?;
            reply += include_str!("database.md");
            // The agent's next step may be to call a route.
            self.dev_server_settled().await;
        }
        Ok(reply)
    }
}

impl Scaffold {
    async fn write(self, guest: &Guest) -> Result<Written> {
        let mut parts = vec![json!({
            "packages": ["hono", "@hono/node-server", "@types/node"],
            "files": files!("server": "package.json", "server/api.ts", "server/main.ts", "server/vite.config.ts"),
        })];
        if self == Self::Database {
            parts.push(json!({
                "packages": ["drizzle-orm", "pg", "@types/pg"],
                "files": files!("database": "package.json", "src/db/index.ts", "src/db/migrate.js", "src/db/schema.ts"),
            }));
        }
        if self == Self::Mail {
            parts.push(json!({ "packages": [], "files": files!("mail": "server/mail.ts") }));
        }
        let template: Value = serde_json::from_str(include_str!("../../../../templates/react/package.json"))
            .expect("the template's package.json is JSON");
        let command = node(include_str!("scaffold.js"), &json!({ "template": template, "parts": parts }));
        let output = guest.exec(command, PATIENCE, 4_000).await?;
        serde_json::from_str(&output.stdout).map_err(|_| {
            let message =
                format!("The server's files could not be added. {}", shorten(output.stderr.trim(), 1_000));
            Error::new(ErrorCode::BadRequest, message)
        })
    }
}
