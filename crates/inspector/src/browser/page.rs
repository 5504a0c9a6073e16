//! One page of the browser. Dropping it closes it.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use takeback_proto::inspect::CHECK_MARK;

use super::cdp::{Session, string};
use super::log::Log;
use super::{Browser, app_url};
use crate::clock;
use crate::error::{Error, Result};
use crate::resident::Process;
use crate::text::first_line;

pub(super) const POLL: Duration = Duration::from_millis(25);
const NAVIGATION_TIMEOUT: Duration = Duration::from_secs(40);

pub struct Page {
    pub(super) session: Session,
    pub(super) target: String,
    log: Arc<Mutex<Log>>,
    _closer: Closer,
}

#[derive(Clone, Copy)]
pub struct Viewport {
    pub width: u32,
    pub height: u32,
    /// Pixels of a picture for each of the page's.
    pub scale: f64,
}

/// Sends the call that closes a page, even one that was never fully opened.
struct Closer(Session, &'static str, Value);

impl Drop for Closer {
    fn drop(&mut self) {
        self.0.send(self.1, self.2.take());
    }
}

impl Viewport {
    pub const DESKTOP: Self = Self { width: 1280, height: 800, scale: 1.0 };
}

impl Browser {
    /// A page with the profile's storage and cookies.
    pub async fn page(&self, viewport: Viewport) -> Result<Page> {
        let target = self.create("Target.createTarget", json!({ "url": "about:blank" }), "targetId").await?;
        let closer = Closer(self.session.clone(), "Target.closeTarget", json!({ "targetId": target }));
        Page::attach(target, closer, viewport).await
    }

    /// A page with empty storage, which goes with it. What it asks of the app's server goes to a stand-in.
    pub async fn throwaway_page(&self, viewport: Viewport) -> Result<Page> {
        let context = self.create("Target.createBrowserContext", json!({}), "browserContextId").await?;
        let mut params = json!({ "browserContextId": context });
        let closer = Closer(self.session.clone(), "Target.disposeBrowserContext", params.clone());
        params["url"] = "about:blank".into();
        let target = self.create("Target.createTarget", params, "targetId").await?;
        let page = Page::attach(target, closer, viewport).await?;
        page.mark_as_check().await.map(|()| page)
    }

    async fn create(&self, method: &str, params: Value, id: &str) -> Result<String> {
        match self.session.call(method, params).await {
            // No page is involved, so it is the browser that hangs. The next use replaces it.
            Err(Error::Hung) => {
                self.stop().await;
                Err(Error::Closed)
            }
            answer => Ok(string(&answer?[id])),
        }
    }
}

impl Page {
    async fn attach(target: String, closer: Closer, viewport: Viewport) -> Result<Self> {
        let (session, mut events) = closer.0.attach(&target).await?;
        let page =
            Self { session: session.clone(), target: target.clone(), log: Arc::default(), _closer: closer };
        page.log().url = "about:blank".into();
        for domain in ["Inspector", "Page", "Runtime", "Network"] {
            session.send(&format!("{domain}.enable"), json!({}));
        }
        session.send("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        let log = page.log.clone();
        tokio::spawn(async move {
            while let Some(event) = events.recv().await {
                if event.method == "Page.javascriptDialogOpening" {
                    session.send("Page.handleJavaScriptDialog", json!({ "accept": true }));
                }
                // Only the blank document of `storage` is ever paused.
                if event.method == "Fetch.requestPaused" {
                    let headers = json!([{ "name": "Content-Type", "value": "text/html" }]);
                    let id = &event.params["requestId"];
                    let empty = json!({ "requestId": id, "responseCode": 200, "responseHeaders": headers, "body": "" });
                    session.send("Fetch.fulfillRequest", empty);
                }
                // A page's main frame has the page's own id.
                log.lock().record(event, &target);
            }
        });
        page.resize(viewport).await?;
        Ok(page)
    }

    /// By the user agent, which unlike another header needs no leave from other sites, and which workers send too.
    async fn mark_as_check(&self) -> Result<()> {
        let usual = string(&self.session.browser().call("Browser.getVersion", json!({})).await?["userAgent"]);
        let marked = json!({ "userAgent": format!("{usual} {CHECK_MARK}") });
        self.session.call("Emulation.setUserAgentOverride", marked).await.map(drop)
    }

    pub fn is_open(&self) -> bool {
        self.session.is_open()
    }

    pub fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock()
    }

    pub fn url(&self) -> String {
        self.log().url.clone()
    }

    /// Returns once the document has begun to arrive.
    pub async fn navigate(&self, url: &str) -> Result<()> {
        let arrived = self.next_document();
        let answer = async {
            tokio::select! {
                biased;
                answer = self.session.call_patiently("Page.navigate", json!({ "url": url })) => answer,
                () = arrived => Ok(Value::Null),
            }
        };
        let answer = clock::timeout(NAVIGATION_TIMEOUT, answer).await;
        match answer.ok_or_else(|| Error::unable(format!("{url} did not answer.")))??["errorText"].as_str() {
            // An error status with no body, which the log has.
            None | Some("net::ERR_HTTP_RESPONSE_CODE_FAILURE") => Ok(()),
            Some("net::ERR_CONNECTION_REFUSED" | "net::ERR_CONNECTION_RESET" | "net::ERR_EMPTY_RESPONSE")
                if url.starts_with(&app_url()) =>
            {
                Err(Error::NoDevServer)
            }
            Some(why) => Err(Error::unable(format!("{url} did not load: {why}."))),
        }
    }

    /// Chromium may never answer a call that a reload overtakes, so such a call is raced against this.
    pub(super) fn next_document(&self) -> impl Future<Output = ()> {
        let document = self.log().document.clone();
        async move {
            while self.log().document == document {
                clock::sleep(POLL).await;
            }
        }
    }

    /// Whether its thread is free, or soon is.
    pub async fn responds(&self) -> bool {
        clock::timeout(Duration::from_secs(3), self.evaluate::<bool>("true")).await.is_some()
    }

    pub async fn resize(&self, Viewport { width, height, scale }: Viewport) -> Result<()> {
        let metrics =
            json!({ "width": width, "height": height, "deviceScaleFactor": scale, "mobile": false });
        self.session.call("Emulation.setDeviceMetricsOverride", metrics).await.map(drop)
    }

    /// The value of an expression, awaited if it is a promise.
    pub async fn evaluate<T: DeserializeOwned>(&self, expression: &str) -> Result<T> {
        let params = json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        returned(self.session.call("Runtime.evaluate", params).await?)
    }
}

/// What a script gave back. If it threw, that is a refusal.
pub(super) fn returned<T: DeserializeOwned>(mut answer: Value) -> Result<T> {
    if answer["exceptionDetails"].is_object() {
        return Err(Error::Refused(first_line(&string(&answer["result"]["description"])).into()));
    }
    Ok(serde_json::from_value(answer["result"]["value"].take())?)
}
