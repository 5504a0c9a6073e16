//! WebSockets in an app's routes, and lists that stay live. All of it runs in the app.

use takeback_app::{Offer, Scaffold, Service};

use crate::{
    server::scaffold::{ACCESS_FILES, KIT_FILES},
    web::{WebService, template_files},
};

const REALTIME_FILES: Scaffold = Scaffold {
    packages: &["partysocket", "ws", "@types/ws"],
    files: template_files!("realtime": "server/services/realtime/routes.ts", "src/kit/live.ts"),
};

pub struct RealtimeService;

impl Service for RealtimeService {
    fn offer(&self) -> Option<&'static Offer> {
        Some(&Offer {
            name: "realtime",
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
}

impl WebService for RealtimeService {}
