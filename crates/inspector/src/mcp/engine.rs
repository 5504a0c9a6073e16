//! The tools that the server carries out. Calls reach it through the gateway.

use takeback_proto::ErrorBody;
use takeback_proto::guest::layout::{GATEWAY_PORT, OWN_APP_PATH};
use takeback_proto::tools::{AppCall, PATH};

use crate::error::{Error, Result};

pub async fn run(call: AppCall) -> Result<String> {
    let unreachable = |error| Error::unable(format!("Takeback did not answer: {error}. Try again."));
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().map_err(unreachable)?;
    let url = format!("http://127.0.0.1:{GATEWAY_PORT}{OWN_APP_PATH}{PATH}");
    let response = client.post(url).json(&call).send().await.map_err(unreachable)?;
    let (status, text) = (response.status(), response.text().await.map_err(unreachable)?);
    if status.is_success() {
        return Ok(text);
    }
    Err(Error::unable(serde_json::from_str(&text).map_or(text, |body: ErrorBody| body.error.message)))
}
