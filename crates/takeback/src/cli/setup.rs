//! Putting the parts together from the flags.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use takeback_app::NeonConfig;
use takeback_gateway::{Catalog, EgressConfig, Gateway};
use takeback_proto::{
    RelPath,
    api::{NeonAccount, TemplateStatus},
    model::Secret,
};
use takeback_sandbox::{Outbound, Sandboxes, Template, npm_registry};
use takeback_services::Dialer;
use takeback_turn::Profiler;
use tokio::sync::watch;

use super::{
    backend::SandboxOptions,
    options::{Egress, NeonOptions},
    values::{CacheDir, non_empty},
};
use crate::{
    hosting::NeonHosting,
    own_app::{OwnAppRoutes, SandboxRouter},
};

#[derive(rust_embed::Embed)]
#[folder = "../../templates/react"]
#[exclude = "node_modules/*"]
#[exclude = "dist/*"]
struct TemplateFiles;

pub fn gateway(options: &Egress, catalog: Catalog) -> Result<Arc<Gateway>> {
    let config = EgressConfig {
        mode: options.egress,
        allow: options.egress_allow.clone(),
        registry: npm_registry(),
        upstream_proxy: non_empty(options.upstream_proxy.clone()).map(|url| url.parse()).transpose()?,
    };
    Ok(Arc::new(Gateway::new(config)?.with_catalog(catalog)))
}

pub fn profiler(gateway: Arc<Gateway>) -> Profiler {
    Box::new(move |settings| {
        let gateway = gateway.clone();
        Box::pin(async move { gateway.profile(&settings).await })
    })
}

/// The gateway as a plain proxy, with no model and no app behind it.
pub fn proxy(gateway: Arc<Gateway>) -> Box<dyn Fn(tokio::net::TcpStream) + Send + Sync> {
    let no_app = Arc::new(OwnAppRoutes::default());
    Box::new(move |connection| {
        let (gateway, no_app) = (gateway.clone(), no_app.clone());
        tokio::spawn(async move { gateway.serve(connection, watch::channel(None).1, Some(no_app)).await });
    })
}

pub fn dialer(gateway: Arc<Gateway>) -> Dialer {
    Arc::new(move |url| {
        let gateway = gateway.clone();
        Box::pin(async move { gateway.client_for(&url).await.cloned() })
    })
}

pub fn neon(options: &NeonOptions, gateway: Arc<Gateway>) -> NeonConfig {
    let organization = non_empty(options.neon_organization.clone());
    let account = non_empty(options.neon_api_key.clone())
        .map(|key| NeonAccount { api_key: Secret::new(key), organization });
    NeonConfig { hosting: Arc::new(NeonHosting::new(gateway, options.neon_api_url.clone())), account }
}

pub async fn sandboxes(
    dir: PathBuf,
    cache: &CacheDir,
    options: &SandboxOptions,
    gateway: Arc<Gateway>,
    router: SandboxRouter,
) -> Result<Sandboxes> {
    let outbound: Outbound = Arc::new(move |stream, grant, app| {
        let (gateway, app) = (gateway.clone(), Arc::new(OwnAppRoutes(app, router.clone())));
        tokio::spawn(async move { gateway.serve(stream, grant, Some(app)).await });
    });
    sandboxes_with(dir, cache, options, outbound).await
}

pub async fn sandboxes_with(
    dir: PathBuf,
    cache: &CacheDir,
    options: &SandboxOptions,
    outbound: Outbound,
) -> Result<Sandboxes> {
    let backend = options.backend(dir, cache).await?;
    let file = |name: std::borrow::Cow<str>| {
        Some((RelPath::new(name.as_bytes()).ok()?, TemplateFiles::get(&name)?.data.into_owned()))
    };
    Ok(Sandboxes::new(backend, Template::new(TemplateFiles::iter().filter_map(file).collect()), outbound))
}

pub async fn prepare(cache: CacheDir, options: SandboxOptions, egress: Egress) -> Result<()> {
    let folder = cache.path()?;
    let unusable = || {
        format!("The cache folder {} cannot be written. Choose another with --cache-dir", folder.display())
    };
    let scratch = std::fs::create_dir_all(&folder)
        .and_then(|()| tempfile::tempdir_in(&folder))
        .with_context(unusable)?;
    let sandboxes = sandboxes(
        scratch.path().join("sandboxes"),
        &cache,
        &options,
        gateway(&egress, Catalog::default())?,
        SandboxRouter::default(),
    )
    .await?;
    tokio::select! {
        prepared = sandboxes.prepare_template() => prepared?,
        () = show_progress(sandboxes.template_status()) => {}
    }
    println!("The template is ready in {}.", folder.display());
    Ok(())
}

/// Prints each step of preparing the template, and says now and then that it is still at work.
pub async fn show_progress(mut status: watch::Receiver<TemplateStatus>) {
    let mut began = None;
    loop {
        match tokio::time::timeout(Duration::from_secs(10), status.changed()).await {
            Ok(Err(_)) => return,
            Ok(Ok(())) => {}
            Err(_) => {
                began.inspect(|began: &Instant| {
                    eprintln!("  still at it, after {} s", began.elapsed().as_secs())
                });
                continue;
            }
        }
        match &*status.borrow_and_update() {
            TemplateStatus::Preparing { step } => {
                began.get_or_insert_with(Instant::now);
                eprintln!("{step}…");
            }
            TemplateStatus::Ready => {
                _ = began.take().inspect(|began| {
                    eprintln!("The template is ready, after {} s.", began.elapsed().as_secs())
                })
            }
            TemplateStatus::Failed { message } => {
                began = None;
                eprintln!("{message}");
            }
        }
    }
}

pub async fn log_progress(mut status: watch::Receiver<TemplateStatus>) {
    while status.changed().await.is_ok() {
        match &*status.borrow_and_update() {
            TemplateStatus::Preparing { step } => tracing::info!("{step}"),
            TemplateStatus::Ready => tracing::info!("The template is ready"),
            TemplateStatus::Failed { message } => tracing::error!("{message}"),
        }
    }
}
