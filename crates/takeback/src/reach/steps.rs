//! The test's steps, and its report.

use std::{net::IpAddr, sync::Arc};

use serde::Serialize;
use takeback_app::Engine;
use takeback_proxy::Hosts;
use url::Url;
use utoipa::ToSchema;

use super::{
    fault::Fault,
    names::{Scope, resolve},
    request::{Kind, send_probe},
    target::{Target, host_of},
};

#[derive(Serialize, ToSchema)]
pub struct ReachReport {
    /// A step is left out if it does not apply, or needs one that failed.
    steps: Vec<ReachStep>,
}

#[derive(Serialize, ToSchema)]
struct ReachStep {
    /// What should be so, as a sentence.
    title: String,
    outcome: ReachOutcome,
    /// Null if the step passed, as is `cure`.
    cause: Option<String>,
    cure: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum ReachOutcome {
    Passed,
    /// It works, but not for everybody.
    Warning,
    Failed,
}

impl ReachStep {
    fn new(title: impl Into<String>, result: Result<(), Fault>) -> Self {
        let fault = result.err();
        let outcome = match &fault {
            None => ReachOutcome::Passed,
            Some(fault) if fault.is_warning() => ReachOutcome::Warning,
            Some(_) => ReachOutcome::Failed,
        };
        let (cause, cure) = fault.map(|fault| (fault.cause(), fault.cure())).unzip();
        Self { title: title.into(), outcome, cause, cure }
    }
}

pub async fn test_address(engine: &Arc<Engine>, hosts: &Hosts, target: &Target) -> ReachReport {
    let mut steps = vec![ReachStep::new(
        format!("Takeback is started for {}", target.origin()),
        check_start(hosts, target),
    )];
    let name = host_of(&target.builder);
    let for_apps = async {
        let Some(url) = &target.app else { return Vec::new() };
        let mut steps = Vec::new();
        let reached = test_name(engine, url, &format!("*.{name}"), &mut steps).await;
        if let Some(addresses) = reached.filter(|_| target.is_https()) {
            let passed_on = check_proxy(engine, url, &addresses).await;
            steps.push(ReachStep::new("The proxy passes on all that apps need", passed_on));
        }
        steps
    };
    let (_, mut app_steps) = tokio::join!(test_name(engine, &target.builder, &name, &mut steps), for_apps);
    steps.append(&mut app_steps);
    ReachReport { steps }
}

fn check_start(hosts: &Hosts, target: &Target) -> Result<(), Fault> {
    let (current, port) =
        (hosts.builder_origin(), target.builder.port_or_known_default().unwrap_or_default());
    if current != target.origin() {
        let flags = if target.is_https() {
            format!("--public-url {}", target.origin())
        } else {
            format!("--listen 0.0.0.0:{port} --domain {}", host_of(&target.builder))
        };
        return Err(Fault::OtherAddress { current, flags });
    }
    if hosts.reach().on_network { Ok(()) } else { Err(Fault::ListensOnLoopback { port }) }
}

/// Looks the URL's name up, and sends a request there. Returns the name's addresses if that arrived. `record` is the
/// DNS record that should cover the name.
async fn test_name(
    engine: &Arc<Engine>,
    url: &Url,
    record: &str,
    steps: &mut Vec<ReachStep>,
) -> Option<Vec<IpAddr>> {
    let addresses = resolve(&host_of(url)).await;
    // In LAN mode the host is an IP address, and DNS has no part in it.
    if url.domain().is_some() {
        let step =
            ReachStep::new(format!("`{record}` has an address"), check_addresses(url, record, &addresses));
        let has_failed = step.outcome == ReachOutcome::Failed;
        steps.push(step);
        if has_failed {
            return None;
        }
    }
    let result = send_probe(engine, url, &addresses, Kind::Page).await.map(drop);
    let (has_arrived, how) = (result.is_ok(), if url.scheme() == "https" { " over HTTPS" } else { "" });
    steps.push(ReachStep::new(format!("A request for `{record}` arrives at this server{how}"), result));
    has_arrived.then_some(addresses)
}

fn check_addresses(url: &Url, record: &str, addresses: &[IpAddr]) -> Result<(), Fault> {
    let first_in = |scope| addresses.iter().copied().find(|&address| Scope::of(address) == scope);
    if let Some(address) = first_in(Scope::Nobody) {
        return Err(Fault::UnusableAddress(address));
    }
    match (first_in(Scope::Internet), first_in(Scope::OwnNetwork), first_in(Scope::OwnMachine)) {
        (Some(_), ..) => Ok(()),
        // Plain HTTP is meant for a network of one's own.
        (None, Some(_), _) if url.scheme() == "http" => Ok(()),
        (None, Some(address), _) => Err(Fault::LeadsToOwnNetwork(address)),
        (None, None, Some(address)) => Err(Fault::LeadsToLoopback(address)),
        (None, None, None) => Err(Fault::NoRecord { record: record.into() }),
    }
}

async fn check_proxy(engine: &Arc<Engine>, url: &Url, addresses: &[IpAddr]) -> Result<(), Fault> {
    match send_probe(engine, url, addresses, Kind::WebSocket).await {
        Ok(arrival) if !arrival.is_marked_https => Err(Fault::HeaderMissing("X-Forwarded-Proto")),
        Ok(arrival) if !arrival.names_client => Err(Fault::HeaderMissing("X-Forwarded-For")),
        Ok(arrival) if arrival.asks_for_upgrade => Ok(()),
        _ => Err(Fault::NoWebSockets),
    }
}
