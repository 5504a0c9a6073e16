//! The part of Neon's HTTP API that gives an app a project.

use std::time::Duration;

use http::{Method, StatusCode, header::RETRY_AFTER};
use reqwest::{Client, RequestBuilder, Response};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;
use takeback_proto::{ApiError, ErrorCode, api::NeonAccount, root_cause};
use tokio::time::{Instant, sleep};
use url::Url;

/// Covers all the requests of one task, and the pauses between them.
const TASK_TIMEOUT: Duration = Duration::from_secs(90);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// The names that Takeback uses inside each project.
#[derive(Clone, Copy)]
pub struct ProjectNames {
    /// The name of the role, and of the database that a new project starts with.
    pub role: &'static str,
    /// Every name that one of the project's databases can have.
    pub databases: &'static [&'static str],
}

pub struct Api<'a> {
    client: &'a Client,
    base: &'a Url,
    account: &'a NeonAccount,
    names: ProjectNames,
    deadline: Instant,
}

/// A project or an organization.
#[derive(Deserialize)]
struct Named {
    id: String,
    name: String,
}

#[derive(Deserialize)]
struct Operation {
    id: String,
    status: String,
    error: Option<String>,
}

#[derive(Deserialize)]
struct Operations {
    operations: Vec<Operation>,
}

impl<'a> Api<'a> {
    pub fn new(client: &'a Client, base: &'a Url, account: &'a NeonAccount, names: ProjectNames) -> Self {
        Self { client, base, account, names, deadline: Instant::now() + TASK_TIMEOUT }
    }

    /// The id of the organization that the owner has named, or else of the key's only one.
    pub async fn organization(&self) -> Result<String, ApiError> {
        #[derive(Deserialize)]
        struct Organizations {
            organizations: Vec<Named>,
        }
        let Organizations { organizations } = self.send(self.get(&["users", "me", "organizations"])).await?;
        let wanted = self.account.organization.as_ref();
        let fitting: Vec<_> =
            organizations.iter().filter(|it| wanted.is_none_or(|id| *id == it.id)).collect();
        if let [only] = fitting[..] {
            return Ok(only.id.clone());
        }
        let known: Vec<_> = organizations.iter().map(|it| format!("{} ({})", it.id, it.name)).collect();
        let message = format!("Name the Neon organization to use. This key has: {}.", known.join(", "));
        Err(ApiError::new(ErrorCode::BadRequest, message))
    }

    /// Makes the project unless an earlier try did, whose reply may have been lost. Returns its id once it is ready.
    pub async fn ensure_project(&self, name: &str, postgres_major: u32) -> Result<String, ApiError> {
        #[derive(Deserialize)]
        struct Created {
            project: Named,
            operations: Vec<Operation>,
        }
        let organization = self.organization().await?;
        let (id, operations) = match self.find(name, &organization).await? {
            Some(id) => {
                let Operations { operations } = self.send(self.get(&["projects", &id, "operations"])).await?;
                (id, operations.into_iter().filter(|it| it.status != "error").collect())
            }
            None => {
                let project = json!({
                    "name": name,
                    "org_id": organization,
                    "pg_version": postgres_major,
                    "store_passwords": true,
                    "branch": { "role_name": self.names.role, "database_name": self.names.role },
                });
                let request = self.request(Method::POST, &["projects"]).json(&json!({ "project": project }));
                let Created { project, operations } = self.send(request).await?;
                (project.id, operations)
            }
        };
        for operation in operations {
            self.wait_for_operation(&id, operation).await?;
        }
        Ok(id)
    }

