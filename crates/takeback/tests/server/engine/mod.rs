//! Rules, moves, queues and quotas, tested in this process by calling the crates. Sandboxes are real, and have no
//! Vite.

mod data_rule;
mod moves;
mod queue;
mod quotas;

use std::{panic::AssertUnwindSafe, sync::Arc};

use futures::FutureExt;
use takeback::{cli::Parts, features::SCHEMA};
use takeback_app::{App, Move, create_from_template};
use takeback_error::Result;
use takeback_proto::{
    Sha, UserId,
    api::{DataChoice, DataOutcome, DataStore, Exec, Moved, NewTurn, Turn, TurnStatus},
};
use takeback_sandbox::blocking;
use takeback_testkit::{
    harness::Server,
    model::{Reply, ScriptedModel},
};
use takeback_turn::finished_turn;

struct Rig {
    parts: Parts,
    /// Never started. It has the folders and the model.
    setting: Server,
}

/// Runs a test with an engine of its own, and then checks what the engine has stored.
fn with_engine(test: impl AsyncFnOnce(&Rig)) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let outcome = runtime.block_on(async {
        let setting = crate::unstarted_on_folder().await;
        let binary = env!("CARGO_BIN_EXE_takeback").into();
        let rig = Rig { parts: Parts::embedded(binary, &setting.flags_in_process()).await.unwrap(), setting };
        let engine = rig.parts.engine.clone();
        tokio::spawn(async move { engine.run().await });
        let outcome = AssertUnwindSafe(test(&rig)).catch_unwind().await;
        rig.parts.engine.shut_down().await;
        outcome.map(|()| takeback_transfer::fsck(&rig.setting.data_dir(), &SCHEMA).unwrap().faults)
    });
    // A blocking task may still wait for a sandbox that is gone.
    runtime.shutdown_background();
    assert_eq!(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)), [""; 0]);
}

impl Rig {
    fn model(&self) -> &ScriptedModel {
        &self.setting.model
    }

    async fn new_app(&self) -> Maker<'_> {
        self.new_app_of(UserId::owner()).await
    }

    async fn new_app_of(&self, user: UserId) -> Maker<'_> {
        let (engine, agent) = (self.parts.engine.clone(), self.parts.turns.default_agent().await.unwrap());
        let place = engine.quotas.reserve_new_app(&engine, user).await.unwrap();
        let id = blocking(move || create_from_template(&engine, place, "Test".into(), agent, false)).await;
        Maker { rig: self, app: self.parts.engine.app(&id.unwrap()).await.unwrap() }
    }
}

/// What a maker does with one app.
struct Maker<'a> {
    rig: &'a Rig,
    app: Arc<App>,
}

impl Maker<'_> {
    fn head(&self) -> Sha {
        self.app.record().position.head
    }

    async fn try_sh(&self, script: &str) -> Result<String> {
        let command = format!("set -e\n{script}");
        let output = takeback_workbench::exec(&self.app, Exec { command, timeout_s: None }).await?;
        assert_eq!(output.exit_code, 0, "{script}\n{output:?}");
        Ok(output.stdout)
    }

    /// Runs a script that must succeed, and gives the lines that it printed, joined by spaces.
    async fn sh(&self, script: &str) -> String {
        self.try_sh(script).await.unwrap().trim().replace('\n', " ")
    }

    async fn edit(&self, script: &str) -> Sha {
        self.sh(script).await;
        self.app.save_version(None).await.unwrap().sha
    }

    async fn go(&self, to: Move, data: DataChoice) -> Moved {
        self.app.move_to(to, data).await.unwrap()
    }

    async fn undo(&self) -> Moved {
        self.go(Move::Undo, DataChoice::Auto).await
    }

    async fn redo(&self) -> Moved {
        self.go(Move::Redo, DataChoice::Auto).await
    }

    /// Begins a turn, or queues it behind the one that runs.
    async fn send(&self, prompt: &str) -> Turn {
        let turn = NewTurn { prompt: prompt.into(), queue: Some(true), ..NewTurn::default() };
        self.rig.parts.turns.start_turn(&self.app, turn).await.unwrap()
    }

    async fn finished(&self, turn: &Turn) -> Turn {
        finished_turn(&self.app, turn.id.clone()).await.unwrap()
    }

    /// Runs a turn in which the agent runs one script. The turn must be accepted.
    async fn turn(&self, script: &str) -> Turn {
        self.rig.model().queue([Reply::shell(script), Reply::text("Done.")]);
        let turn = self.finished(&self.send("change it").await).await;
        assert_eq!(turn.status, TurnStatus::Accepted, "{turn:?}");
        turn
    }

    /// Begins a turn that runs `script` and then waits until the model is released.
    async fn begin_and_hold(&self, script: &str) -> Turn {
        let model = self.rig.model();
        model.queue([Reply::shell(script), Reply::held().and_text("Done.")]);
        let asked = model.requests().len();
        let turn = self.send(&format!("run {script}")).await;
        model.wait_for_requests(asked + 2).await;
        turn
    }

    async fn cancel(&self, turn: &Turn) -> Turn {
        self.rig.parts.turns.cancel_turn(&self.app, turn.id.clone()).await.unwrap()
    }
}

#[track_caller]
fn outcome(moved: &Moved, store: DataStore) -> &DataOutcome {
    let found = moved.data.iter().find(|outcome| outcome.store == store);
    found.unwrap_or_else(|| panic!("no {store:?} in {moved:?}"))
}
