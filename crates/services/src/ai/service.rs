//! What the AI service declares.

use axum::{Router, routing::post};
use takeback_api::Routes;
use takeback_app::{Offer, Scaffold, Service, Stored, Variable};
use takeback_error::Result;
use takeback_proto::{
    guest::layout::{GATEWAY_PORT, OWN_APP_PATH},
    scratch,
};
use takeback_record::SchemaPart;

use super::{
    completions::{MODEL, SERVICE, complete},
    routes::api_routes,
    tables::AI_SCHEMA,
};
use crate::{
    server::scaffold::{ACCESS_FILES, KIT_FILES},
    web::{Context, WebService, template_files},
};

const PATH: &str = "/ai";
const AI_FILES: Scaffold =
    Scaffold { packages: &["zod"], files: template_files!("ai": "package.json", "server/services/ai.ts") };

pub struct AiService;

impl Service for AiService {
    fn offer(&self) -> Option<&'static Offer> {
        Some(&Offer {
            name: SERVICE,
            title: "Add AI",
            description: "The app answers, sums up and looks at pictures with your model, within a daily budget.",
            tool: "provision_ai",
            tool_description: "Let the app itself use an AI model, for text, chat, pictures as input and structured answers. It needs no key.",
            needs: &["server"],
            files: &[ACCESS_FILES, KIT_FILES, AI_FILES],
            sign: "server/services/ai.ts",
            recipe: include_str!("instructions.md"),
        })
    }

    fn schema(&self) -> SchemaPart {
        AI_SCHEMA
    }

    fn environment(&self, stored: &Stored) -> Result<Vec<Variable>> {
        let variables = [
            Variable::public("AI_BASE_URL", format!("http://127.0.0.1:{GATEWAY_PORT}{OWN_APP_PATH}{PATH}")),
            // Clients insist on a key. The sandbox's connection already says which app is asking.
            Variable::public("AI_API_KEY", "not-a-secret"),
            Variable::public("AI_MODEL", MODEL),
        ];
        Ok(if self.is_set_up(stored)? { variables.into() } else { Vec::new() })
    }
}

impl WebService for AiService {
    fn routes(&self) -> Routes<Context> {
        api_routes()
    }

    /// A scratch copy gets real answers, within the same budget. Otherwise nothing could try what the app does with one.
    fn sandbox_routes(&self) -> Router<Context> {
        let own = format!("{PATH}/chat/completions");
        let for_copies = format!("{}/{{copy}}{own}", scratch::PATH);
        Router::new().route(&own, post(complete)).route(&for_copies, post(complete))
    }
}
