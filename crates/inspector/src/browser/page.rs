//! One page of the browser. Dropping it closes it.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use serde::de::DeserializeOwned;
use takeback_proto::scratch::USER_AGENT_MARK;

use super::cdp::Session;
use super::cdp::commands::{
    AddScriptToNewDocuments, CloseTarget, Command, CreateBrowserContext, CreateTarget, DisposeBrowserContext,
    EnableInspector, EnableNetwork, EnablePage, EnableRuntime, Evaluate, FulfillRequest, GetVersion,
    HandleDialog, Header, InterceptFileChooser, Navigate, SetDeviceMetrics, SetFocusEmulation, SetUserAgent,
};
use super::cdp::events::Event;
use super::cdp::types::ScriptResult;
use super::log::Log;
use super::{Browser, app_url};
use crate::clock;
use crate::error::{Error, Result};
use crate::on_demand::Process;
use crate::text::first_line;

pub(super) const POLL: Duration = Duration::from_millis(25);
const NAVIGATION_TIMEOUT: Duration = Duration::from_secs(40);
const BLANK: &str = "about:blank";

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
    /// Screenshot pixels per CSS pixel.
    pub scale: f64,
}

/// Closes a page when it is dropped, even one that was never fully opened.
struct Closer {
    browser: Session,
    closes: Resource,
}

enum Resource {
    Target(String),
    /// A browser context, with the page in it and its storage.
    Context(String),
}

impl Drop for Closer {
    fn drop(&mut self) {
        match &self.closes {
            Resource::Target(id) => self.browser.send(CloseTarget { target_id: id.clone() }),
            Resource::Context(id) => {
                self.browser.send(DisposeBrowserContext { browser_context_id: id.clone() })
            }
        }
    }
}

impl Viewport {
    pub const DESKTOP: Self = Self { width: 1280, height: 800, scale: 1.0 };
    /// Gives a picture of 768 by 480 pixels.
    pub const FOR_EVIDENCE: Self = Self { scale: 0.6, ..Self::DESKTOP };
}

impl Browser {
    /// A page with the profile's storage and cookies.
    pub async fn page(&self, viewport: Viewport) -> Result<Page> {
        let target =
            self.create(CreateTarget { url: BLANK.into(), browser_context_id: None }).await?.target_id;
        let closer = Closer { browser: self.session.clone(), closes: Resource::Target(target.clone()) };
        Page::attach(target, closer, viewport).await
    }

    /// A page with empty storage that is discarded with it.
    pub async fn scratch_page(&self, viewport: Viewport) -> Result<Page> {
        let context = self.create(CreateBrowserContext {}).await?.browser_context_id;
        let closer = Closer { browser: self.session.clone(), closes: Resource::Context(context.clone()) };
        let create = CreateTarget { url: BLANK.into(), browser_context_id: Some(context) };
        let target = self.create(create).await?.target_id;
        Page::attach(target, closer, viewport).await
    }

    async fn create<C: Command>(&self, command: C) -> Result<C::Response> {
        match self.session.call(command).await {
            Err(Error::Hung) => {}
            answer => return answer,
        }
        // No page is involved, so the browser itself has hung. Its next use starts a new one.
        self.stop().await;
        Err(Error::Closed)
    }
}

impl Page {
    async fn attach(target: String, closer: Closer, viewport: Viewport) -> Result<Self> {
        let (session, mut events) = closer.browser.attach(&target).await?;
        let page =
            Self { session: session.clone(), target: target.clone(), log: Arc::default(), _closer: closer };
        page.log().url = BLANK.into();
        session.send(EnableInspector {});
        session.send(EnablePage {});
        session.send(EnableRuntime {});
        session.send(EnableNetwork {});
        session.send(SetFocusEmulation { enabled: true });
        session.send(InterceptFileChooser { enabled: true });
        session.send(AddScriptToNewDocuments { source: include_str!("scripts/activity.js").into() });
        let log = page.log.clone();
        tokio::spawn(async move {
            while let Some(event) = events.recv().await {
                match &event {
                    Event::DialogOpening { .. } => session.send(HandleDialog { accept: true }),
                    // The only request that is ever intercepted is for the blank document in `storage`.
                    Event::RequestPaused { request_id } => session.send(FulfillRequest {
                        request_id: request_id.clone(),
                        response_code: 200,
                        response_headers: vec![Header { name: "Content-Type", value: "text/html" }],
                        body: String::new(),
                    }),
                    _ => {}
                }
                // A page's main frame has the page's own id.
                log.lock().record(event, &target);
            }
        });
        page.resize(viewport).await?;
        page.mark_requests(USER_AGENT_MARK).await?;
        Ok(page)
    }

    /// Has the dev server pass the page's requests to the scratch copy. The mark is in the user agent, because a
    /// custom header would need CORS permission from other sites, and workers would not send it.
    pub async fn mark_requests(&self, mark: &str) -> Result<()> {
        let usual = self.session.browser().call(GetVersion {}).await?.user_agent;
        self.session.call(SetUserAgent { user_agent: format!("{usual} {mark}") }).await.map(drop)
    }

    /// Has each later document run a script before its own.
    pub async fn add_script(&self, source: String) -> Result<()> {
        self.session.call(AddScriptToNewDocuments { source }).await.map(drop)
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
        let failure = async {
            tokio::select! {
            biased;
            answer = self.session.call_without_timeout(Navigate { url: url.into() }) => answer.map(|it| it.error_text),
            () = arrived => Ok(None),
            }
        };
        let failure = clock::timeout(NAVIGATION_TIMEOUT, failure).await;
        match failure.ok_or_else(|| Error::unable(format!("{url} did not answer.")))??.as_deref() {
            // The second is an error status with no body, which the log already has.
            None | Some("net::ERR_HTTP_RESPONSE_CODE_FAILURE") => Ok(()),
            Some("net::ERR_CONNECTION_REFUSED" | "net::ERR_CONNECTION_RESET" | "net::ERR_EMPTY_RESPONSE")
                if url.starts_with(&app_url()) =>
            {
                Err(Error::NoDevServer)
            }
            Some(why) => Err(Error::unable(format!("{url} did not load: {why}."))),
        }
    }

    /// Resolves when the page has a new document. Chromium may never answer a call that a reload interrupts,
    /// so such calls are raced against this.
    pub(super) fn next_document(&self) -> impl Future<Output = ()> {
        let document = self.log().document.clone();
        async move {
            while self.log().document == document {
                clock::sleep(POLL).await;
            }
        }
    }

    /// Whether the page's main thread answers within a few seconds.
    pub async fn responds(&self) -> bool {
        clock::timeout(Duration::from_secs(3), self.evaluate::<bool>("true")).await.is_some()
    }

    pub async fn resize(&self, Viewport { width, height, scale }: Viewport) -> Result<()> {
        self.session
            .call(SetDeviceMetrics { width, height, device_scale_factor: scale, mobile: false })
            .await
            .map(drop)
    }

    /// The value of an expression, awaited if it is a promise.
    pub async fn evaluate<T: DeserializeOwned>(&self, expression: &str) -> Result<T> {
        let evaluate = Evaluate { expression: expression.into(), await_promise: true, return_by_value: true };
        returned(self.session.call(evaluate).await?)
    }
}

/// The value that a script returned. If it threw, the result is [`Error::Refused`].
pub(super) fn returned<T: DeserializeOwned>(
    ScriptResult { result, exception_details }: ScriptResult,
) -> Result<T> {
    if exception_details.is_some() {
        return Err(Error::Refused(first_line(&result.description.unwrap_or_default()).into()));
    }
    Ok(serde_json::from_value(result.value)?)
}
