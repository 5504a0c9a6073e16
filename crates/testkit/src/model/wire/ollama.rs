//! Ollama's /api/chat.

use serde_json::{Value, json};

use super::{Answer, Block, Events, Refusal, Wire};
use super::{halves, list, said_by, string};
use crate::model::{Item, Request};

pub(super) struct Ollama;

impl Wire for Ollama {
    fn read(&self, request: &mut Request) -> Result<(), String> {
        let Request { body, items, tools, stream, .. } = request;
        *stream = body["stream"] != false;
        tools.extend(list(&body["tools"]).iter().map(|tool| string(&tool["function"]["name"])));
        for message in list(&body["messages"]) {
            let text = string(&message["content"]);
            if message["role"] == "tool" {
                items.push(Item::Result { id: string(&message["tool_name"]), text });
            } else if !text.is_empty() {
                items.push(said_by(&message["role"], text));
            }
            items.extend(list(&message["images"]).iter().map(|data| Item::Image(string(data))));
            for call in list(&message["tool_calls"]) {
                let (name, arguments) = (string(&call["function"]["name"]), &call["function"]["arguments"]);
                if !arguments.is_object() {
                    return Err("json: cannot unmarshal tool call arguments into an object".into());
                }
                items.push(Item::Call { id: name.clone(), name, arguments: arguments.clone() });
            }
        }
        Ok(())
    }

    fn whole(&self, answer: &Answer) -> Value {
        let mut message = json!({ "content": answer.text() });
        if let Some(Block::Thinking { text, .. }) = answer.thinking() {
            message["thinking"] = text.as_str().into();
        }
        if answer.calls_before(usize::MAX) > 0 {
            message["tool_calls"] = answer.content().filter_map(call).collect();
        }
        last_chunk(answer, message)
    }

    fn block(&self, answer: &Answer, _: usize, block: &Block) -> Events {
        let messages: Vec<Value> = match block {
            Block::Text(text) => halves(text).map(|piece| json!({ "content": piece })).into(),
            Block::Thinking { text, .. } => {
                halves(text).map(|piece| json!({ "content": "", "thinking": piece })).into()
            }
            _ => call(block).map(|call| json!({ "content": "", "tool_calls": [call] })).into_iter().collect(),
        };
        let body = messages.into_iter().map(|message| format!("{}\n", chunk(answer, message)));
        Events { body: body.collect(), ..Events::default() }
    }

    fn finish(&self, answer: &Answer) -> Vec<String> {
        vec![format!("{}\n", last_chunk(answer, json!({ "content": "" })))]
    }

    fn overloaded(&self, _: &Answer) -> String {
        format!("{}\n", json!({ "error": "an error was encountered while running the model" }))
    }

    fn refuse(&self, refusal: &Refusal) -> (u16, Value) {
        let (status, message) = match refusal {
            Refusal::WrongKey => (401, "unauthorized".into()),
            Refusal::UnknownModel(name) => (404, format!("model '{name}' not found")),
            Refusal::TooLong { .. } => (400, "the input length exceeds the context length".into()),
            Refusal::Other { status, message } => (*status, message.clone()),
        };
        (status, json!({ "error": message }))
    }

    fn models(&self, names: &[String]) -> Value {
        json!({ "models": names.iter().map(|name| json!({ "name": name, "model": name })).collect::<Value>() })
    }
}

/// A tool call is never split across chunks.
fn call(block: &Block) -> Option<Value> {
    let Block::Call { name, arguments, .. } = block else { return None };
    Some(json!({ "function": { "name": name, "arguments": serde_json::from_str::<Value>(arguments).ok()? } }))
}

fn chunk(answer: &Answer, mut message: Value) -> Value {
    message["role"] = "assistant".into();
    json!({ "model": answer.model, "created_at": "2026-01-01T00:00:00Z", "message": message, "done": false })
}

fn last_chunk(answer: &Answer, message: Value) -> Value {
    let mut chunk = chunk(answer, message);
    chunk["done"] = true.into();
    chunk["done_reason"] = answer.stop_reason("stop", "stop", "length").into();
    chunk["prompt_eval_count"] = answer.input_tokens.into();
    chunk["eval_count"] = answer.output_tokens.into();
    chunk
}
