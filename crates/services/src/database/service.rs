//! What the database service declares.

use async_trait::async_trait;
use takeback_api::Routes;
use takeback_app::{AppHandle, Offer, Service, Stored, Variable};
use takeback_error::Result;
use takeback_workspace::database_variables;

use super::{
    routes::api_routes,
    scaffold::DATABASE_FILES,
    tables::{copy_routes, table_routes},
};
use crate::web::{Context, WebService};

pub struct DatabaseService;

#[async_trait]
impl Service for DatabaseService {
    fn offer(&self) -> Option<&'static Offer> {
        Some(&Offer {
            name: "database",
            title: "Add a database",
            description: "Everyone who opens the app sees the same data.",
            tool: "provision_database",
            tool_description: "Give the app its own PostgreSQL, with Drizzle, migrations and server routes. Use it when people or devices must share data. Calling it again is harmless.",
            needs: &["server"],
            files: DATABASE_FILES,
            sign: "src/db/migrate.js",
            recipe: include_str!("instructions.md"),
        })
    }

    async fn set_up(&self, app: &AppHandle) -> Result<()> {
        app.provision_database().await.map(drop)
    }

    fn is_set_up(&self, stored: &Stored) -> Result<bool> {
        Ok(stored.has_database)
    }

    fn environment(&self, stored: &Stored) -> Result<Vec<Variable>> {
        let variables = database_variables().into_iter().filter(|_| stored.has_database);
        Ok(variables.map(|(name, value)| Variable::public(name, value)).collect())
    }
}

impl WebService for DatabaseService {
    fn routes(&self) -> Routes<Context> {
        api_routes().merge(table_routes()).merge(copy_routes())
    }
}
