//! OpenAI's Chat Completions, and OpenRouter's variant of it.

use serde_json::{Value, json};

use super::{Answer, Block, CREATED, Events, Refusal, Wire};
use super::{data, halves, image_at, joined_text, list, parse_arguments, parts, said_by, string};
use crate::model::{Item, Request};

pub(super) struct Chat {
    pub open_router: bool,
}

impl Wire for Chat {
    fn read(&self, request: &mut Request) -> Result<(), String> {
        let Request { body, items, tools, .. } = request;
        tools.extend(list(&body["tools"]).iter().map(|tool| string(&tool["function"]["name"])));
        for message in list(&body["messages"]) {
            let content = parts(&message["content"]);
            if message["role"] == "tool" {
                let text = joined_text(&message["content"]);
                items.push(Item::Result { id: string(&message["tool_call_id"]), text });
                if content.iter().any(|part| part["type"] == "image_url") {
                    return Err("Image URLs are only allowed for messages with role 'user'".into());
                }
                continue;
            }
            let details = list(&message["reasoning_details"]).iter();
            items.extend(
                details.filter_map(|detail| Some(Item::Signature(detail["signature"].as_str()?.into()))),
            );
            items.extend(content.iter().map(|part| match part["type"].as_str() {
                Some("image_url") => image_at(&part["image_url"]["url"]),
                _ => said_by(&message["role"], string(&part["text"])),
            }));
            for call in list(&message["tool_calls"]) {
                let arguments = parse_arguments(&call["function"]["arguments"])?;
                items.push(Item::Call {
                    id: string(&call["id"]),
                    name: string(&call["function"]["name"]),
                    arguments,
                });
            }
        }
        check_order(list(&body["messages"]))?;
        let is_current_gpt = ["gpt-5.6", "gpt-6"].iter().any(|start| request.model.starts_with(start));
        if is_current_gpt && !request.tools.is_empty() && request.body["reasoning_effort"] != "none" {
            return Err(format!(
                "Function tools with reasoning_effort are not supported for {} in /v1/chat/completions. Use /v1/responses.",
                request.model
            ));
        }
        Ok(())
    }

    fn whole(&self, answer: &Answer) -> Value {
        let mut message = match answer.thinking() {
            Some(Block::Thinking { text, signature }) => self.reasoning(text, Some(signature)),
            _ => json!({}),
        };
        message["role"] = "assistant".into();
        message["content"] = json!(Some(answer.text()).filter(|text| !text.is_empty()));
        let calls = answer.content().filter_map(|block| match block {
            Block::Call { id, name, arguments } => Some(call(id, name, arguments)),
            _ => None,
        });
        if answer.calls_before(usize::MAX) > 0 {
            message["tool_calls"] = calls.collect();
        }
        let choices = json!([{ "index": 0, "message": message, "finish_reason": finish_reason(answer) }]);
        let mut body = envelope(answer, "chat.completion", choices);
        body["usage"] = usage(answer);
        body
    }

    fn start(&self, answer: &Answer) -> Vec<String> {
        let comment = self.open_router.then(|| ": OPENROUTER PROCESSING\n\n".to_owned());
        comment
            .into_iter()
            .chain([chunk(answer, json!({ "role": "assistant", "content": "" }), None)])
            .collect()
    }

    fn block(&self, answer: &Answer, index: usize, block: &Block) -> Events {
        let deltas = match block {
            Block::Text(text) => halves(text).map(|piece| json!({ "content": piece })).to_vec(),
            Block::Thinking { text, signature } => {
                let [first, second] = halves(text);
                vec![self.reasoning(first, None), self.reasoning(second, Some(signature))]
            }
            Block::Call { id, name, arguments } => {
                let index = answer.calls_before(index);
                let mut opening = call(id, name, "");
                opening["index"] = index.into();
                let pieces = halves(arguments)
                    .map(|piece| json!({ "index": index, "function": { "arguments": piece } }));
                [opening].into_iter().chain(pieces).map(|call| json!({ "tool_calls": [call] })).collect()
            }
            Block::Hold => Vec::new(),
        };
        Events {
            body: deltas.into_iter().map(|delta| chunk(answer, delta, None)).collect(),
            ..Events::default()
        }
    }

