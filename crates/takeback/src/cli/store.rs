//! The flags of a shared store, and the commands that move a data folder into one and out again.

use std::{
    fs,
    net::SocketAddr,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use takeback_app::PublishedCopyRows;
use takeback_proto::{AppId, model::Secret};
use takeback_proxy::own_address;
use takeback_record::DataDir;
use takeback_store::{
    Leases, Member, SharedStore, StoreAddress, copy_into_folder, move_folder_in, move_folder_out,
};
use tempfile::TempDir;
use url::Url;

use super::values::non_empty;
use crate::features::SCHEMA;

#[derive(Args)]
#[command(next_help_heading = "Several servers")]
pub struct StoreOptions {
    /// Keep the record in this PostgreSQL database, and not in the data folder. It needs --objects
    #[arg(
        long,
        env = "TAKEBACK_STORE",
        value_name = "postgres://…",
        hide_env_values = true,
        hide_default_value = true
    )]
    store: Option<String>,
    /// Keep history, snapshots and releases here. The endpoint and the keys come from the AWS_* variables
    #[arg(long, env = "TAKEBACK_OBJECTS", value_name = "s3://BUCKET/PREFIX")]
    objects: Option<String>,
    /// How long a server may be silent before the others take its apps
    #[arg(long, env = "TAKEBACK_LEASE_TIMEOUT", default_value = "10s", value_name = "TIME", value_parser = lease_timeout)]
    lease_timeout: Duration,
}

#[derive(Args)]
pub struct MoveOptions {
    #[command(flatten)]
    data: takeback_client::DataDir,
    #[command(flatten)]
    store: StoreOptions,
}

/// A data folder for a command to read: the real one, or a copy of a shared store that is deleted with this.
pub struct Readable {
    pub path: PathBuf,
    _copy: Option<TempDir>,
}

impl StoreOptions {
    /// `None` if no shared store is named. `name` tells PostgreSQL who connects.
    pub fn connect(&self, name: &str) -> Result<Option<Arc<SharedStore>>> {
        let address = match (non_empty(self.store.clone()), non_empty(self.objects.clone())) {
            (None, None) => return Ok(None),
            (Some(store), Some(objects)) => {
                StoreAddress { postgres: Secret::new(store), objects, lease_timeout: self.lease_timeout }
            }
            _ => bail!("--store and --objects go together. Give both, or neither."),
        };
        Ok(Some(SharedStore::connect(&address, name).context("connecting to the shared store")?))
    }

    /// Claims the data folder for a server, which joins the shared store if one is named.
    pub fn claim(
        &self,
        root: &Path,
        listen: SocketAddr,
        advertise: Option<String>,
    ) -> Result<(DataDir, Option<Arc<Leases>>)> {
        let url = match advertise {
            Some(url) => url,
            None if self.is_named() && listen.ip().is_unspecified() => {
                let own = own_address(listen)
                    .context("finding this machine's address; name it with --advertise")?;
                format!("http://{}", SocketAddr::new(own, listen.port()))
            }
            None => format!("http://{listen}"),
        };
        let Some(store) = self.connect(&url)? else { return Ok((DataDir::claim(root, &SCHEMA)?, None)) };
        let cache = DataDir::claim_as_cache(store.record.clone(), root, &SCHEMA)?;
        let member = Member::join(store, &url, &cache)?;
        Ok((cache, Some(Leases::new(member))))
    }

    pub fn is_named(&self) -> bool {
        non_empty(self.store.clone()).is_some()
    }

    /// With `only`, a copy has just that app's files.
    pub fn readable(&self, root: PathBuf, only: Option<&AppId>) -> Result<Readable> {
        let Some(store) = self.connect("command")? else { return Ok(Readable { path: root, _copy: None }) };
        let published = only.map(|app| store.record.read(|tables| tables.published_copy_of(app)));
        let (published, copy) = (published.transpose()?.flatten().map(|it| it.id), scratch_in(&root)?);
        let is_wanted = |app: &AppId| only.is_none_or(|only| only == app) || published.as_ref() == Some(app);
        copy_into_folder(&store, &DataDir::claim(copy.path(), &SCHEMA)?, is_wanted)?;
        Ok(Readable { path: copy.path().into(), _copy: Some(copy) })
    }

    fn required(&self) -> Result<Arc<SharedStore>> {
        self.connect("command")?.context("Name the shared store with --store and --objects.")
    }
}

/// A temporary folder on the data's disk, since `/tmp` may be memory.
pub fn scratch_in(root: &Path) -> Result<TempDir> {
    let make = || fs::create_dir_all(root).and_then(|()| TempDir::with_prefix_in("copy-of-store-", root));
    make().with_context(|| format!("making a temporary folder in {}", root.display()))
}

pub fn move_in(options: &MoveOptions) -> Result<ExitCode> {
    let root = options.data.path()?;
    ensure!(
        DataDir::inspect(&root, &SCHEMA)?.record_file().exists(),
        "{} has no record. Name a data folder with --data-dir.",
        root.display()
    );
    move_folder_in(&DataDir::claim(&root, &SCHEMA)?, &options.store.required()?)?;
    println!(
        "Everything was moved in. The data folder is unchanged. Start servers with the same --store and --objects."
    );
    Ok(ExitCode::SUCCESS)
}

pub fn move_out(options: &MoveOptions) -> Result<ExitCode> {
    let (store, root) = (options.store.required()?, options.data.path()?);
    move_folder_out(&store, &DataDir::claim(&root, &SCHEMA)?)?;
    println!(
        "Everything was moved out. The store is unchanged. Start one server without --store and --objects."
    );
    Ok(ExitCode::SUCCESS)
}

/// Gives `http://HOST:PORT`.
pub fn advertised_url(text: &str) -> Result<String, &'static str> {
    let url = Url::parse(text.trim()).ok().filter(|url| url.scheme() == "http" && url.path() == "/");
    let plain =
        url.and_then(|url| Some(format!("http://{}:{}", url.host_str()?, url.port_or_known_default()?)));
    plain.ok_or("write it as http://HOST:PORT, with no path. Servers talk plain HTTP, on a private network")
}

fn lease_timeout(text: &str) -> Result<Duration, &'static str> {
    let time = humantime::parse_duration(text).ok().filter(|time| (1..=600).contains(&time.as_secs()));
    time.ok_or("write a time from 1s to 10m, such as 10s")
}
