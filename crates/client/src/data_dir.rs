//! The `--data-dir` flag, which the server and its clients share.

use std::{env, path::PathBuf};

use anyhow::{Context, Result};
use clap::Args;

#[derive(Args)]
pub struct DataDir {
    /// Where apps are kept [default: takeback in the XDG data folder]
    #[arg(long, env = "TAKEBACK_DATA_DIR", value_name = "FOLDER")]
    data_dir: Option<PathBuf>,
}

impl DataDir {
    pub fn path(&self) -> Result<PathBuf> {
        let path = self.data_dir.clone().or_else(|| xdg("XDG_DATA_HOME", ".local/share"));
        Ok(std::path::absolute(path.context("HOME is not set. Name a data folder with --data-dir.")?)?)
    }
}

/// Takeback's folder in the XDG base folder that `variable` names, or else in `below_home`.
pub fn xdg(variable: &str, below_home: &str) -> Option<PathBuf> {
    let named = env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(named.or_else(|| Some(env::home_dir()?.join(below_home)))?.join("takeback"))
}
