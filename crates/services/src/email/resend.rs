//! Resend's HTTP API, as its OpenAPI file and its Node SDK describe it.

use std::time::Duration;

use http::{Method, StatusCode, header::RETRY_AFTER};
use serde::Deserialize;
use serde_json::{Value, json};
use takeback_proto::{KeyFilter, limits::MAX_CONTACTS, model::Secret, random_name, root_cause};
use url::Url;

use super::{
    delivery::{CarrierResult, Delivery},
    types::{Contact, Letter, ResendSettings},
};
use crate::web::Dialer;

const BASE_URL: &str = "https://api.resend.com";
/// The most that Resend takes in a batch, and gives in a page.
const BATCH_SIZE: usize = 100;
const ATTEMPTS: u32 = 5;
const TIMEOUT: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(250);

pub struct Resend<'a> {
    pub dialer: &'a Dialer,
    pub settings: &'a ResendSettings,
}

/// A contact in a segment.
#[derive(Deserialize)]
pub struct Member {
    pub id: String,
    pub email: String,
    #[serde(default)]
    pub unsubscribed: bool,
}

#[derive(Default)]
struct RequestError {
    /// `None` if no answer came.
    status: Option<StatusCode>,
    /// Resend's name for the error.
    name: String,
    message: String,
    retry_after: Option<Duration>,
}

/// An entry of a batch's `errors`.
#[derive(Deserialize)]
struct Rejected {
    index: usize,
    message: String,
}

impl RequestError {
    /// It goes by the error's name, because a used-up quota also gets 429, and waiting does not cure that.
    fn is_temporary(&self) -> bool {
        matches!(&*self.name, "rate_limit_exceeded" | "concurrent_idempotent_requests")
            || self.status.is_none_or(|status| status.is_server_error())
    }

    /// Resend disliked this request's content, so another batch may still go through.
    fn is_about_content(&self) -> bool {
        self.status == Some(StatusCode::UNPROCESSABLE_ENTITY)
    }

    fn is_for_sending_only(&self) -> bool {
        self.name == "restricted_api_key" && self.status == Some(StatusCode::UNAUTHORIZED)
    }
}

impl From<RequestError> for String {
    fn from(failure: RequestError) -> Self {
        failure.message
    }
}

impl Resend<'_> {
    /// A key that may only send is good enough: the contacts are then not copied to Resend.
    pub async fn test(&self) -> CarrierResult<()> {
        match self.call(Method::GET, self.url(&["segments"], &[("limit", "1")])?, None).await {
            Err(failure) if !failure.is_for_sending_only() => Err(failure.into()),
            _ => Ok(()),
        }
    }

    /// A copy that Resend turns down does not stop the others. A spent quota or an outage does.
    pub async fn deliver(&self, letter: &Letter) -> Delivery {
        let mut delivery = Delivery::default();
        for batch in letter.to.chunks(BATCH_SIZE) {
            match self.send(letter, batch).await {
                Ok(rejected) => {
                    delivery.count += batch.len().saturating_sub(rejected.len());
                    delivery.errors.extend(rejected.into_iter().map(|Rejected { index, message }| {
                        let to = batch.get(index).map_or("one address", String::as_str);
                        format!("Resend refused the copy for {to}: {:.200}.", message.trim_end_matches('.'))
                    }));
                }
                Err(failure) if failure.is_about_content() => delivery.errors.push(failure.into()),
                Err(failure) => {
                    // It goes first, because it explains the most copies and a long list is cut short.
                    delivery.errors.insert(0, failure.into());
                    break;
                }
            }
        }
        delivery
    }

    async fn send(&self, letter: &Letter, recipients: &[String]) -> Result<Vec<Rejected>, RequestError> {
        let Letter { subject, text, html, reply_to, .. } = letter;
        let copy = |to: &String| {
            let from = &self.settings.from;
            without_nulls(
                json!({ "from": from, "to": to, "subject": subject, "text": text, "html": html, "reply_to": reply_to }),
            )
        };
        let (path, body) = match recipients {
            [to] => (&["emails"][..], copy(to)),
            all => (&["emails", "batch"][..], all.iter().map(copy).collect()),
        };
        let url =
            self.url(path, &[]).map_err(|message| RequestError { message, ..RequestError::default() })?;
        let mut answer = self.call(Method::POST, url, Some(body)).await?;
        Ok(serde_json::from_value(answer["errors"].take()).unwrap_or_default())
    }

    fn url(&self, path: &[&str], query: &[(&str, &str)]) -> CarrierResult<Url> {
        let url = Url::parse(self.settings.base_url.as_deref().unwrap_or(BASE_URL)).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or(format!("The base URL is not a web address. Write it like {BASE_URL}."))?;
        url.path_segments_mut().expect("a web address has a path").pop_if_empty().extend(path);
        query.iter().for_each(|(name, value)| _ = url.query_pairs_mut().append_pair(name, value));
        Ok(url)
    }

    /// Every attempt has the same idempotency key, so a lost answer cannot send an email twice.
    async fn call(&self, method: Method, url: Url, body: Option<Value>) -> Result<Value, RequestError> {
        let (key, mut attempts) = (random_name(32), 1..ATTEMPTS);
        loop {
            let answer = self.attempt(&method, &url, body.as_ref(), &key).await;
            let (Some(failure), Some(done)) =
                (answer.as_ref().err().filter(|it| it.is_temporary()), attempts.next())
            else {
                return answer;
            };
            tokio::time::sleep(failure.retry_after.unwrap_or(FIRST_PAUSE * done).min(TIMEOUT)).await;
        }
    }

    async fn attempt(
        &self,
        method: &Method,
        url: &Url,
        body: Option<&Value>,
        key: &str,
    ) -> Result<Value, RequestError> {
        let no_answer = |error: reqwest::Error| RequestError {
            message: format!("Resend did not answer: {}.", root_cause(&error.without_url())),
            ..RequestError::default()
        };
        let api_key = self.settings.api_key.as_ref().map(Secret::reveal);
        let client = (self.dialer)(url.clone()).await.map_err(no_answer)?;
        let mut request =
            client.request(method.clone(), url.clone()).bearer_auth(api_key.unwrap_or_default());
        if let Some(body) = body {
            request = request.header("idempotency-key", key).json(body);
        }
        if body.is_some_and(Value::is_array) {
            // By default one bad address fails its whole batch.
            request = request.header("x-batch-validation", "permissive");
        }
        let response = request.timeout(TIMEOUT).send().await.map_err(no_answer)?;
        let (status, wait) = (response.status(), response.headers().get(RETRY_AFTER));
        let retry_after = wait.and_then(|wait| wait.to_str().ok()?.parse().ok()).map(Duration::from_secs);
        let bytes = KeyFilter::for_errors(api_key).clean(&response.bytes().await.map_err(no_answer)?);
        let answer: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if status.is_success() && answer.is_object() {
            return Ok(answer);
        }
        let reason = answer["message"].as_str().unwrap_or("The answer was not one of its API");
        Err(RequestError {
            status: Some(status),
            name: answer["name"].as_str().unwrap_or_default().into(),
            message: format!("Resend refused ({}): {:.500}.", status.as_u16(), reason.trim_end_matches('.')),
            retry_after,
        })
    }
}

