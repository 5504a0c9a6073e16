//! Bringing a remote's branch to a version, by adding to it and never by force.
//!
//! Git runs on the host, since the token may not enter a sandbox, and connects through the gateway.

use std::{env, net::Ipv4Addr, process::Stdio, sync::Arc, time::Duration};

use takeback_app::{App, LedgerPosition, LedgerRows, no_such_version};
use takeback_error::{Error, Result};
use takeback_history::Transit;
use takeback_proto::{Sha, api::EffectKind};
use takeback_record::Survives;
use takeback_sandbox::{blocking, gateway_refusal};
use tokio::{
    net::{TcpListener, TcpStream},
    process::Command,
    time::timeout,
};

use super::{address::Address, tables::RemoteRecord, transit::open_transit};
use crate::error::GitError;

const TIMEOUT: Duration = Duration::from_secs(600);

/// Returns the branch's tip afterwards.
pub(crate) async fn push_version(
    app: &Arc<App>,
    version: Sha,
    remote: &RemoteRecord,
    address: Address,
) -> Result<Sha> {
    let transit = Arc::new(open_transit(app).await?);
    let proxy = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(Error::io("a port for git"))?;
    let remote_git = RemoteGit { app, transit: &transit, proxy, address };
    let (url, branch) = (remote_git.address.url.as_str(), format!("refs/heads/{}", remote.branch));

    let listed = remote_git.git(&["ls-remote", "--", url, &branch]).await?;
    let line = listed.lines().filter_map(|line| line.split_once('\t')).find(|(_, name)| *name == branch);
    let tip = line.and_then(|(sha, _)| sha.parse::<Sha>().ok());
    if tip.is_some_and(|tip| !app.history.objects().contains(tip)) {
        let depth = if remote.squash { "--depth=1" } else { "--quiet" };
        remote_git.git(&["fetch", "--no-tags", "--no-auto-gc", depth, "--", url, &branch]).await?;
    }

    let (its_app, its_transit, its_remote) = (app.clone(), transit.clone(), remote.clone());
    let commit = blocking(move || commit_for(&its_app, &its_transit, &its_remote, version, tip)).await?;
    if Some(commit) != tip {
        remote_git.git(&["push", "--quiet", "--", url, &format!("{commit}:{branch}")]).await?;
        let (app, when) = (app.clone(), LedgerPosition { head: version, turn: None });
        let record_effect = move || {
            app.transact(Survives::Crash, |_, tables| {
                tables.add_effects(&app.id, &when, EffectKind::Pushed, 1)
            })
        };
        blocking(record_effect).await?;
    }
    Ok(commit)
}

/// Finds or makes a commit that has the version's files and descends from the remote's `tip`.
fn commit_for(
    app: &App,
    transit: &Transit,
    remote: &RemoteRecord,
    sha: Sha,
    tip: Option<Sha>,
) -> Result<Sha> {
    let version = app.timeline().get(sha).cloned().ok_or_else(|| no_such_version(sha))?;
    let (tree, number) = (app.history.tree_of(sha)?, version.number);
    let squashed = format!("Update to version {number}");
    let Some(tip) = tip else {
        return Ok(if remote.squash { transit.commit(tree, &[], &squashed)? } else { sha });
    };
    let (their_tree, is_behind) = (transit.resolve(&format!("{tip}^{{tree}}"))?, transit.leads_to(tip, sha)?);
    if !(is_behind || remote.pushed == Some(tip) || has_version_with(app, their_tree)) {
        return Err(GitError::RemoteHasDiverged { branch: remote.branch.clone() }.into());
    }
    let remote_has_version = !remote.squash && transit.leads_to(sha, tip)?;
    Ok(match remote.squash {
        false if is_behind => sha,
        _ if their_tree == tree && (remote_has_version || remote.squash) => tip,
        true => transit.commit(tree, &[tip], &squashed)?,
        false if remote_has_version => {
            transit.commit(tree, &[tip], &format!("Restore version {number}\n\n{}", version.message))?
        }
        // As a second parent, the versions keep their ids, and a clone of either can pull from the other.
        false => transit.commit(tree, &[tip, sha], &version.message)?,
    })
}

fn has_version_with(app: &App, tree: Sha) -> bool {
    let versions: Vec<_> = app.timeline().versions().rev().map(|version| version.sha).collect();
    versions.into_iter().any(|sha| app.history.tree_of(sha).is_ok_and(|held| held == tree))
}

/// Runs git against one remote, through a local port that leads to the gateway.
struct RemoteGit<'a> {
    app: &'a App,
    transit: &'a Transit,
    proxy: TcpListener,
    address: Address,
}

impl RemoteGit<'_> {
    async fn git(&self, args: &[&str]) -> Result<String> {
        tokio::select! {
            printed = timeout(TIMEOUT, self.run(args)) => printed.unwrap_or_else(|_| Err(self.address.explain("it took too long."))),
            error = self.relay() => Err(Error::io("a port for git")(error)),
        }
    }

    async fn run(&self, args: &[&str]) -> Result<String> {
        let proxy = self.proxy.local_addr().map_err(Error::io("a port for git"))?;
        let mut git = Command::from(self.transit.git());
        git.args([
            "-c",
            &format!("http.proxy=http://{proxy}"),
            "-c",
            "http.lowSpeedLimit=1",
            "-c",
            "http.lowSpeedTime=60",
        ])
        .args(args)
        .envs(self.address.variables())
        .envs(env::var_os("SSL_CERT_FILE").map(|file| ("GIT_SSL_CAINFO", file)));
        let output = git.stdin(Stdio::null()).kill_on_drop(true).output().await.map_err(Error::io("git"))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let refusal =
            async { gateway_refusal(TcpStream::connect(proxy).await.ok()?, &self.address.url).await };
        Err(match refusal.await {
            Some(reason) => GitError::RefusedByGateway { reason }.into(),
            None => self.address.explain(&String::from_utf8_lossy(&output.stderr)),
        })
    }

    async fn relay(&self) -> std::io::Error {
        loop {
            match self.proxy.accept().await {
                Ok((connection, _)) => (self.app.engine.config.proxy)(connection),
                Err(error) => return error,
            }
        }
    }
}
