//! The agent's tools that the engine carries out.
//!
//! The inspector lists them, and posts each call to [`PATH`] on the gateway. The answer is text for the
//! model, or an [`ErrorBody`](crate::ErrorBody). To add one, add a variant here and an arm in the engine's
//! `tools.rs`. The doc comments of the variants are what the model reads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Below [`OWN_APP_PATH`](crate::guest::layout::OWN_APP_PATH).
pub const PATH: &str = "/tools";

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "tool", rename_all = "snake_case")]
pub enum AppCall {
    /// List the names of the app's secrets. Its server code reads each from process.env.
    #[schemars(title = "List the secrets")]
    ListSecrets {},
    /// Ask the maker for an API key or a password, in a private form, and wait for it. You never see the value: the app's server code reads it from process.env. Never ask for one in the chat.
    #[schemars(title = "Ask for a secret")]
    RequestSecret {
        /// The variable's name, such as STRIPE_SECRET_KEY.
        name: String,
        /// For the maker: what it is for, and where to get it.
        reason: String,
    },
    /// Give the app server routes under /api, for secrets, mail and calls to other services. Calling it again is harmless.
    #[schemars(title = "Add a server")]
    ProvisionServer {},
    /// Give the app its own PostgreSQL, with Drizzle, migrations and server routes. Use it when people or devices must share data. Calling it again is harmless.
    #[schemars(title = "Add a database")]
    ProvisionDatabase {},
    /// Give the app a contact list and a way to send email from its server, and get the instructions. Call it before you write anything that sends mail or collects addresses. Twice is harmless.
    #[schemars(title = "Set up email")]
    ProvisionAudience {},
}

impl AppCall {
    /// Only these may be called in a turn that just answers a question.
    pub fn only_reads(&self) -> bool {
        matches!(self, Self::ListSecrets {})
    }
}
