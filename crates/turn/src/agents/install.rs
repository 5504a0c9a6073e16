//! An agent is installed once for all apps, in a sandbox of its own that no app's code has touched.
//!
//! The result is a base: it appears whole or not at all, and is shown to each sandbox that runs the agent.

use std::{sync::Arc, time::Duration};

use sha2::{Digest, Sha256};
use takeback_app::Engine;
use takeback_error::{Error, Result};
use takeback_proto::{ErrorCode, Progress, StepKind, guest::layout::BASES};
use takeback_sandbox::{Command, Guest, Sandboxes};
use tokio::{sync::mpsc, time::sleep};
use tokio_util::sync::CancellationToken;

use super::catalog::Agent;
use crate::updates::{StepUpdate, Update};

const TIMEOUT: Duration = Duration::from_secs(15 * 60);
const REPORT_EVERY: Duration = Duration::from_secs(3);
/// The cache is not put in the home folder, from where it would go into the base.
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

    /// Does nothing if it is installed. Otherwise it shows as a step, and dropping the future calls it off.
    async fn install(self: &Arc<Self>, engine: &Arc<Engine>, chat: &mpsc::Sender<Update>) -> Result<()> {
        if engine.sandboxes.backend.has_base(&self.base_key()).await {
            return Ok(());
        }
        let step = InstallStep {
            title: format!("Install {} (only this once)", self.label()),
            chat: chat.downgrade(),
        };
        step.report(Progress::Running, String::new()).await;

        let (agent, engine, called_off) = (self.clone(), engine.clone(), CancellationToken::new());
        let _guard = called_off.clone().drop_guard();
        // In a task of its own, so that its sandbox is removed however the turn ends.
        tokio::spawn(async move {
            let Some(_alone) = called_off.run_until_cancelled(agent.installing.lock()).await else {
                return Ok(());
            };
            if !engine.sandboxes.backend.has_base(&agent.base_key()).await {
                agent.make_base(&engine.sandboxes, &step, &called_off).await?;
            }
            if !called_off.is_cancelled() {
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
        called_off: &CancellationToken,
    ) -> Result<()> {
        let sandbox = sandboxes.create_on(None).await?;
        let made = async {
            tokio::select! {
                installed = self.run_npm(&sandbox.guest) => installed?,
                () = step.report_growth(&sandbox.guest) => unreachable!("it goes on for ever"),
                () = called_off.cancelled() => return Ok(()),
            }
            sandboxes.backend.stop(&sandbox.id).await?;
            Ok(sandboxes.backend.make_base(&sandbox.id, &self.base_key()).await?)
        };
        let made = made.await;
        sandboxes.destroy(&sandbox.id).await;
        made
    }

    async fn run_npm(&self, guest: &Guest) -> Result<()> {
        let words = ["bash", "-ec", INSTALL, "install"].into_iter();
        let command = Command::new(words.chain(self.spec.packages.iter().map(String::as_str)));
        let output = guest.exec(command, TIMEOUT, 1_000).await?;
        let cause = match output.exit_code {
            0 => return Ok(()),
            _ if output.timed_out => "It took too long.",
            _ => output.stderr.trim(),
        };
        let message = format!(
            "{} could not be installed. Check that this machine can reach its npm registry, then try again, \
             or choose another agent.\n{cause}",
            self.label()
        );
        Err(Error::new(ErrorCode::AgentFailed, message))
    }

    fn base_key(&self) -> String {
        format!("agent-{}", hex::encode(&Sha256::digest(self.spec.packages.join(" "))[..8]))
    }
}

struct InstallStep {
    title: String,
    /// Weak, so that a stopped turn does not wait for the clearing up.
    chat: mpsc::WeakSender<Update>,
}

impl InstallStep {
    async fn report(&self, status: Progress, output: String) {
        let update = StepUpdate {
            id: "install-agent".into(),
            kind: Some(StepKind::Fetch),
            title: Some(self.title.clone()),
            status: Some(status),
            content: Some((output, Vec::new())),
        };
        if let Some(chat) = self.chat.upgrade() {
            chat.send(Update::Step(update)).await.ok();
        }
    }

    /// npm does not know how much is still to come, so this says how much there is.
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
