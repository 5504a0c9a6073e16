//! Anthropic's Messages.

use serde_json::{Value, json};

use super::{Answer, Block, Events, Refusal, Wire};
use super::{event, halves, joined_text, list, parts, said_by, string};
use crate::model::{Item, Reply, Request};

const MAX_CACHE_MARKS: usize = 4;

pub(super) struct Anthropic;

impl Wire for Anthropic {
    fn read(&self, request: &mut Request) -> Result<(), String> {
        if let Some((_, rest)) = request.path.split_once("/publishers/anthropic/models/") {
            request.model = rest.split(':').next().unwrap_or_default().into();
        }
        let envelope = check_envelope(request);
        let Request { body, items, tools, .. } = request;
        tools.extend(list(&body["tools"]).iter().map(|tool| string(&tool["name"])));
        items.extend(parts(&body["system"]).iter().map(|part| Item::System(string(&part["text"]))));
        for message in list(&body["messages"]) {
            let content = parts(&message["content"]);
            if content.is_empty() {
                return Err("messages: all messages must have non-empty content".into());
            }
            for part in &content {
                read_part(&message["role"], part, items)?;
            }
        }
        if !body["max_tokens"].is_u64() {
            return Err("max_tokens: Field required".into());
        }
        if body.to_string().matches(r#""cache_control":{"#).count() > MAX_CACHE_MARKS {
            return Err(format!("A maximum of {MAX_CACHE_MARKS} blocks with cache_control may be provided."));
        }
        if body["messages"][0]["role"] != "user" {
            return Err("messages: first message must use the \"user\" role".into());
        }
        envelope
    }

    fn whole(&self, answer: &Answer) -> Value {
        let mut message = message(answer, answer.output_tokens);
        message["content"] = answer.content().map(content_block).collect();
        message["stop_reason"] = stop_reason(answer).into();
        message
    }

    fn start(&self, answer: &Answer) -> Vec<String> {
        vec![
            event(json!({ "type": "message_start", "message": message(answer, 1) })),
            event(json!({ "type": "ping" })),
        ]
    }

    fn block(&self, _: &Answer, index: usize, block: &Block) -> Events {
        let pieces =
            |kind: &str, field: &str, text| halves(text).map(|piece| json!({ "type": kind, field: piece }));
        let (empty, deltas) = match block {
            Block::Text(text) => (Block::Text(String::new()), pieces("text_delta", "text", text).to_vec()),
            Block::Thinking { text, signature } => {
                let mut deltas = pieces("thinking_delta", "thinking", text).to_vec();
                deltas.push(json!({ "type": "signature_delta", "signature": signature }));
                (Block::Thinking { text: String::new(), signature: String::new() }, deltas)
            }
            Block::Call { id, name, arguments } => (
                Block::Call { id: id.clone(), name: name.clone(), arguments: String::new() },
                pieces("input_json_delta", "partial_json", arguments).to_vec(),
            ),
            Block::Hold => return Events::default(),
        };
        let start =
            json!({ "type": "content_block_start", "index": index, "content_block": content_block(&empty) });
        let deltas = deltas
            .iter()
            .map(|delta| json!({ "type": "content_block_delta", "index": index, "delta": delta }));
        Events {
            body: [start].into_iter().chain(deltas).map(event).collect(),
            closing: vec![event(json!({ "type": "content_block_stop", "index": index }))],
        }
    }

    fn finish(&self, answer: &Answer) -> Vec<String> {
        let delta = json!({ "stop_reason": stop_reason(answer), "stop_sequence": null });
        vec![
            event(
                json!({ "type": "message_delta", "delta": delta, "usage": { "output_tokens": answer.output_tokens } }),
            ),
            event(json!({ "type": "message_stop" })),
        ]
    }

    fn overloaded(&self, _: &Answer) -> String {
        event(self.refuse(&Refusal::Other { status: 529, message: "Overloaded".into() }).1)
    }

