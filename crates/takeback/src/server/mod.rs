//! The state that all of the server's handlers share.

mod metrics;
mod oidc;

use std::sync::Arc;

use takeback_accounts::Credential;
use takeback_api::Guard;
use takeback_app::Engine;
use takeback_gateway::Gateway;
use takeback_proto::api::Status;
use takeback_proxy::Hosts;
use takeback_turn::TurnRunner;
use url::Url;

pub use self::{
    metrics::{METRICS_CONTENT_TYPE, Metrics, observe},
    oidc::{Admitted, Oidc},
};

pub type Routes = takeback_api::Routes<Arc<Server>>;

pub struct Server {
    pub engine: Arc<Engine>,
    pub gateway: Arc<Gateway>,
    pub turns: Arc<TurnRunner>,
    pub services: takeback_services::Context,
    pub hosts: Hosts,
    pub guard: Arc<Guard>,
    pub oidc: Option<Oidc>,
    pub metrics: Arc<Metrics>,
    /// A token that may read `/metrics`, and nothing else.
    pub metrics_token: Option<Credential>,
    /// Where to look for model servers on this machine.
    pub local_models: Vec<Url>,
}

impl Server {
    pub fn status(&self) -> Status {
        let template = self.engine.sandboxes.template_status().borrow().clone();
        let version = env!("CARGO_PKG_VERSION").into();
        Status { version, pool: self.engine.pool.status(), template, model: self.turns.model_info() }
    }
}
