use std::collections::HashSet;

use serde_json::{Value, json};

use super::*;
use crate::tour::{CLOSING_LINE, prompts};

#[derive(Default)]
struct Played {
    text: String,
    /// Ids, names and arguments.
    calls: Vec<[String; 3]>,
    finish_reason: Value,
}

async fn play(step: usize, messages: &[Value]) -> Played {
    let sandbox = Sandbox::in_turn(ModelSource::Recording { step });
    let request = json!({"stream": true, "messages": messages}).to_string();
    let events = text(sandbox.ask_model("/model/v1/chat/completions", &request).await).await;
    let mut played = Played::default();
    for event in events.strip_suffix("data: [DONE]\n\n").unwrap().split_terminator("\n\n") {
        let chunk: Value = serde_json::from_str(event.strip_prefix("data: ").unwrap()).unwrap();
        let choice = &chunk["choices"][0];
        played.text += choice["delta"]["content"].as_str().unwrap_or_default();
        played.finish_reason = choice["finish_reason"].clone();
        let call = &choice["delta"]["tool_calls"][0];
        if let Some(id) = call["id"].as_str() {
            played.calls.push([id, call["function"]["name"].as_str().unwrap(), ""].map(str::to_owned));
        }
        if let Some(index) = call["index"].as_u64() {
            played.calls[index as usize][2] += call["function"]["arguments"].as_str().unwrap();
        }
    }
    played
}

#[tokio::test(start_paused = true)]
async fn every_step_plays_to_its_end() {
    let (mut messages, mut ids) = (Vec::new(), HashSet::new());
    assert!(!prompts().is_empty());
    for (step, prompt) in prompts().iter().enumerate() {
        messages
            .push(json!({"role": "user", "content": [{"type": "text", "text": format!("Note.\n{prompt}")}]}));
        let mut files_written = 0;
        loop {
            let played = play(step, &messages).await;
            assert_ne!(played.text, CLOSING_LINE);
            assert_eq!(played.finish_reason, if played.calls.is_empty() { "stop" } else { "tool_calls" });
            messages.push(json!({"role": "assistant", "content": played.text}));
            if played.calls.is_empty() {
                break;
            }
            for [id, name, arguments] in played.calls {
                let arguments: Value = serde_json::from_str(&arguments).unwrap();
                files_written += usize::from(name == "write_file" && arguments["content"].is_string());
                messages.push(json!({"role": "tool", "tool_call_id": id, "content": prompt}));
                assert!(ids.insert(id));
            }
        }
        assert!(files_written > 0, "step {step}");
        messages.push(json!({"role": "user", "content": "A check failed."}));
        assert_eq!(play(step, &messages).await.text, CLOSING_LINE);
    }

    messages.push(json!({"role": "user", "content": prompts()[0]}));
    assert!(!play(0, &messages).await.calls.is_empty(), "a step asked for again starts again");
}

#[tokio::test(start_paused = true)]
async fn the_recording_never_answers_another_prompt() {
    let played = play(0, &[json!({"role": "user", "content": "An online shop"})]).await;
    assert_eq!((played.text.as_str(), played.calls.len()), (CLOSING_LINE, 0));

    let past_the_end = Sandbox::in_turn(ModelSource::Recording { step: prompts().len() });
    assert_eq!(
        past_the_end.ask_model("/model/v1/chat/completions", r#"{"messages":[]}"#).await.status(),
        400
    );
}