    fn refuse(&self, refusal: &Refusal) -> (u16, Value) {
        let (status, message) = match refusal {
            Refusal::WrongKey => (401, "invalid x-api-key".into()),
            Refusal::UnknownModel(name) => (404, format!("model: {name}")),
            Refusal::TooLong { sent, window } => {
                (400, format!("prompt is too long: {sent} tokens > {window} maximum"))
            }
            Refusal::Other { status, message } => (*status, message.clone()),
        };
        let kind = match status {
            401 => "authentication_error",
            402 => "billing_error",
            403 => "permission_error",
            404 => "not_found_error",
            413 => "request_too_large",
            429 => "rate_limit_error",
            529 => "overloaded_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        (status, json!({ "type": "error", "error": { "type": kind, "message": message } }))
    }

    fn models(&self, names: &[String]) -> Value {
        let model = |id| json!({ "type": "model", "id": id, "display_name": id, "created_at": "2026-01-01T00:00:00Z" });
        let data: Value = names.iter().map(model).collect();
        json!({ "data": data, "has_more": false, "first_id": names.first(), "last_id": names.last() })
    }
}

/// The headers, and the fields beside the conversation.
fn check_envelope(request: &Request) -> Result<(), String> {
    let (body, version) = (&request.body, request.claude_version());
    let has_beta = |beta| request.headers.get("anthropic-beta").is_some_and(|betas| betas.contains(beta));
    let has_version = match request.is_for_vertex() {
        true => body["anthropic_version"].is_string(),
        false => request.headers.contains_key("anthropic-version"),
    };
    let max_output = if version.is_some_and(|version| version < (4, 6)) { 64_000 } else { 128_000 };
    Err(if !has_version {
        "anthropic-version: header is required".into()
    } else if request.is_for_vertex() && body.get("model").is_some() {
        "model: Extra inputs are not permitted".into()
    } else if body["max_tokens"].as_u64() > Some(max_output) {
        format!(
            "max_tokens: {} > {max_output}, which is the maximum allowed number of output tokens",
            body["max_tokens"]
        )
    } else if body["thinking"]["type"] == "adaptive" && version.is_some_and(|version| version < (4, 6)) {
        "adaptive thinking is not supported on this model".into()
    } else if body["thinking"]["block_binding"].is_object() && !has_beta("thinking-binding-controls") {
        "thinking.adaptive.block_binding: Extra inputs are not permitted".into()
    } else {
        return Ok(());
    })
}

fn read_part(role: &Value, part: &Value, items: &mut Vec<Item>) -> Result<(), String> {
    match part["type"].as_str().unwrap_or_default() {
        "text" if string(&part["text"]).trim().is_empty() => {
            return Err("messages: text content blocks must contain non-whitespace text".into());
        }
        "text" => items.push(said_by(role, string(&part["text"]))),
        "image" => items.push(Item::Image(string(&part["source"]["data"]))),
        "thinking" if part["signature"] != Reply::signature(&string(&part["thinking"])) => {
            return Err("messages: Invalid `signature` in `thinking` block".into());
        }
        "thinking" => items.push(Item::Signature(string(&part["signature"]))),
        "tool_use" if !part["input"].is_object() => {
            return Err("messages: tool_use.input: Input should be a valid dictionary".into());
        }
        "tool_use" => {
            items.push(Item::Call {
                id: string(&part["id"]),
                name: string(&part["name"]),
                arguments: part["input"].clone(),
            });
        }
        "tool_result" => {
            items
                .push(Item::Result { id: string(&part["tool_use_id"]), text: joined_text(&part["content"]) });
            for image in list(&part["content"]).iter().filter(|inner| inner["type"] == "image") {
                read_part(role, image, items)?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn content_block(block: &Block) -> Value {
    match block {
        Block::Text(text) => json!({ "type": "text", "text": text }),
        Block::Thinking { text, signature } => {
            json!({ "type": "thinking", "thinking": text, "signature": signature })
        }
        Block::Call { id, name, arguments } => {
            let input = serde_json::from_str(arguments).unwrap_or(json!({}));
            json!({ "type": "tool_use", "id": id.replace("call", "toolu"), "name": name, "input": input })
        }
        Block::Hold => Value::Null,
    }
}

fn message(answer: &Answer, output_tokens: u64) -> Value {
    json!({
        "id": format!("msg_{}", answer.number),
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "content": [],
        "stop_reason": null,
        "stop_sequence": null,
        "usage": {
            "input_tokens": answer.input_tokens,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": 0,
            "output_tokens": output_tokens,
        },
    })
}

fn stop_reason(answer: &Answer) -> &'static str {
    answer.stop_reason("end_turn", "tool_use", "max_tokens")
}
