//! Gemini's generateContent.

use serde_json::{Value, json};

use super::{Answer, Block, Events, Refusal, Wire};
use super::{check_signature, halves, joined_text, list, said_by, string};
use crate::model::{Item, Reply, Request};

/// What Google takes in place of a signature for a call that another model made, plain and in base64.
const PLACEHOLDERS: [&str; 2] =
    ["skip_thought_signature_validator", "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="];

pub(super) struct Gemini;

impl Wire for Gemini {
    fn read(&self, request: &mut Request) -> Result<(), String> {
        let is_for_vertex = request.is_for_vertex();
        let Request { body, items, tools, path, model, stream, .. } = request;
        if let Some((name, method)) = path.split_once("/models/").and_then(|(_, rest)| rest.rsplit_once(':'))
        {
            *model = name.to_owned();
            *stream = method.starts_with("stream");
        }
        let declarations = list(&body["tools"]).iter().flat_map(|tool| list(&tool["functionDeclarations"]));
        tools.extend(declarations.map(|tool| string(&tool["name"])));
        if let Some(system) = body["systemInstruction"].get("parts") {
            items.push(Item::System(joined_text(system)));
        }
        for content in list(&body["contents"]) {
            if list(&content["parts"]).is_empty() {
                return Err("GenerateContentRequest.contents.parts: contents.parts must not be empty.".into());
            }
            for part in list(&content["parts"]) {
                read_part(&content["role"], part, items)?;
            }
        }
        if is_for_vertex && body.get("store").is_some() {
            return Err("Invalid JSON payload received. Unknown name \"store\": Cannot find field.".into());
        }
        if signs_calls(model) { check_signed_calls(list(&body["contents"])) } else { Ok(()) }
    }

    fn whole(&self, answer: &Answer) -> Value {
        let parts = answer
            .content()
            .enumerate()
            .flat_map(|(index, block)| parts(answer, index, block, |text| vec![text]));
        last_chunk(answer, parts.collect())
    }

    fn block(&self, answer: &Answer, index: usize, block: &Block) -> Events {
        let parts = parts(answer, index, block, |text| halves(text).to_vec());
        let body = parts.into_iter().map(|part| data(&chunk(answer, json!([part]))));
        Events { body: body.collect(), ..Events::default() }
    }

    fn finish(&self, answer: &Answer) -> Vec<String> {
        vec![data(&last_chunk(answer, json!([{ "text": "" }])))]
    }

    fn overloaded(&self, _: &Answer) -> String {
        data(&self.refuse(&Refusal::Other { status: 503, message: "The model is overloaded.".into() }).1)
    }

    fn refuse(&self, refusal: &Refusal) -> (u16, Value) {
        let (code, message) = match refusal {
            // Alone among the providers, Gemini answers a wrong key with a 400.
            Refusal::WrongKey => (400, "API key not valid. Please pass a valid API key.".into()),
            Refusal::UnknownModel(name) => {
                (404, format!("models/{name} is not found for API version v1beta"))
            }
            Refusal::TooLong { sent, window } => (
                400,
                format!(
                    "The input token count ({sent}) exceeds the maximum number of tokens allowed ({window})."
                ),
            ),
            Refusal::Other { status, message } => (*status, message.clone()),
        };
        let status = match code {
            401 => "UNAUTHENTICATED",
            403 => "PERMISSION_DENIED",
            404 => "NOT_FOUND",
            429 => "RESOURCE_EXHAUSTED",
            503 => "UNAVAILABLE",
            500.. => "INTERNAL",
            _ => "INVALID_ARGUMENT",
        };
        let mut error = json!({ "code": code, "message": message, "status": status });
        if let Refusal::WrongKey = refusal {
            error["details"] =
                json!([{ "@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID" }]);
        }
        (code, json!({ "error": error }))
    }

    fn models(&self, names: &[String]) -> Value {
        let model = |name| json!({ "name": format!("models/{name}"), "displayName": name, "supportedGenerationMethods": ["generateContent"] });
        json!({ "models": names.iter().map(model).collect::<Value>() })
    }
}

fn signs_calls(model: &str) -> bool {
    model.strip_prefix("gemini-").is_some_and(|version| version >= "3")
}

