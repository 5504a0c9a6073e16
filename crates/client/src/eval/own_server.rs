//! A server that runs only for as long as the command does.

use std::{
    env, io,
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Child, Command, Stdio},
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};

use crate::{
    data_dir::DataDir,
    failure::{Failure, Outcome},
    running::RunningServer,
};

pub struct OwnServer(Child);

impl OwnServer {
    /// It has the settings that `takeback serve` would have, but any free port on loopback.
    pub async fn unless_one_runs(data_dir: &DataDir, config: Option<PathBuf>) -> Outcome<Option<Self>> {
        let folder = data_dir.path().map_err(io::Error::other)?;
        if RunningServer::find(&folder)?.is_some() {
            return Ok(None);
        }
        let mut serve = Command::new(env::current_exe()?);
        serve.args(["serve", "--listen", "127.0.0.1:0", "--data-dir"]).arg(&folder);
        serve.envs(config.map(|file| ("TAKEBACK_CONFIG", file)));
        // Ctrl-C is for the command, which still needs the server to clean up.
        serve.stdin(Stdio::null()).stdout(Stdio::null()).process_group(0);
        let mut server = Self(serve.spawn()?);
        while RunningServer::find(&folder)?.is_none() {
            if server.0.try_wait()?.is_some() {
                return Err(Failure::Unreachable("No server is running, and none could be started.".into()));
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(Some(server))
    }
}

impl Drop for OwnServer {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            kill_process(Pid::from_child(&self.0), Signal::TERM).ok();
            self.0.wait().ok();
        }
    }
}
