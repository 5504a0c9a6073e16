//! What the server service declares.

use takeback_app::{Offer, Service, Stored};
use takeback_error::Result;

use super::scaffold::SERVER_FILES;
use crate::web::WebService;

pub struct ServerService;

impl Service for ServerService {
    fn offer(&self) -> Option<&'static Offer> {
        Some(&Offer {
            name: "server",
            title: "Add a server",
            description: "Code that runs where visitors can't see it, for secrets and for calls to other sites.",
            tool: "provision_server",
            tool_description: "Give the app server routes under /api, for secrets, mail and calls to other services. Calling it again is harmless.",
            needs: &[],
            files: &[SERVER_FILES],
            sign: "server/api.ts",
            recipe: include_str!("instructions.md"),
        })
    }

    fn is_set_up(&self, _: &Stored) -> Result<bool> {
        Ok(true)
    }
}

impl WebService for ServerService {}
