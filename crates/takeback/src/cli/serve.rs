use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use futures::future::OptionFuture;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use sd_notify::NotifyState;
use takeback_accounts::Credential;
use takeback_api::{Guard, Sessions};
use takeback_app::Engine;
use takeback_client::RunningServer;
use takeback_cluster::Cluster;
use takeback_proto::random_name;
use takeback_proxy::{Hosts, Ingress, LanPorts, own_address};
use takeback_turn::Agents;
use tokio::{
    net::TcpListener,
    signal::unix::{Signal, SignalKind, signal},
    sync::mpsc,
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use super::{
    options::ServeOptions,
    parts::Parts,
    setup,
    team_options::{LogFormat, OperatingOptions},
    values::non_empty,
};
use crate::{builder, features::messages, server::Server};

pub async fn serve(options: ServeOptions, agents: Agents) -> Result<()> {
    allow_many_connections();
    let configured_model = options.model.configured()?;

    if options.lan && options.store.is_named() {
        bail!(
            "--lan gives each app a port of one machine, so it does not go with --store. Use --domain or --public-url."
        );
    }
    let listen = options.listen.address(options.lan);
    if options.lan && listen.ip().is_loopback() {
        tracing::warn!("no other device can reach {listen}. For that, give --listen only a port");
    }
    let bound = TcpListener::bind(listen).await;
    // A second start of the same server is told of the data folder, and not of the port.
    let own = bound.as_ref().map_or(Ok(listen), TcpListener::local_addr)?;
    let storage = options.store.claim(&options.data.path()?, own, options.advertise.clone())?;
    let listener = bound.map_err(|error| cannot_listen(listen, &error))?;
    let (listen, (opened, lan_ports)) = (listener.local_addr()?, mpsc::unbounded_channel());
    let ingress = match (options.public_url.clone(), options.lan) {
        (Some(_), true) => bail!("--lan and --public-url are two ways in. Choose one."),
        (Some(origin), false) => Ingress::Proxy(origin),
        (None, true) => Ingress::Lan(
            own_address(listen).context("finding this machine's address; name it with --listen")?,
            Arc::new(LanPorts::new(listen, &options.data.path()?, opened)),
        ),
        (None, false) => Ingress::Direct,
    };
    let hosts = Hosts::new(listen, options.domain.clone(), options.allow_host.clone(), ingress);
    let Parts { engine, gateway, turns, services } =
        Parts::open(&options, configured_model, agents, storage, &hosts).await?;
    let oidc = options.oidc.provider(&hosts, gateway.clone())?;
    let token = non_empty(options.token);
    let is_token_given = token.is_some();
    let token = match token {
        Some(token) => token,
        None => engine.setting_or_init("owner_token", || random_name(32))?,
    };

    let running = RunningServer { address: listener.local_addr()?, token: token.clone() };
    let announced = running.announce(&options.data.path()?).context("writing server.json in the data folder");
    // A full disk must not keep the server from starting.
    let announced = announced.inspect_err(|error| tracing::warn!("commands will need --server: {error:#}"));

    let mut stops = StopSignals::listen()?;
    let OperatingOptions { shutdown_grace, metrics_token, log_format } = options.operating;
    // A token that the owner chose is known already, and has no place in a service's log.
    match log_format == LogFormat::Json && is_token_given {
        true => tracing::info!(url = hosts.builder_origin(), "Takeback is running"),
        false => {
            println!("Takeback is running. Open this link to sign in:\n\n  {}\n", hosts.sign_in_url(&token))
        }
    }
    let template = engine.sandboxes.template_status();
    match log_format {
        LogFormat::Text => tokio::spawn(setup::show_progress(template)),
        LogFormat::Json => tokio::spawn(setup::log_progress(template)),
    };
    let cluster = Cluster::join(&engine, messages());
    let background = engine.clone();
    tokio::spawn(async move { background.run().await });
    for work in takeback_services::ALL.iter().filter_map(|service| service.background_work(services.clone()))
    {
        tokio::spawn(engine.draining.clone().run_until_cancelled_owned(work));
    }
    takeback_publish::start_saving_insights(&engine);
    sd_notify::notify(&[NotifyState::Ready]).ok();

    let mut cookie_origin = hosts.cookie_origin();
    if cluster.is_some() {
        // Each server must know the others' cookies, whatever port it listens on.
        cookie_origin.port = 0;
    }
    let server = Server {
        engine: engine.clone(),
        guard: Arc::new(Guard::new(engine.clone(), Sessions::new(&token, cookie_origin))),
        turns,
        services,
        metrics: Arc::default(),
        metrics_token: non_empty(metrics_token).map(|token| Credential::of_token(&token)),
        local_models: options.model.local_models,
        oidc,
        gateway,
        hosts,
    };
    // Requests are answered while the turns finish, so that their makers can watch them, or press Stop.
    tokio::select! {
        () = takeback_proxy::serve(builder::dispatcher(Arc::new(server)), listener, lan_ports) => {}
        () = drain_when_asked(&engine, &mut stops, shutdown_grace) => {}
    }
    drop(announced);
    tracing::info!("Saving and stopping. Ask again to stop at once; no version is lost either way.");
    tokio::select! {
        () = shut_down(&engine, cluster.as_deref()) => {}
        () = stops.next() => {}
    }
    Ok(())
}

async fn shut_down(engine: &Arc<Engine>, cluster: Option<&Cluster>) {
    let Some(cluster) = cluster else { return engine.shut_down().await };
    cluster.finish_requests().await;
    engine.shut_down().await;
    cluster.leave().await;
}

/// Ctrl-C, or a service manager's signal.
struct StopSignals([Signal; 2]);

impl StopSignals {
    fn listen() -> io::Result<Self> {
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    }
}

async fn drain_when_asked(engine: &Arc<Engine>, stops: &mut StopSignals, grace: Duration) {
    stops.next().await;
    sd_notify::notify(&[NotifyState::Stopping]).ok();
    let (turns, too_late) = (engine.begin_draining(), CancellationToken::new());
    let wait_for_turns = async {
        if turns > 0 && !grace.is_zero() {
            let most = humantime::format_duration(grace);
            tracing::info!(
                turns,
                "Letting the running turns finish, for {most} at most. Ask again to put them aside."
            );
            tokio::select! {
                _ = timeout(grace, engine.until_no_turn_runs()) => {}
                () = stops.next() => {}
            }
        }
        too_late.cancel();
    };
    tokio::join!(
        wait_for_turns,
        OptionFuture::from(Cluster::of(engine).map(|cluster| cluster.drain(&too_late)))
    );
}

fn cannot_listen(address: SocketAddr, error: &io::Error) -> anyhow::Error {
    let (port, other) =
        (address.port(), SocketAddr::new(address.ip(), if address.port() == 7778 { 7779 } else { 7778 }));
    match error.kind() {
        io::ErrorKind::AddrInUse => anyhow!(
            "Port {port} is already in use on {}. Stop the program that has it, or choose another with --listen {other}",
            address.ip()
        ),
        _ => anyhow!("Cannot listen on {address}: {error}. Choose another address with --listen"),
    }
}

/// The usual soft limit of 1,024 open files is reached by a few dozen apps.
fn allow_many_connections() {
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.unwrap_or(u64::MAX).min(65_536);
    if limit.current.is_some_and(|current| current < wanted) {
        setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit }).ok();
    }
}