/// Since the user last spoke, the first call of each reply must come back with its signature.
fn check_signed_calls(contents: &[Value]) -> Result<(), String> {
    let has =
        |content: &Value, field: &str| list(&content["parts"]).iter().any(|part| part.get(field).is_some());
    let current = contents
        .iter()
        .rev()
        .take_while(|content| content["role"] != "user" || has(content, "functionResponse"));
    let mut first_calls = current
        .filter_map(|content| list(&content["parts"]).iter().find(|part| part.get("functionCall").is_some()));
    match first_calls.all(|call| call["thoughtSignature"].is_string()) {
        true => Ok(()),
        false => Err("Function call is missing a thought_signature in functionCall parts.".into()),
    }
}

fn read_part(role: &Value, part: &Value, items: &mut Vec<Item>) -> Result<(), String> {
    if let Some(signature) =
        part["thoughtSignature"].as_str().filter(|signature| !PLACEHOLDERS.contains(signature))
    {
        items.push(check_signature(signature, "Corrupted thought signature.")?);
    }
    if let Some(call) = part.get("functionCall") {
        let name = string(&call["name"]);
        items.push(Item::Call { id: name.clone(), name, arguments: call["args"].clone() });
    } else if let Some(result) = part.get("functionResponse") {
        let values = result["response"]
            .as_object()
            .ok_or("function_response.response: required field is not set")?
            .values();
        let texts = values.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        items.push(Item::Result { id: string(&result["name"]), text: texts.collect::<Vec<_>>().join("\n") });
        list(&result["parts"]).iter().try_for_each(|inner| read_part(role, inner, items))?;
    } else if let Some(image) = part.get("inlineData") {
        items.push(Item::Image(string(&image["data"])));
    } else if part["thought"] != true {
        items.extend(part["text"].as_str().map(|text| said_by(role, text.into())));
    }
    Ok(())
}

/// A tool call is never split across chunks, and a signature rides on the part after the reasoning.
fn parts<'a>(
    answer: &Answer,
    index: usize,
    block: &'a Block,
    split: fn(&'a str) -> Vec<&'a str>,
) -> Vec<Value> {
    let mut parts: Vec<Value> = match block {
        Block::Text(text) => split(text).iter().map(|piece| json!({ "text": piece })).collect(),
        Block::Thinking { text, .. } => {
            split(text).iter().map(|piece| json!({ "text": piece, "thought": true })).collect()
        }
        Block::Call { name, arguments, .. } => serde_json::from_str::<Value>(arguments)
            .map(|args| json!({ "functionCall": { "name": name, "args": args } }))
            .into_iter()
            .collect(),
        Block::Hold => Vec::new(),
    };
    let before = index.checked_sub(1).and_then(|index| answer.content().nth(index));
    if let (Some(Block::Thinking { signature, .. }), Some(first)) = (before, parts.first_mut()) {
        first["thoughtSignature"] = signature.as_str().into();
    }
    if let (Block::Call { name, .. }, Some(call), 0) = (block, parts.first_mut(), answer.calls_before(index))
        && signs_calls(&answer.model)
        && call["thoughtSignature"].is_null()
    {
        call["thoughtSignature"] = Reply::signature(name).into();
    }
    parts
}

fn chunk(answer: &Answer, parts: Value) -> Value {
    json!({
        "candidates": [{ "content": { "role": "model", "parts": parts }, "index": 0 }],
        "usageMetadata": { "promptTokenCount": answer.input_tokens, "totalTokenCount": answer.input_tokens },
        "modelVersion": answer.model,
        "responseId": format!("response-{}", answer.number),
    })
}

fn last_chunk(answer: &Answer, parts: Value) -> Value {
    let unparsed = |block: &Block| matches!(block, Block::Call { arguments, .. } if serde_json::from_str::<Value>(arguments).is_err());
    let after_calls = if answer.content().any(unparsed) { "MALFORMED_FUNCTION_CALL" } else { "STOP" };
    let mut chunk = chunk(answer, parts);
    chunk["candidates"][0]["finishReason"] = answer.stop_reason("STOP", after_calls, "MAX_TOKENS").into();
    chunk["usageMetadata"]["candidatesTokenCount"] = answer.output_tokens.into();
    chunk["usageMetadata"]["totalTokenCount"] = answer.total_tokens().into();
    chunk
}

fn data(value: &Value) -> String {
    format!("data: {value}\r\n\r\n")
}