    fn finish(&self, answer: &Answer) -> Vec<String> {
        let mut events = vec![chunk(answer, json!({}), Some(finish_reason(answer)))];
        if answer.wants_usage || self.open_router {
            let mut last = envelope(answer, "chat.completion.chunk", json!([]));
            last["usage"] = usage(answer);
            events.push(data(&last));
        }
        events.push("data: [DONE]\n\n".into());
        events
    }

    fn overloaded(&self, _: &Answer) -> String {
        data(&self.refuse(&Refusal::Other { status: 503, message: "The server is overloaded".into() }).1)
    }

    fn refuse(&self, refusal: &Refusal) -> (u16, Value) {
        let (status, code, message) = match refusal {
            Refusal::WrongKey => (401, Some("invalid_api_key"), "Incorrect API key provided.".into()),
            Refusal::UnknownModel(name) if self.open_router => {
                (400, None, format!("{name} is not a valid model ID"))
            }
            Refusal::UnknownModel(name) => (
                404,
                Some("model_not_found"),
                format!("The model `{name}` does not exist or you do not have access to it."),
            ),
            Refusal::TooLong { sent, window } => (
                400,
                Some("context_length_exceeded"),
                format!(
                    "This model's maximum context length is {window} tokens. \
                     However, your messages resulted in {sent} tokens."
                ),
            ),
            Refusal::Other { status, message } => {
                (*status, (*status == 429).then_some("rate_limit_exceeded"), message.clone())
            }
        };
        if self.open_router {
            return (status, json!({ "error": { "code": status, "message": message } }));
        }
        let kind = if status >= 500 { "server_error" } else { "invalid_request_error" };
        (status, json!({ "error": { "message": message, "type": kind, "param": null, "code": code } }))
    }

    fn models(&self, names: &[String]) -> Value {
        let model = |id| json!({ "id": id, "object": "model", "created": CREATED, "owned_by": "system" });
        json!({ "object": "list", "data": names.iter().map(model).collect::<Value>() })
    }
}

impl Chat {
    fn reasoning(&self, text: &str, signature: Option<&str>) -> Value {
        if !self.open_router {
            return json!({ "reasoning_content": text });
        }
        let mut detail =
            json!({ "type": "reasoning.text", "text": text, "format": "anthropic-claude-v1", "index": 0 });
        if let Some(signature) = signature {
            detail["signature"] = signature.into();
        }
        json!({ "reasoning": text, "reasoning_details": [detail] })
    }
}

/// Follows the rules of Mistral, the strictest of the compatible servers.
fn check_order(messages: &[Value]) -> Result<(), String> {
    let mut before = "system";
    for message in messages {
        let role = message["role"].as_str().unwrap_or_default();
        if let ("system", "assistant" | "tool") | ("tool", "user" | "system") | ("user", "tool") =
            (before, role)
        {
            return Err(format!("Unexpected role '{role}' after role '{before}'"));
        }
        if role == "assistant"
            && joined_text(&message["content"]).is_empty()
            && list(&message["tool_calls"]).is_empty()
        {
            return Err("Assistant message must have either content or tool_calls, but not none.".into());
        }
        before = role;
    }
    if before == "assistant" {
        Err("Expected last role User or Tool for serving but got assistant".into())
    } else {
        Ok(())
    }
}

fn call(id: &str, name: &str, arguments: &str) -> Value {
    json!({ "id": id, "type": "function", "function": { "name": name, "arguments": arguments } })
}

fn envelope(answer: &Answer, object: &str, choices: Value) -> Value {
    let id = format!("chatcmpl-{}", answer.number);
    json!({ "id": id, "object": object, "created": CREATED, "model": answer.model, "choices": choices })
}

fn chunk(answer: &Answer, delta: Value, finish_reason: Option<&str>) -> String {
    let choices = json!([{ "index": 0, "delta": delta, "finish_reason": finish_reason }]);
    data(&envelope(answer, "chat.completion.chunk", choices))
}

fn finish_reason(answer: &Answer) -> &'static str {
    answer.stop_reason("stop", "tool_calls", "length")
}

fn usage(answer: &Answer) -> Value {
    json!({
        "prompt_tokens": answer.input_tokens,
        "completion_tokens": answer.output_tokens,
        "total_tokens": answer.total_tokens(),
        "prompt_tokens_details": { "cached_tokens": 0 },
    })
}
