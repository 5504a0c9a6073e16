//! The state that all turns share, and the model that they use.

use std::{collections::HashMap, sync::Arc};

use parking_lot::{Mutex, RwLock};
use takeback_app::Engine;
use takeback_error::Result;
use takeback_proto::{
    Topic,
    api::{ModelInfo, TurnStatus},
    model::ModelSettings,
};
use takeback_record::Survives;
use takeback_sandbox::blocking;

use crate::config::TurnConfig;

const MODEL_SETTING: &str = "model";

/// Runs every app's turns. Its methods are in this file, `turns.rs`, `queue.rs`, `resume.rs` and `preferences.rs`.
pub struct TurnRunner {
    pub(crate) engine: Arc<Engine>,
    pub(crate) config: TurnConfig,
    pub(crate) model: RwLock<Option<ModelSettings>>,
    pub(crate) ended: Mutex<HashMap<TurnStatus, u64>>,
}

impl TurnRunner {
    pub fn new(engine: Arc<Engine>, config: TurnConfig) -> Result<Arc<Self>> {
        let model = RwLock::new(config.model.clone().or(engine.sealed_setting(MODEL_SETTING)?));
        Ok(Arc::new(Self { engine, config, model, ended: Mutex::default() }))
    }

    /// How many turns have ended in each way since this server started.
    pub fn turns_ended(&self) -> HashMap<TurnStatus, u64> {
        self.ended.lock().clone()
    }

    /// Returns `name` if there is such an agent.
    pub fn agent_named(&self, name: &str) -> Result<String> {
        Ok(self.config.agents.get(name)?.name.clone())
    }

    /// The configured model, with its API key.
    pub fn model(&self) -> Option<ModelSettings> {
        self.model.read().clone()
    }

    /// The configured model, as the API shows it.
    pub fn model_info(&self) -> Option<ModelInfo> {
        self.model().map(|model| self.describe_model(model))
    }

    pub async fn set_model(self: &Arc<Self>, model: ModelSettings) -> Result<ModelInfo> {
        let runner = self.clone();
        blocking(move || {
            runner.engine.set_sealed_setting(MODEL_SETTING, &model)?;
            *runner.model.write() = Some(model.clone());
            runner.engine.changes.announce(Topic::Status);
            Ok(runner.describe_model(model))
        })
        .await
    }

    pub async fn forget_model(self: &Arc<Self>) -> Result<()> {
        let runner = self.clone();
        blocking(move || {
            runner.engine.record.write(Survives::PowerCut, |tables| tables.forget_setting(MODEL_SETTING))?;
            *runner.model.write() = None;
            runner.engine.changes.announce(Topic::Status);
            Ok(())
        })
        .await
    }

    fn describe_model(&self, model: ModelSettings) -> ModelInfo {
        let from_config = self.config.model.as_ref() == Some(&model);
        let ModelSettings {
            provider,
            name,
            base_url,
            api_key,
            window,
            max_output,
            effort,
            workspace,
            headers,
        } = model;
        ModelInfo {
            provider,
            name,
            base_url,
            has_key: api_key.is_some(),
            from_config,
            window,
            max_output,
            effort,
            workspace,
            headers: headers.into_keys().collect(),
            warnings: Vec::new(),
        }
    }
}
