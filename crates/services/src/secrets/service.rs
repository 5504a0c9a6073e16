//! What the secrets service declares.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use takeback_api::Routes;
use takeback_app::{AppHandle, Service, Stored, Variable};
use takeback_error::Result;
use takeback_proto::{
    TurnId,
    tools::{ToolCall, ToolSpec},
};
use takeback_record::SchemaPart;

use super::{
    request::request_secret, routes::api_routes, tables::SECRETS_SCHEMA, values, withheld::acts_in_the_world,
};
use crate::web::{Context, WebService};

pub struct SecretsService;

/// The model reads these doc comments.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "tool", rename_all = "snake_case")]
enum Tool {
    /// List the names of the app's secrets. Its server code reads each from process.env.
    #[schemars(title = "List the secrets", extend("readOnly" = true))]
    ListSecrets {},
    /// Ask the maker for an API key or a password, in a private form, and wait for it. You never see the value: the app's server code reads it from process.env. Never ask for one in the chat.
    #[schemars(title = "Ask for a secret")]
    RequestSecret {
        /// The variable's name, such as STRIPE_SECRET_KEY.
        name: String,
        /// For the maker: what it is for, and where to get it.
        reason: String,
    },
}

#[async_trait]
impl Service for SecretsService {
    fn schema(&self) -> SchemaPart {
        SECRETS_SCHEMA
    }

    fn environment(&self, stored: &Stored) -> Result<Vec<Variable>> {
        let secrets = values::decrypt_all(stored.tables, stored.app, stored.seal)?.into_iter();
        Ok(secrets.map(|(name, secret)| Variable::secret(name, secret.value.reveal().into())).collect())
    }

    fn withholds_from_attempts(&self, secret: &Variable) -> bool {
        acts_in_the_world(&secret.name, &secret.value)
    }

    fn tools(&self) -> Vec<ToolSpec> {
        ToolSpec::list::<Tool>()
    }

    async fn call_tool(&self, app: &AppHandle, turn: TurnId, call: ToolCall) -> Result<String> {
        match call.parse()? {
            Tool::RequestSecret { name, reason } => request_secret(app, turn, &name, &reason).await,
            Tool::ListSecrets {} => {
                let names: Vec<_> = values::list(app).await?.into_iter().map(|secret| secret.name).collect();
                Ok(if names.is_empty() { "The app has no secrets.".into() } else { names.join("\n") })
            }
        }
    }
}

impl WebService for SecretsService {
    fn routes(&self) -> Routes<Context> {
        api_routes()
    }
}
