//! Installing an agent once for all apps, in a scratch sandbox that no app's code has touched.
//!
//! The result is a base: it appears whole or not at all, and is mounted in each sandbox that runs the agent.

use std::{sync::Arc, time::Duration};

use sha2::{Digest, Sha256};
use takeback_app::Engine;
use takeback_error::Result;
use takeback_proto::{Progress, StepKind, guest::layout::BASES};
use takeback_sandbox::{Command, Guest, Packages, Sandbox, Sandboxes};
use tokio::{sync::mpsc, time::sleep};
use tokio_util::sync::CancellationToken;

use super::catalog::Agent;
use crate::{
    error::AgentError,
    updates::{StepContent, StepUpdate, Update},
};

const TIMEOUT: Duration = Duration::from_secs(15 * 60);
const REPORT_EVERY: Duration = Duration::from_secs(3);
/// npm's cache is kept out of the home folder, which becomes part of the base.
const INSTALL: &str = r#"rm package.json package-lock.json
export npm_config_cache=/app/downloads npm_config_dangerously_allow_all_scripts=true
npm install --loglevel=error -- "$@""#;

impl Agent {
    pub(crate) fn bin_folder(&self) -> String {
        format!("{BASES}/{}/app/node_modules/.bin", self.base_key())
    }

    /// Makes the agent's programs appear in a sandbox.
    pub(crate) async fn provide(
        self: &Arc<Self>,
        engine: &Arc<Engine>,
        guest: &Guest,
        chat: &mpsc::Sender<Update>,
    ) -> Result<()> {
        if self.spec.packages.is_empty() {
            return Ok(());
        }
        self.install(engine, chat).await?;
        Ok(engine.sandboxes.backend.show_base(guest, &self.base_key()).await?)
    }

    /// Does nothing if the agent is installed. Otherwise the chat shows a step. Dropping the future cancels it.
    async fn install(self: &Arc<Self>, engine: &Arc<Engine>, chat: &mpsc::Sender<Update>) -> Result<()> {
        if engine.sandboxes.backend.has_base(&self.base_key()).await {
            return Ok(());
        }
        let step = InstallStep {
            title: format!("Install {} (only this once)", self.label()),
            chat: chat.downgrade(),
        };
        step.report(Progress::Running, String::new()).await;

        let (agent, engine, cancel) = (self.clone(), engine.clone(), CancellationToken::new());
        let _guard = cancel.clone().drop_guard();
        // In a task of its own, so that its sandbox is removed however the turn ends.
        tokio::spawn(async move {
            let Some(_installing) = cancel.run_until_cancelled(agent.installing.lock()).await else {
                return Ok(());
            };
            if !engine.sandboxes.backend.has_base(&agent.base_key()).await {
                agent.make_base(&engine.sandboxes, &step, &cancel).await?;
            }
            if !cancel.is_cancelled() {
                step.report(Progress::Done, agent.spec.packages.join("\n")).await;
            }
            Ok(())
        })
        .await?
    }

    async fn make_base(
        &self,
        sandboxes: &Sandboxes,
        step: &InstallStep,
        cancel: &CancellationToken,
    ) -> Result<()> {
        let install = async |sandbox: Sandbox| {
            tokio::select! {
                installed = self.run_npm(&sandbox.guest) => installed?,
                () = step.report_growth(&sandbox.guest) => unreachable!("it goes on for ever"),
                () = cancel.cancelled() => return Ok(()),
            }
            sandboxes.backend.stop(&sandbox.id).await?;
            Ok(sandboxes.backend.make_base(&sandbox.id, &self.base_key()).await?)
        };
        sandboxes.with_scratch(Packages::None, install).await
    }

    async fn run_npm(&self, guest: &Guest) -> Result<()> {
        let words = ["bash", "-ec", INSTALL, "install"].into_iter();
        let command = Command::new(words.chain(self.spec.packages.iter().map(String::as_str)));
        let output = guest.exec(command, TIMEOUT, 1_000).await?;
        let agent = self.label().into();
        match output.exit_code {
            0 => Ok(()),
            _ if output.timed_out => Err(AgentError::InstallTimedOut { agent }.into()),
            _ => Err(AgentError::InstallFailed { agent, stderr: output.stderr.trim().into() }.into()),
        }
    }

    fn base_key(&self) -> String {
        format!("agent-{}", hex::encode(&Sha256::digest(self.spec.packages.join(" "))[..8]))
    }
}

struct InstallStep {
    title: String,
    /// Weak, so that a stopped turn does not wait for the sandbox to be removed.
    chat: mpsc::WeakSender<Update>,
}

impl InstallStep {
    async fn report(&self, status: Progress, output: String) {
        let update = StepUpdate {
            id: "install-agent".into(),
            kind: Some(StepKind::Fetch),
            title: Some(self.title.clone()),
            status: Some(status),
            content: Some(StepContent { output, edits: Vec::new() }),
        };
        if let Some(chat) = self.chat.upgrade() {
            chat.send(Update::Step(update)).await.ok();
        }
    }

    /// npm does not know the total size, so this reports the size so far.
    async fn report_growth(&self, guest: &Guest) {
        loop {
            sleep(REPORT_EVERY).await;
            let measured =
                guest.exec(Command::shell("du -sm node_modules | cut -f1"), REPORT_EVERY, 100).await;
            if let Some(megabytes) = measured.ok().and_then(|output| output.stdout.trim().parse::<u64>().ok())
            {
                self.report(Progress::Running, format!("{megabytes} MB so far")).await;
            }
        }
    }
}