/// A segment is one of the contact lists of a Resend account.
impl Resend<'_> {
    /// Returns its id.
    pub async fn create_segment(&self, name: &str) -> CarrierResult<String> {
        let made =
            self.call(Method::POST, self.url(&["segments"], &[])?, Some(json!({ "name": name }))).await?;
        Ok(made["id"].as_str().ok_or("Resend gave the new segment no id.")?.into())
    }

    /// `None` if this account cannot see such a segment.
    pub async fn segment_members(&self, segment: &str) -> CarrierResult<Option<Vec<Member>>> {
        match self.call(Method::GET, self.url(&["segments", segment], &[])?, None).await {
            Err(it) if it.status == Some(StatusCode::NOT_FOUND) || it.is_for_sending_only() => {
                return Ok(None);
            }
            found => drop(found?),
        }
        let (mut members, limit) = (Vec::<Member>::new(), BATCH_SIZE.to_string());
        while members.len() as u64 <= 10 * MAX_CONTACTS {
            let mut query = vec![("limit", limit.as_str())];
            query.extend(members.last().map(|last| ("after", last.id.as_str())));
            let url = self.url(&["segments", segment, "contacts"], &query)?;
            let mut answer = self.call(Method::GET, url, None).await?;
            let page: Vec<Member> = serde_json::from_value(answer["data"].take())
                .map_err(|error| format!("Resend's list of contacts could not be read: {error}."))?;
            let is_last = page.is_empty() || answer["has_more"] != true;
            members.extend(page);
            if is_last {
                return Ok(Some(members));
            }
        }
        Err("The app's segment at Resend has far more contacts than the app. Delete it there.".into())
    }

    pub async fn add_to_segment(&self, segment: &str, contact: &Contact) -> CarrierResult<()> {
        // A contact belongs to the account, so it may be there already, for another app.
        let join = self.url(&["contacts", &contact.email, "segments", segment], &[])?;
        match self.call(Method::POST, join.clone(), None).await {
            Err(failure) if failure.status == Some(StatusCode::NOT_FOUND) => {}
            joined => return Ok(joined.map(drop)?),
        }
        let new = without_nulls(json!({ "email": contact.email, "first_name": contact.name }));
        self.call(Method::POST, self.url(&["contacts"], &[])?, Some(new)).await?;
        Ok(self.call(Method::POST, join, None).await.map(drop)?)
    }

    pub async fn remove_from_segment(&self, segment: &str, member: &Member) -> CarrierResult<()> {
        let url = self.url(&["contacts", &member.id, "segments", segment], &[])?;
        Ok(self.call(Method::DELETE, url, None).await.map(drop)?)
    }
}

/// Resend's optional fields are left out, not null.
fn without_nulls(mut fields: Value) -> Value {
    fields.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    fields
}
