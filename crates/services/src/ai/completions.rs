//! `POST /chat/completions`, which an app's own server calls.

use std::{convert::Infallible, sync::Arc};

use axum::{
    Extension, Json,
    extract::State,
    response::{IntoResponse, Response, Sse, sse::Event},
};
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use takeback_agent::chat::{ChatAnswer, ChatRequest};
use takeback_api::{Body, Problem};
use takeback_app::{AddedServiceRows, AppHandle};
use takeback_error::{Error, Result};
use takeback_proto::{
    api::Usage,
    limits::{MAX_AI_REQUEST_BYTES, MAX_AI_REQUESTS_AT_ONCE},
    model::Tally,
    random_name,
};
use takeback_record::{now, today};
use tokio::sync::{Semaphore, mpsc};

use super::{error::AiError, tables::AiRows};
use crate::web::{Context, ModelCall};

pub const SERVICE: &str = "ai";
/// What apps call the model. It is whichever the owner has chosen.
pub const MODEL: &str = "default";

/// A request's cost is known only at its end, so this bounds how far the budget can be passed.
struct Places(Semaphore);

impl Default for Places {
    fn default() -> Self {
        Self(Semaphore::new(MAX_AI_REQUESTS_AT_ONCE))
    }
}

pub async fn complete(
    Extension(app): Extension<AppHandle>,
    State(context): State<Context>,
    Body(request): Body<ChatRequest, MAX_AI_REQUEST_BYTES>,
) -> Result<Response, Problem> {
    let (is_streamed, (text, mut pieces)) = (request.stream, mpsc::unbounded_channel());
    // In a task of its own, so that an answer is paid for even if the app hangs up.
    let asking = tokio::spawn(ask(app, context, request, text));
    let ended = async { asking.await.map_err(Error::from)? };
    let (id, created) = (format!("chatcmpl-{}", random_name(24)), now().as_second());
    let reply = move |object: &str, choice: Value, usage: Value| json!({ "id": id, "object": object, "created": created, "model": MODEL, "choices": [choice], "usage": usage });
    if !is_streamed {
        let (answer, used) = ended.await?;
        let message = json!({ "role": "assistant", "content": answer.text });
        let choice = json!({ "index": 0, "message": message, "finish_reason": finish_reason(&answer) });
        return Ok(Json(reply("chat.completion", choice, usage(used))).into_response());
    }

    let chunk = move |delta: Value, finish_reason: Option<&str>, usage| {
        reply(
            "chat.completion.chunk",
            json!({ "index": 0, "delta": delta, "finish_reason": finish_reason }),
            usage,
        )
    };
    // Until some text has come, a failure can still be told by the status.
    let Some(first) = pieces.recv().await else {
        return Err(ended.await.err().expect("each answer has at least one piece").into());
    };
    let (opening, ending) =
        (chunk(json!({ "role": "assistant", "content": first }), None, Value::Null), chunk.clone());
    let rest = stream::poll_fn(move |context| pieces.poll_recv(context));
    let last = async move {
        match ended.await {
            Ok((answer, used)) => ending(json!({}), Some(finish_reason(&answer)), usage(used)),
            Err(error) => json!({ "error": error.for_user() }),
        }
    };
    let chunks = stream::iter([opening])
        .chain(rest.map(move |piece| chunk(json!({ "content": piece }), None, Value::Null)))
        .chain(stream::once(last));
    let lines = chunks.map(|chunk| chunk.to_string()).chain(stream::iter(["[DONE]".to_owned()]));
    Ok(Sse::new(lines.map(|line| Ok::<_, Infallible>(Event::default().data(line)))).into_response())
}

async fn ask(
    app: AppHandle,
    Context { server, ask_model, .. }: Context,
    request: ChatRequest,
    text: mpsc::UnboundedSender<String>,
) -> Result<(ChatAnswer, Usage)> {
    let _place = app.state::<Places>().0.acquire().await;
    let original = app.original().await?;
    // `user` may be an IP address, which must not be stored.
    let hash = |user| server.key_of(&original, &format!("visitor {} {user}", today()));
    let visitor = request.user.as_ref().map(hash).unwrap_or_default();
    let (id, asker) = (original.clone(), visitor.clone());
    let admit = app.write_quietly(move |tables, _| match tables.has_service(&id, SERVICE)? {
        true => tables.admit_ai_request(&id, &asker),
        false => Err(AiError::NotAdded.into()),
    });
    admit.await?;

    let tally = Arc::new(Tally::default());
    let answer = ask_model(ModelCall { app: original.clone(), request, meter: tally.clone(), text }).await;
    let (id, used) = (original.clone(), tally.used());
    app.write_quietly(move |tables, _| tables.add_ai_spending(&id, &visitor, &used)).await?;
    server.announce(SERVICE, &original);
    Ok((answer?, used))
}

fn finish_reason(answer: &ChatAnswer) -> &'static str {
    if answer.is_cut_short { "length" } else { "stop" }
}

fn usage(used: Usage) -> Value {
    json!({ "prompt_tokens": used.input_tokens, "completion_tokens": used.output_tokens, "total_tokens": used.tokens() })
}
