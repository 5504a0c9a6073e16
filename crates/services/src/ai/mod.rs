//! The owner's model, for an app's own code. The app speaks OpenAI's dialect to the gateway, and never holds a key.

mod completions;
mod error;
mod routes;
mod service;
mod tables;

pub use self::service::AiService;
