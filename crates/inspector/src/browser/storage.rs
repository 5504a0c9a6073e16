//! Reading and replacing the app's storage, with the code that previews use for it.

use std::collections::HashMap;
use std::time::SystemTime;

use serde_json::{Value, json};
use takeback_proto::inspect::Capture;
use takeback_proto::scratch::COPY_STAMP;

use super::cdp::commands::{ClearCookies, DisableFetch, EnableFetch, GetCookies, RequestPattern, SetCookies};
use super::page::POLL;
use super::{Page, app_url};
use crate::clock;
use crate::error::{Error, Result};
use crate::scripts::scripts;

/// All that a browser holds of whoever uses the app in it.
pub struct Identity {
    cookies: Vec<Value>,
    storage: String,
}

/// Who is using a page, and what the browser held for each of those who used it before.
#[derive(Default)]
pub struct People {
    /// `None` is the visitor.
    pub current: Option<String>,
    pub others: HashMap<String, Identity>,
    signed_in_at: HashMap<String, SystemTime>,
    has_own_context: bool,
}

impl People {
    /// Those of a page that began with empty storage.
    pub fn of_scratch_page() -> Self {
        Self { has_own_context: true, ..Self::default() }
    }

    /// The browser holds this role's sign-in from now on.
    pub fn note_sign_in(&mut self, role: &str) {
        self.others.remove(role);
        self.signed_in_at.insert(role.into(), SystemTime::now());
        self.current = Some(role.into());
    }

    /// Whether the copy of the data that had the role's account and session has been replaced, as after a migration.
    pub fn has_lost_sign_in(&self, role: &str) -> bool {
        let copied_at = std::fs::metadata(COPY_STAMP).and_then(|stamp| stamp.modified());
        self.signed_in_at.get(role).is_some_and(|&signed_in| copied_at.is_ok_and(|copied| copied > signed_in))
    }

    /// Whether the browser surely holds nothing of anybody's, so that there is nothing to put aside.
    pub fn is_untouched(&self, page: &Page) -> bool {
        self.has_own_context && self.others.is_empty() && !page.url().starts_with("http")
    }
}

impl Identity {
    pub fn nobody() -> Self {
        Self { cookies: Vec::new(), storage: r#"{"local":{},"session":{},"databases":[]}"#.into() }
    }
}

impl Page {
    pub async fn identity(&self) -> Result<Identity> {
        let cookies = self.session.call(GetCookies {}).await?.cookies;
        match self.capture_storage().await? {
            Capture::Image(storage) => Ok(Identity { cookies, storage }),
            Capture::Problem(why) => {
                Err(Error::unable(format!("The browser's storage can't be put aside: {why}")))
            }
        }
    }

    /// The `Cookie` header that the app gets.
    pub async fn cookie_header(&self) -> Result<String> {
        let cookies = self.session.call(GetCookies {}).await?.cookies;
        let pair =
            |cookie: &Value| Some(format!("{}={}", cookie["name"].as_str()?, cookie["value"].as_str()?));
        Ok(cookies.iter().filter_map(pair).collect::<Vec<_>>().join("; "))
    }

    /// Afterwards the page is blank, at the app's origin.
    pub async fn set_identity(&self, Identity { cookies, storage }: &Identity) -> Result<()> {
        self.restore_storage(storage).await?;
        self.session.call(ClearCookies {}).await?;
        self.session.call(SetCookies { cookies: cookies.clone() }).await.map(drop)
    }

    /// Replaces the app's storage. Afterwards the page is blank, at the app's origin.
    pub async fn restore_storage(&self, image: &str) -> Result<()> {
        self.enter_origin().await?;
        self.evaluate(&with_script(&format!("takeback.restore(JSON.parse({}))", json!(image)))).await
    }

    pub async fn capture_storage(&self) -> Result<Capture> {
        if !self.url().starts_with(&app_url()) {
            self.enter_origin().await?;
        }
        self.evaluate(&with_script("takeback.capture()")).await
    }

    /// Makes every later document record how the app reads its storage.
    pub async fn watch_storage(&self) -> Result<()> {
        self.add_script(with_script("window === top && takeback.watch()")).await
    }

    /// Opens an empty document at the app's origin, so that none of the app's code runs. The request is
    /// intercepted, and never reaches the dev server.
    async fn enter_origin(&self) -> Result<()> {
        let url = format!("{}__takeback/blank", app_url());
        self.session
            .call(EnableFetch { patterns: vec![RequestPattern { url_pattern: url.clone() }] })
            .await?;
        self.navigate(&url).await?;
        let arrived = async {
            while self.url() != url {
                clock::sleep(POLL).await;
            }
        };
        clock::timeout(POLL * 400, arrived).await.ok_or(Error::Hung)?;
        self.session.call(DisableFetch {}).await.map(drop)
    }
}

fn with_script(expression: &str) -> String {
    format!("(() => {{ {}\nreturn {expression}; }})()", scripts().storage)
}
