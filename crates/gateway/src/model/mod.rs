//! Model calls. The sandbox presents a token that lasts one turn, and the real key is added here.

mod catalog;
mod clients;
mod configured;
mod endpoint;
mod google;
mod local;
mod normalize;
mod own_client;
mod pin;
mod price;
mod probe;
mod profile;
mod providers;
mod reported;
mod route;
mod tokens;
mod usage;

use std::io;

use bytes::Bytes;
pub use catalog::Catalog;
pub(super) use clients::Clients;
pub use configured::{ModelFlags, model_from_config};
pub(super) use endpoint::Endpoint;
use futures::{Stream, StreamExt, stream};
use http::{Method, Request, Response, StatusCode, request::Parts};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body as _, Incoming};
pub(super) use local::identify;
pub use normalize::normalize_model;
pub(super) use own_client::with_own_client;
pub use price::CustomPrice;
pub(super) use probe::probe;
pub(super) use profile::profile;
pub use providers::providers;
use takeback_proto::{
    KeyFilter,
    model::{Dialect, ModelGrant, ModelSource, Provider, Secret},
};
use tokio::sync::watch;
pub(super) use usage::UsageCounter;

use crate::{
    connections::Sandbox,
    reply::{self, Body, Refusal, Reply},
    tour,
};

const MAX_REQUEST_BYTES: usize = 64 << 20;
const MAX_ERROR_BYTES: usize = 64 << 10;
const NO_TURN: &str =
    "The model can be used only by the agent, while a turn runs. Send a prompt to start one.";

pub(super) async fn answer(
    clients: &Clients,
    catalog: &Catalog,
    sandbox: &Sandbox,
    request: Request<Incoming>,
) -> Result<Reply, Refusal> {
    let grant = sandbox.grant.borrow().clone();
    let grant = grant
        .filter(|grant| route::presents_token(request.uri(), request.headers(), &grant.token))
        .ok_or_else(|| Refusal::forbidden(NO_TURN))?;

    let mut ended = Box::pin(grant_ended(sandbox.grant.clone(), grant.token.clone()));
    let reply = tokio::select! {
        biased;
        () = &mut ended => return Err(Refusal::forbidden(NO_TURN)),
        reply = call(clients, catalog, sandbox, &grant, request) => reply?,
    };
    Ok(reply.map(|body| abort_when(ended, body)))
}

async fn call(
    clients: &Clients,
    catalog: &Catalog,
    sandbox: &Sandbox,
    ModelGrant { source, meter, .. }: &ModelGrant,
    request: Request<Incoming>,
) -> Result<Reply, Refusal> {
    let (head, body) = request.into_parts();
    let dialect = match source {
        ModelSource::Live(settings) => settings.dialect(),
        ModelSource::Recording { .. } => Dialect::ChatCompletions,
    };
    let path = head.uri.path();
    let route = route::allowed(dialect, path).filter(|_| head.method == Method::POST).ok_or_else(|| {
        let message = format!(
            "{} {path} is not a route of this turn's model. Choose an agent and a provider that go together.",
            head.method
        );
        Refusal::new(StatusCode::NOT_FOUND, message)
    })?;

    let _permit = sandbox.buffered_requests.acquire().await;
    let body = read_request(body).await?;
    // The agent shares a sandbox with the app's server, and may have come across a secret there.
    let body = sandbox.app.as_ref().and_then(|app| app.remove_secrets(&body)).map_or(body, Bytes::from);
    let reply = match source {
        ModelSource::Live(settings) => {
            let endpoint = Endpoint::new(settings).map_err(|error| Refusal::bad_request(error.message))?;
            let (route, body) = pin::to_model(settings, route, &body)?;
            let mut counter = None;
            if !route::is_free(&route) {
                meter
                    .admit()
                    .await
                    .map_err(|spent| Refusal::new(StatusCode::PAYMENT_REQUIRED, spent.message))?;
                counter = Some(UsageCounter::new(meter.clone(), dialect, catalog.price(&endpoint), &body));
            }
            let reply = relay(clients, &endpoint, &route, &head, body).await;
            match counter {
                Some(counter) => counter.follow(reply)?,
                None => reply?,
            }
        }
        ModelSource::Recording { step } => tour::play(*step, &body)?,
    };
    meter.ready().await;
    Ok(reply)
}

async fn read_request(body: Incoming) -> Result<Bytes, Refusal> {
    let too_large = || {
        let limit = MAX_REQUEST_BYTES >> 20;
        let message = format!("The request to the model is over {limit} MiB. Send fewer or smaller images.");
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message)
    };
    if body.size_hint().lower() > MAX_REQUEST_BYTES as u64 {
        return Err(too_large());
    }
    match Limited::new(body, MAX_REQUEST_BYTES).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(too_large()),
        Err(error) => Err(Refusal::bad_request(format!("The request broke off: {error}. Try again."))),
    }
}

async fn relay(
    clients: &Clients,
    endpoint: &Endpoint,
    route: &str,
    head: &Parts,
    body: Bytes,
) -> Result<Reply, Refusal> {
    let mut url = endpoint.url(route);
    let is_vertex = endpoint.settings.provider == Provider::Vertex;
    for (name, value) in route::allowed_query(&head.uri).filter(|&(name, _)| !(is_vertex && name == "beta")) {
        url.query_pairs_mut().append_pair(name, value);
    }
    let response =
        clients.post(endpoint, url, route::only(route::REQUEST_HEADERS, &head.headers), body).await?;

    let status = response.status();
    let headers = route::only(route::RESPONSE_HEADERS, response.headers());
    let mut reply = if status.is_success() {
        Response::new(reply::streamed(without_keys(response, KeyFilter::for_answers(endpoint.secrets()))))
    } else {
        let body = clients::read_up_to(response, MAX_ERROR_BYTES).await;
        reply::whole(status, None, KeyFilter::for_errors(endpoint.secrets()).clean(&body))
    };
    *reply.status_mut() = status;
    *reply.headers_mut() = headers;
    Ok(reply)
}

fn without_keys(response: reqwest::Response, filter: KeyFilter) -> impl Stream<Item = io::Result<Bytes>> {
    stream::try_unfold(Some((response, filter)), |state| async {
        let Some((mut response, mut filter)) = state else { return Ok(None) };
        match response.chunk().await {
            Ok(Some(chunk)) => Ok(Some((filter.push(&chunk).into(), Some((response, filter))))),
            Ok(None) => Ok(Some((filter.finish().into(), None))),
            Err(error) => {
                // hyper drops what it has buffered when a body fails, so let it write that first.
                tokio::task::yield_now().await;
                Err(io::Error::other(error.without_url()))
            }
        }
    })
}

/// Resolves when the grant is withdrawn or replaced, or its sender is gone.
async fn grant_ended(mut grant: watch::Receiver<Option<ModelGrant>>, token: Secret) {
    let _ = grant.wait_for(|current| current.as_ref().is_none_or(|current| current.token != token)).await;
}

/// Ends the body with an error, so that a cut answer is never taken for a whole one.
fn abort_when(ended: impl Future<Output = ()> + Send + Unpin + 'static, body: Body) -> Body {
    reply::streamed(stream::try_unfold((ended, body.into_data_stream()), |(mut ended, mut chunks)| async {
        let chunk = tokio::select! {
            biased;
            () = &mut ended => Err(io::Error::other("the turn ended")),
            chunk = chunks.next() => chunk.transpose(),
        };
        Ok(chunk?.map(|chunk| (chunk, (ended, chunks))))
    }))
}
