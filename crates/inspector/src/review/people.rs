//! The people as whom routes are called.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, COOKIE, ORIGIN};
use reqwest::{Client, redirect};
use serde_json::Value;
use takeback_proto::api::{JourneyStep, SavedJourney, VISITOR};
use takeback_proto::scratch::EXPLORER_MARK;

use super::personal::emails_in;
use crate::browser::{Browser, Call, Viewport, app_url};
use crate::error::{Error, Result};
use crate::explore::ControlKind::{Delete, SignIn, SignOut, SignUp};
use crate::explore::{Examiner, Plan, Walk};
use crate::journeys::files;

const WALK: Duration = Duration::from_secs(8);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ANSWER_BYTES: usize = 4 << 20;

pub struct Cast {
    /// Is signed out, and has used what the app offers to such people.
    pub visitor: Person,
    /// Has signed up if the app lets people, and has entered data.
    pub owner: Person,
    /// Has another account, of the same kind.
    pub other: Option<Person>,
}

#[derive(Clone)]
pub struct Person {
    http: Client,
    cookies: String,
    authorization: Option<String>,
    /// Their email address, if the app has Better Auth and they are signed in to it.
    account: Option<String>,
    pub calls: Vec<Call>,
}

/// A route's answer with a status of 2xx.
#[derive(PartialEq)]
pub struct Answer(pub Value);

impl Cast {
    pub async fn gather(browser: &Browser) -> Result<Self> {
        let signed_out =
            || Plan { time: WALK, spared: &[Delete, SignIn, SignUp, SignOut], ..Plan::default() };
        let signing_up = |first_serial| Plan {
            spared: &[Delete, SignIn, SignOut],
            goes_past_sign_in: true,
            first_serial,
            ..signed_out()
        };
        let mut visitor = Person::after(browser, &[], signed_out()).await?;
        (visitor.cookies, visitor.authorization) = (String::new(), None);
        let is_ordinary =
            |role: &str| !["admin", "owner", "staff", "manager"].iter().any(|it| role.contains(it));
        let journey = files::list().into_iter().find(|journey| journey.role().is_some_and(is_ordinary));
        let (owner, other) = match journey {
            Some(SavedJourney { steps, .. }) => (
                Person::after(browser, &steps, Plan { first_serial: 100, ..signed_out() }).await?,
                Some(Person::after(browser, &of_somebody_else(&steps), Plan::default()).await?),
            ),
            None => {
                let owner = Person::after(browser, &[], signing_up(100)).await?;
                let other = owner.is_signed_in().then(|| Person::after(browser, &[], signing_up(200)));
                (owner, futures::future::OptionFuture::from(other).await.transpose()?)
            }
        };
        Ok(Self { visitor, other: other.filter(Person::is_signed_in), owner })
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.owner.calls.iter().chain(&self.visitor.calls)
    }

    /// Those who should not reach the owner's data, each with how a sentence names them.
    pub fn strangers(&self) -> impl Iterator<Item = (&Person, &'static str)> {
        let other = self.other.as_ref().map(|other| (other, "any user who is signed in"));
        [(&self.visitor, "anyone, without signing in")].into_iter().chain(other)
    }
}

impl Person {
    async fn after(browser: &Browser, sign_in: &[JourneyStep], plan: Plan) -> Result<Self> {
        let page = browser.scratch_page(Viewport::DESKTOP).await?;
        let mut examiner = Examiner::new(&page).await?;
        if !sign_in.is_empty() {
            examiner.examine(sign_in, true).await?;
        }
        Walk::new(examiner, VISITOR, plan).run().await?;
        let calls = page.log().calls.clone();
        let mut headers = calls.iter().rev().flat_map(|call| &call.headers);
        let authorization = headers.find(|(name, _)| name.eq_ignore_ascii_case("authorization"));
        let http = Client::builder().no_proxy().tls_certs_only([]).redirect(redirect::Policy::none());
        let http = http.user_agent(EXPLORER_MARK).timeout(ANSWER_TIMEOUT).build();
        let person = Self {
            account: None,
            http: http.map_err(|error| Error::unable(error.to_string()))?,
            cookies: page.cookie_header().await?,
            authorization: authorization.map(|(_, value)| value.clone()),
            calls,
        };
        let session = person.call("GET", "/api/auth/get-session", None).await;
        let account = session.and_then(|Answer(session)| session["user"]["email"].as_str().map(Into::into));
        Ok(Self { account, ..person })
    }

    pub fn is_signed_in(&self) -> bool {
        let has_written = self.calls.iter().any(|call| call.is_write() && (200..400).contains(&call.status));
        self.account.is_some() || has_written && (!self.cookies.is_empty() || self.authorization.is_some())
    }

    /// Whether a text, such as an email address or a token, is this person's own.
    pub fn owns(&self, text: &str) -> bool {
        let typed = self.calls.iter().filter_map(|call| call.body.as_deref());
        self.cookies.contains(text)
            || self.account.as_deref() == Some(text)
            || self.authorization.as_ref().is_some_and(|header| header.contains(text))
            || typed.flat_map(emails_in).any(|email| email.eq_ignore_ascii_case(text))
    }

    /// `None` if the route refuses, fails or is not there.
    pub async fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Option<Answer> {
        let origin = app_url().trim_end_matches('/').to_owned();
        let mut request = self.http.request(method.parse().ok()?, format!("{origin}{path}"));
        request = request.header(ORIGIN, origin).header(COOKIE, &self.cookies);
        request =
            self.authorization.iter().fold(request, |request, value| request.header(AUTHORIZATION, value));
        let mut response = body.iter().fold(request, |request, body| request.json(body)).send().await.ok()?;
        let is_page =
            response.headers().get(CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
        if !response.status().is_success() || is_page {
            return None;
        }
        let mut bytes = Vec::new();
        // A stream of events never ends, and is judged by what it has sent when the time is up.
        while let Some(chunk) =
            response.chunk().await.ok().flatten().filter(|_| bytes.len() < MAX_ANSWER_BYTES)
        {
            bytes.extend(chunk);
        }
        let value: Value =
            serde_json::from_slice(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        let says_no = !value["error"].is_null() || value["ok"] == false || value["success"] == false;
        (!says_no).then_some(Answer(value))
    }
}

/// The steps that sign up, with another address and name.
fn of_somebody_else(steps: &[JourneyStep]) -> Vec<JourneyStep> {
    let change = |step: &JourneyStep| {
        let field = step.fill.as_deref().unwrap_or_default().to_lowercase();
        let with = step.with.as_ref().map(|text| match text.contains('@') {
            true => format!("other.{text}"),
            false if field.contains("name") => format!("{text}2"),
            false => text.clone(),
        });
        JourneyStep { with, ..step.clone() }
    };
    steps.iter().filter(|step| step.see.is_none() && step.not_see.is_none()).map(change).collect()
}
