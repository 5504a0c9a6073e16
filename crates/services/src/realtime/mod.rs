//! WebSockets in an app's routes, and lists that stay live. All but the panel runs in the app.

mod panel;

use takeback_api::Routes;
use takeback_app::{Offer, Scaffold, Service, Stored, Variable};
use takeback_error::Result;

use self::panel::{PANEL, api_routes};
use crate::{
    server::scaffold::{ACCESS_FILES, KIT_FILES},
    web::{Context, WebService, template_files},
};

const REALTIME_FILES: Scaffold = Scaffold {
    packages: &["partysocket", "ws", "@types/ws"],
    files: template_files!("realtime": "server/services/realtime/routes.ts", "src/kit/live.ts"),
};

pub struct RealtimeService;

impl Service for RealtimeService {
    fn offer(&self) -> Option<&'static Offer> {
        Some(&Offer {
            name: PANEL.service,
            title: "Add live updates",
            description: "Everyone who has the app open sees changes as they happen.",
            tool: "provision_realtime",
            tool_description: "Give the app live updates and WebSockets, so that people see each other's changes at once. Never poll instead.",
            needs: &["server"],
            files: &[ACCESS_FILES, KIT_FILES, REALTIME_FILES],
            sign: "server/services/realtime/routes.ts",
            recipe: include_str!("instructions.md"),
        })
    }

    fn environment(&self, stored: &Stored) -> Result<Vec<Variable>> {
        Ok(Vec::from_iter(self.is_set_up(stored)?.then(|| stored.key(PANEL.key))))
    }
}

impl WebService for RealtimeService {
    fn routes(&self) -> Routes<Context> {
        api_routes()
    }
}
