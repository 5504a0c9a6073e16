//! Tests what a turn needs of a model: a tool call, room for the instructions, and images.
//!
//! The built-in agent's own client asks, through the gateway, so a setting that passes here works in a turn.

use std::sync::Arc;

use takeback_agent::{
    ModelConfig,
    probe::{Failure, Findings, Parameter, Probe},
};
use takeback_proto::{
    ApiError, ErrorCode,
    model::{ModelGrant, ModelSettings, Tally},
};
use tokio::{net::TcpStream, sync::watch};

use super::{
    catalog::Catalog,
    clients::Clients,
    endpoint::Endpoint,
    own_client::with_own_client,
    profile::{profile, too_small},
};

/// More than the 8,192 tokens with which local servers often load a model, and less than the smallest window.
const PADDING: u64 = 9_000;
const NO_IMAGES: &str =
    "This model takes no images, so the agent can't see screenshots or attached pictures.";
const NO_CALL: &str = "The model did not call the tool that it was asked to. If it can't use tools, it can't \
    build anything: choose one that can, or turn on tool calling in its server.";

/// Returns the warnings. `serve` must serve one connection as the gateway does.
pub async fn probe<F: Future<Output = ()>>(
    clients: &Clients,
    catalog: &Catalog,
    settings: &ModelSettings,
    serve: impl Fn(TcpStream, watch::Receiver<Option<ModelGrant>>) -> F,
) -> Result<Vec<String>, ApiError> {
    let endpoint = Endpoint::new(settings)?;
    let (first_profile, is_window_known) = profile(clients, catalog, &endpoint).await?;
    let full_probe =
        Probe { with_image: first_profile.takes_images, padding: if is_window_known { 0 } else { PADDING } };
    let ask = |config: ModelConfig| async move {
        largest_passing_probe(full_probe, &config).await.map_err(|failure| failure.explain(&config.name))
    };
    let (passed, findings) =
        with_own_client(&endpoint, first_profile.clone(), Arc::new(Tally::default()), serve, ask).await?;
    // A server that loads a model for its first request can name the window only now.
    let latest = if is_window_known { first_profile } else { profile(clients, catalog, &endpoint).await?.0 };
    if passed.padding < full_probe.padding {
        return Err(too_small(
            &format!("is under {PADDING} tokens"),
            "raise the context length in the model's server",
        ));
    }
    check_settings(settings, &findings)?;
    let lacks = [(!findings.called_tool).then_some(NO_CALL), (!passed.with_image).then_some(NO_IMAGES)];
    Ok(lacks.into_iter().flatten().map(str::to_owned).chain(latest.warnings).collect())
}

/// Sends the probe. If that fails, sends it again without its padding or its image, whichever is to blame.
async fn largest_passing_probe(mut probe: Probe, config: &ModelConfig) -> Result<(Probe, Findings), Failure> {
    loop {
        match probe.send(config.clone()).await {
            Ok(findings) => return Ok((probe, findings)),
            Err(Failure::TooLong { .. } | Failure::Blank) if probe.padding > 0 => probe.padding = 0,
            Err(Failure::Images(_) | Failure::Rejected(_)) if probe.with_image => probe.with_image = false,
            Err(failure) => return Err(failure),
        }
    }
}

/// A turn would go on without a setting that the provider refuses. The owner is here now, and can correct it.
fn check_settings(settings: &ModelSettings, findings: &Findings) -> Result<(), ApiError> {
    for (parameter, said) in &findings.refused {
        let advice = match parameter {
            Parameter::Effort => "this effort. Choose another, or leave it to the model",
            Parameter::MaxOutput if settings.max_output.is_some() => {
                "this output limit. Lower it, or leave it empty"
            }
            _ => continue,
        };
        return Err(ApiError::new(
            ErrorCode::ModelRefused,
            format!("The model does not take {advice}. It said: {said}"),
        ));
    }
    Ok(())
}
