//! Tests a model with one small request, built by the same code as a turn's requests.

use rig_core::completion::{CompletionRequest, ToolDefinition};
use rig_core::message::{ImageMediaType, Message, ToolName, UserContent};
use serde_json::json;

use crate::config::ModelConfig;
use crate::context::tokens_in;
pub use crate::model::{Failure, Parameter};
use crate::model::{Model, NoObserver};
use crate::report::{Reporter, new_id};
use crate::text_calls;

const TOOL: &str = "report_ready";
/// This is one token in every tokenizer.
const FILLER: &str = " the";
/// A white square of 64 pixels. Some servers refuse a smaller one.
const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQAAAACCEkxzAAAAEklEQVR42mP4DwUMo4xRBukMAOPT/hAC2mzjAAAAAElFTkSuQmCC";

#[derive(Clone, Copy)]
pub struct Probe {
    pub with_image: bool,
    /// Tokens of filler, to learn whether a request of that size fits.
    pub padding: u64,
}

pub struct Findings {
    pub called_tool: bool,
    /// The parameters that the provider refused, each with its error message.
    pub refused: Vec<(Parameter, String)>,
}

impl Probe {
    pub async fn send(self, config: ModelConfig) -> Result<Findings, Failure> {
        let model = Model::new(config, &new_id()).map_err(|error| Failure::Unsendable(error.message))?;
        let prompt =
            format!("{}\nThis is a test. Call the tool {TOOL} now.", FILLER.repeat(self.padding as usize));
        let room = model.profile().window.saturating_sub(tokens_in(prompt.len()));
        let image = self.with_image.then(|| UserContent::image_base64(PNG, Some(ImageMediaType::PNG), None));
        let content = image.into_iter().chain([UserContent::text(prompt.trim())]).collect();
        let tool = ToolDefinition {
            name: ToolName::new(TOOL).expect("it is not empty"),
            description: "Say that you are ready to work.".into(),
            parameters: json!({ "type": "object", "properties": { "ready": { "type": "boolean" } } }),
        };
        let request = CompletionRequest::from(vec![Message::User { content }]).tools(vec![tool]);

        let reply = model.ask(request, room, &Reporter::new(drop), &mut NoObserver).await?;
        if reply.choice.is_empty() {
            return Err(Failure::Blank);
        }
        let wrote_call =
            text_calls::find(&reply.text(), |name| name == TOOL).is_some_and(|(_, calls)| calls.is_ok());
        let called_tool = reply.tool_calls().next().is_some() || wrote_call;
        Ok(Findings { called_tool, refused: model.refused_parameters() })
    }
}
