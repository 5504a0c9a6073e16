//! Lets the server itself use the built-in agent's client for models. That reaches a model only through a gateway,
//! which adds the key and counts the cost, so it is given one on loopback for as long as it needs it.

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, stream::FuturesUnordered};
use takeback_agent::ModelConfig;
use takeback_proto::{
    ApiError, ErrorCode,
    guest::layout::MODEL_PATH,
    model::{Meter, ModelGrant, ModelProfile, ModelSource, Secret},
    random_name,
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::watch,
};

use super::endpoint::Endpoint;

/// A local server may first have to load the model.
const TIMEOUT: Duration = Duration::from_secs(180);

/// `serve` must serve one connection as the gateway does. The meter has counted every request when this returns.
pub async fn with_own_client<T, Served: Future<Output = ()>, Work: Future<Output = Result<T, ApiError>>>(
    endpoint: &Endpoint,
    profile: ModelProfile,
    meter: Arc<dyn Meter>,
    serve: impl Fn(TcpStream, watch::Receiver<Option<ModelGrant>>) -> Served,
    work: impl FnOnce(ModelConfig) -> Work,
) -> Result<T, ApiError> {
    let no_port =
        |error| ApiError::new(ErrorCode::Internal, format!("The model could not be asked: {error}."));
    let listener = TcpListener::bind("127.0.0.1:0").await.map_err(no_port)?;
    let config = ModelConfig {
        dialect: endpoint.settings.dialect(),
        name: endpoint.settings.name.clone(),
        base_url: format!("http://{}{MODEL_PATH}", listener.local_addr().map_err(no_port)?),
        token: Secret::new(random_name(32)),
        profile: profile.clone(),
        retry_for: Duration::ZERO,
    };
    let source = ModelSource::Live(endpoint.settings.clone());
    let grant = watch::Sender::new(Some(ModelGrant { token: config.token.clone(), source, profile, meter }));
    let gateway = async {
        let mut connections = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = listener.accept() => connections.extend(accepted.map(|(stream, _)| serve(stream, grant.subscribe()))),
                Some(()) = connections.next() => {}
            }
        }
    };
    tokio::select! {
        outcome = work(config) => outcome,
        _ = tokio::time::timeout(TIMEOUT, gateway) => {
            let message = format!("{} did not answer in three minutes. Try again, or a smaller model.", endpoint.label());
            Err(ApiError::new(ErrorCode::ModelUnavailable, message))
        }
    }
}
