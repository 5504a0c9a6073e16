//! The way from a sandbox to its own app, and the tools that an agent calls over it.

use std::sync::{Arc, OnceLock, Weak};

use takeback_proto::{ErrorCode, api::TurnMode, tools::AppCall};

use crate::{App, Error, Result, server_side::Scaffold};

/// The app that a sandbox belongs to. One from the pool learns it when it is claimed.
#[derive(Clone, Default)]
pub struct OwnApp(Arc<OnceLock<Weak<App>>>);

impl OwnApp {
    pub(crate) fn set(&self, app: &Arc<App>) {
        self.0.get_or_init(|| Arc::downgrade(app));
    }

    pub fn get(&self) -> Result<Arc<App>> {
        let message = "This sandbox is a throwaway copy that belongs to no app, so it has no tools and sends no \
                       mail. Try it in the app itself.";
        self.0.get().and_then(Weak::upgrade).ok_or_else(|| Error::new(ErrorCode::Forbidden, message))
    }
}

impl App {
    /// Gives the text for the model. The turn holds the writer's lock, so no tool may ask for it.
    pub async fn call_tool(self: &Arc<Self>, call: AppCall) -> Result<String> {
        let refuse = |message| Error::new(ErrorCode::Forbidden, message);
        let turn = self.working_turn().ok_or_else(|| refuse("This tool works only while a turn runs."))?;
        if !call.only_reads() && self.turn(turn.clone()).await?.mode == TurnMode::Ask {
            return Err(refuse("The maker only wants to talk, so nothing can be set up in this turn."));
        }
        let app = self.clone();
        // In a task of its own, so that an agent that hangs up leaves nothing half done.
        tokio::spawn(async move {
            match call {
                AppCall::ProvisionAudience {} => app.provision_audience_in_turn().await,
                AppCall::ListSecrets {} => Ok(app.name_secrets()),
                AppCall::RequestSecret { name, reason } => app.request_secret(turn, &name, &reason).await,
                AppCall::ProvisionServer {} => app.scaffold_in_turn(Scaffold::Routes).await,
                AppCall::ProvisionDatabase {} => app.scaffold_in_turn(Scaffold::Database).await,
            }
        })
        .await?
    }
}
