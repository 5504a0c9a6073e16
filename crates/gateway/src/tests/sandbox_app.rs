use futures::future::BoxFuture;
use http::StatusCode;

use super::*;
use crate::reply::{self, Reply};

struct EchoApp;

impl SandboxApp for EchoApp {
    fn answer(&self, request: Request<Incoming>) -> BoxFuture<'_, Reply> {
        Box::pin(async move { reply::whole(StatusCode::OK, None, request.uri().path().to_owned()) })
    }

    fn remove_secrets(&self, json: &[u8]) -> Option<Vec<u8>> {
        Some(String::from_utf8_lossy(json).replace("hunter2", "[secret]").into())
    }
}

#[tokio::test]
async fn the_app_answers_its_own_path_and_keeps_its_secrets_from_the_model() {
    let server = Server::start(|_| "answer").await;
    let model = ModelSource::Live(settings(Provider::OpenAi, &server.url()));
    let sandbox = Sandbox { app: Some(Arc::new(EchoApp)), ..Sandbox::in_turn(model) };
    assert_eq!(text(sandbox.send(Request::post("/app/tools"), "").await).await, "/app/tools");
    assert_eq!(sandbox.send(Request::post("/apple"), "").await.status(), 403);

    sandbox.ask_model("/model/v1/chat/completions", r#"{"a":"hunter2"}"#).await;
    assert_eq!(server.last().body(), r#"{"a":"[secret]","model":"m"}"#);
}
