//! The flags that choose a model and say what it costs.

use std::{env, fs, path::PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use takeback_gateway::{Catalog, CustomPrice, ModelFlags, model_from_config};
use takeback_proto::model::{Effort, ModelSettings};
use url::Url;

use super::turn_options::{Limit, count};

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct ModelOptions {
    /// With a provider among anthropic, openai, gemini, openrouter, ollama, azure, bedrock and vertex
    #[arg(long, env = "TAKEBACK_MODEL", value_name = "PROVIDER:NAME")]
    model: Option<String>,
    /// Another server that speaks the provider's protocol; with openai, Chat Completions
    #[arg(long, env = "TAKEBACK_MODEL_BASE_URL", value_name = "URL")]
    model_base_url: Option<String>,
    /// The provider's key; its usual variable works too
    #[arg(
        long,
        env = "TAKEBACK_MODEL_API_KEY",
        value_name = "KEY",
        hide_env_values = true,
        hide_default_value = true
    )]
    model_api_key: Option<String>,
    /// The tokens that a request and its answer may hold, such as 64k [default: as the model's server or the catalogue says]
    #[arg(long, env = "TAKEBACK_MODEL_WINDOW", value_name = "COUNT", value_parser = count)]
    model_window: Option<Limit<u64>>,
    /// The most tokens in one answer, thinking included [default: what the model allows]
    #[arg(long, env = "TAKEBACK_MODEL_MAX_OUTPUT", value_name = "COUNT", value_parser = count)]
    model_max_output: Option<Limit<u64>>,
    /// How hard the model thinks: none, low, medium, high, xhigh or max [default: the provider's]
    #[arg(long, env = "TAKEBACK_MODEL_EFFORT", value_name = "LEVEL")]
    model_effort: Option<Effort>,
    /// An extra header for each request to the model. Repeat the flag, or give one header a line
    #[arg(
        long,
        env = "TAKEBACK_MODEL_HEADER",
        value_name = "NAME: VALUE",
        value_delimiter = '\n',
        hide_env_values = true,
        hide_default_value = true
    )]
    model_header: Vec<String>,
    /// A model's price in dollars for a million tokens, as NAME=INPUT/OUTPUT or NAME=INPUT/OUTPUT/CACHED
    #[arg(long, env = "TAKEBACK_PRICE", value_delimiter = ',', value_name = "PRICE")]
    price: Vec<CustomPrice>,
    /// A newer list of prices and windows than the built-in one: the data.json of Pydantic's genai-prices
    #[arg(long, env = "TAKEBACK_PRICE_LIST", value_name = "FILE")]
    price_list: Option<PathBuf>,
    /// Where the page looks for Ollama and LM Studio
    #[arg(
        long,
        env = "TAKEBACK_LOCAL_MODELS",
        value_delimiter = ',',
        value_name = "URL",
        default_value = "http://127.0.0.1:11434,http://127.0.0.1:1234"
    )]
    pub local_models: Vec<Url>,
}

impl ModelOptions {
    pub fn configured(&self) -> Result<Option<ModelSettings>> {
        let flags = ModelFlags {
            model: self.model.clone(),
            base_url: self.model_base_url.clone(),
            api_key: self.model_api_key.clone(),
            window: self.model_window.flatten(),
            max_output: self.model_max_output.flatten(),
            effort: self.model_effort,
            headers: self.model_header.clone(),
        };
        Ok(model_from_config(&flags, |variable| env::var(variable).ok())?)
    }

    pub fn catalog(&self) -> Result<Catalog> {
        let list = self.price_list.as_ref().map(fs::read).transpose().context("reading --price-list")?;
        Catalog::new(self.price.clone(), list.as_deref()).context("--price-list is no list of genai-prices")
    }
}