    /// The project's host and password. Neon's API learns of each rename, so the request must name a database
    /// that exists now. Any will do: they share the host and the role.
    pub async fn connection_uri(&self, project: &str) -> Result<Url, ApiError> {
        let mut first_error = None;
        for database in self.names.databases {
            match self.uri_of(project, database).await {
                Ok(uri) => return Ok(uri),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.expect("there is at least one name"))
    }

    async fn uri_of(&self, project: &str, database: &str) -> Result<Url, ApiError> {
        #[derive(Deserialize)]
        struct Connection {
            uri: Url,
        }
        let names = [("role_name", self.names.role), ("database_name", database), ("pooled", "false")];
        let request = self.get(&["projects", project, "connection_uri"]).query(&names);
        self.send(request).await.map(|Connection { uri }| uri)
    }

    async fn find(&self, name: &str, organization: &str) -> Result<Option<String>, ApiError> {
        #[derive(Deserialize)]
        struct Page {
            projects: Vec<Named>,
            pagination: Option<Pagination>,
        }
        #[derive(Deserialize)]
        struct Pagination {
            cursor: String,
        }
        let mut cursor = None;
        loop {
            let request = self.get(&["projects"]).query(&[("search", name), ("org_id", organization)]);
            let page: Page = self.send(request.query(&[("cursor", &cursor)])).await?;
            // The search matches parts of names too.
            if let Some(project) = page.projects.iter().find(|project| project.name == name) {
                return Ok(Some(project.id.clone()));
            }
            let next = page.pagination.map(|it| it.cursor);
            if page.projects.is_empty() || next.is_none() || next == cursor {
                return Ok(None);
            }
            cursor = next;
        }
    }

    async fn wait_for_operation(&self, project: &str, mut operation: Operation) -> Result<(), ApiError> {
        #[derive(Deserialize)]
        struct Current {
            operation: Operation,
        }
        let mut pause = FIRST_PAUSE;
        // One that has "failed" may be tried again by Neon, as its `retry_at` shows.
        while !["finished", "skipped"].contains(&operation.status.as_str()) {
            let Operation { id, status, error } = operation;
            if ["error", "cancelled"].contains(&status.as_str()) || !self.pause(&mut pause).await {
                let why = error.unwrap_or(format!("its status is \"{status}\""));
                return Err(failed(format!("Neon did not get the project ready: {why:.300}. Try again.")));
            }
            Current { operation } = self.send(self.get(&["projects", project, "operations", &id])).await?;
        }
        Ok(())
    }

    /// Tries again for as long as Neon says that it is busy and has done nothing.
    async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, ApiError> {
        let unreachable = |error: reqwest::Error| {
            failed(format!("Neon gave no usable answer: {}. Try again.", root_cause(&error.without_url())))
        };
        let mut pause = FIRST_PAUSE;
        loop {
            let attempt =
                request.try_clone().ok_or_else(|| failed("The Neon API key is malformed.".into()))?;
            let left = self.deadline.saturating_duration_since(Instant::now());
            let response = attempt.timeout(left).send().await.map_err(unreachable)?;
            if response.status().is_success() {
                return response.json().await.map_err(unreachable);
            }
            let is_busy =
                [StatusCode::LOCKED, StatusCode::TOO_MANY_REQUESTS, StatusCode::SERVICE_UNAVAILABLE];
            let asked =
                response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse::<u32>().ok());
            pause = asked.map_or(pause, |seconds| pause.max(Duration::from_secs(seconds.into())));
            if !is_busy.contains(&response.status()) || !self.pause(&mut pause).await {
                return Err(refusal(response).await);
            }
        }
    }

    /// Sleeps, and makes the next pause longer. False if there is no time left for that.
    async fn pause(&self, pause: &mut Duration) -> bool {
        let has_time = Instant::now() + *pause < self.deadline;
        if has_time {
            sleep(std::mem::replace(pause, LONGEST_PAUSE.min(*pause * 2))).await;
        }
        has_time
    }

    fn get(&self, path: &[&str]) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        self.client.request(method, url).bearer_auth(self.account.api_key.reveal())
    }
}

async fn refusal(response: Response) -> ApiError {
    #[derive(Deserialize)]
    struct GeneralError {
        message: String,
    }
    let status = response.status();
    if status == StatusCode::UNAUTHORIZED {
        return ApiError::new(
            ErrorCode::BadRequest,
            "Neon turned down the API key. Make a new one in its console.",
        );
    }
    let said =
        response.json().await.map_or(String::new(), |GeneralError { message }| format!(": {message:.300}"));
    failed(format!("Neon answered {status}{}.", said.trim_end_matches('.')))
}

pub fn failed(message: String) -> ApiError {
    ApiError::new(ErrorCode::DatabaseFailed, message)
}
