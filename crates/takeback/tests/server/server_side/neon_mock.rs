//! Neon on loopback: the routes of its OpenAPI file that we use, in front of a real PostgreSQL.
//!
//! As at Neon, the app's role is no superuser, and logs in by SCRAM over TLS only.

use std::{
    collections::{HashMap, VecDeque},
    fs,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::{Command, Stdio},
    sync::Arc,
};

use axum::{
    Json, Router,
    extract::{Query, Request, State},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use http::StatusCode;
use parking_lot::Mutex;
use serde_json::{Value, json};
use takeback_testkit::harness::eventually;
use tempfile::TempDir;
use tokio::net::TcpListener;

pub const KEY: &str = "napi_dummy_key";
pub const PASSWORD: &str = "npg_dummy/password";
const ORGANIZATION: &str = "org-dummy-1";
const PROJECT: &str = "dummy-project-1";
const OPERATION: &str = "a07f8772-1877-4da9-a939-3a3ae62d1d8d";
const PORT: u16 = 15_432;
const PAGE: usize = 10;

pub struct NeonMock {
    pub url: String,
    pub state: Shared,
    _postgres: tokio::process::Child,
    dir: TempDir,
}

type Shared = Arc<Mutex<Account>>;

#[derive(Default)]
pub struct Account {
    /// What each request to make a project asked for.
    pub created: Vec<Value>,
    /// The next requests whose method and path contain these words fail with these statuses.
    pub failures: VecDeque<(&'static str, u16)>,
    /// What the project's one operation reports, each time that it is asked.
    statuses: VecDeque<&'static str>,
    host: String,
}

impl NeonMock {
    pub async fn start() -> Self {
        let host = format!("127.{}.{}.{}", fastrand::u8(1..), fastrand::u8(..), fastrand::u8(1..255));
        let dir = TempDir::new().unwrap();
        let made = rcgen::generate_simple_self_signed([host.clone()]).unwrap();
        fs::write(dir.path().join("cert"), made.cert.pem()).unwrap();
        fs::write(dir.path().join("key"), made.signing_key.serialize_pem()).unwrap();
        fs::set_permissions(dir.path().join("key"), fs::Permissions::from_mode(0o600)).unwrap();
        let script = format!(
            "initdb -U cloud_admin -E UTF8 --locale C.UTF-8 --no-sync data
             printf 'host all cloud_admin all trust\\nhostssl all all all scram-sha-256\\n' > data/pg_hba.conf
             exec postgres -D data -h {host} -p {PORT} -k '' -F -l -c ssl_cert_file=../cert -c ssl_key_file=../key"
        );
        // PostgreSQL refuses to run as root. bubblewrap also ends all its processes with the test.
        let postgres = tokio::process::Command::new("bwrap")
            .args(
                "--dev-bind / / --unshare-user --uid 65534 --unshare-pid --die-with-parent sh -ec".split(' '),
            )
            .arg(script)
            .env("PATH", path_with_postgres())
            .current_dir(dir.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        eventually("the mock's PostgreSQL is up", async || psql(&host, "postgres", "select").ok()).await;

        let statuses = ["scheduling", "running", "failed", "running", "finished"].into();
        let state = Arc::new(Mutex::new(Account { host, statuses, ..Account::default() }));
        let organizations = json!({ "organizations": [{ "id": ORGANIZATION, "name": "Dummy" }] });
        let routes = Router::new()
            .route("/users/me/organizations", get(async || Json(organizations)))
            .route("/projects", get(list_projects).post(create_project))
            .route(&format!("/projects/{PROJECT}/operations"), get(list_operations))
            .route(&format!("/projects/{PROJECT}/operations/{OPERATION}"), get(get_operation))
            .route(&format!("/projects/{PROJECT}/connection_uri"), get(connection_uri))
            .layer(middleware::from_fn_with_state(state.clone(), admit))
            .with_state(state.clone());
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/api/v2", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().nest("/api/v2", routes)).into_future());
        Self { url, state, _postgres: postgres, dir }
    }

    /// Otherwise the project's first operation fails, to be tried again.
    pub fn succeed_at_once(&self) {
        self.state.lock().statuses = ["running", "finished"].into();
    }

    /// A file of the machine's root certificates and the mock's own.
    pub fn roots(&self) -> PathBuf {
        let usual = std::env::var("SSL_CERT_FILE").unwrap_or("/etc/ssl/certs/ca-certificates.crt".into());
        let pems = [usual.into(), self.dir.path().join("cert")]
            .map(|file: PathBuf| fs::read(file).unwrap_or_default());
        let roots = self.dir.path().join("roots");
        fs::write(&roots, pems.join(&b'\n')).unwrap();
        roots
    }

    /// Runs SQL directly, as another client of the hosted database would.
    pub fn sql(&self, sql: &str) -> String {
        psql(&self.state.lock().host, "app", sql).unwrap()
    }

    /// Leaves the app's database as the project's only one, under another name.
    pub fn rename_database(&self, to: &str) {
        let host = self.state.lock().host.clone();
        for sql in [
            "drop database if exists takeback_staged (force)",
            "drop database if exists takeback_leaving (force)",
            &format!("alter database app rename to {to}"),
        ] {
            psql(&host, "postgres", sql).unwrap();
        }
    }
}

fn path_with_postgres() -> String {
    let installed = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten().map(|it| it.path());
    format!("{}/bin:{}", installed.max().unwrap_or_default().display(), std::env::var("PATH").unwrap())
}

fn psql(host: &str, database: &str, sql: &str) -> Result<String, String> {
    let url = format!("postgres://cloud_admin@{host}:{PORT}/{database}");
    let output = Command::new("psql")
        .args(["-XAt", "-c", sql, &url])
        .env("PATH", path_with_postgres())
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap().trim().to_owned();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn general_error(status: u16, message: &str) -> Response {
    let body = Json(json!({ "request_id": "dummy", "code": "", "message": message }));
    (StatusCode::from_u16(status).unwrap(), body).into_response()
}

async fn admit(State(state): State<Shared>, request: Request, next: Next) -> Response {
    if request.headers()["authorization"] != format!("Bearer {KEY}") {
        return general_error(401, "supplied credentials do not pass authentication");
    }
    let line = format!("{} {}", request.method(), request.uri().path());
    let failure = state.lock().failures.pop_front_if(|(words, _)| line.contains(*words));
    match failure {
        Some((_, 429)) => ([("retry-after", "1")], general_error(429, "too many requests")).into_response(),
        Some((_, status)) => general_error(status, "it did not work this time"),
        None => next.run(request).await,
    }
}

/// The search matches a page and a half of other projects, which come first.
async fn list_projects(
    State(state): State<Shared>,
    Query(query): Query<HashMap<String, String>>,
) -> Response {
    if query.get("org_id").is_none_or(|id| id != ORGANIZATION) {
        return general_error(400, "org_id is required");
    }
    let others = (0..PAGE * 3 / 2)
        .map(|n| json!({ "id": format!("other-{n}"), "name": format!("{}-{n}", query["search"]) }));
    let own = state.lock().created.first().map(|asked| json!({ "id": PROJECT, "name": asked["name"] }));
    let all: Vec<_> = others.chain(own).collect();
    let last_seen =
        query.get("cursor").and_then(|cursor| all.iter().position(|project| project["id"] == **cursor));
    let page: Vec<_> = all.iter().skip(last_seen.map_or(0, |index| index + 1)).take(PAGE).collect();
    let mut body = json!({ "projects": page, "applications": {}, "integrations": {} });
    if let Some(last) = page.last() {
        body["pagination"] = json!({ "cursor": last["id"] });
    }
    Json(body).into_response()
}

async fn create_project(State(state): State<Shared>, Json(mut body): Json<Value>) -> Response {
    let (mut state, asked) = (state.lock(), body["project"].take());
    let version =
        psql(&state.host, "postgres", "select current_setting('server_version_num')::int / 10000").unwrap();
    if asked["org_id"] != ORGANIZATION || asked["pg_version"].as_u64() != version.parse().ok() {
        return general_error(400, &format!("this mock has only {ORGANIZATION} and PostgreSQL {version}"));
    }
    let created =
        json!({ "project": { "id": PROJECT, "name": asked["name"] }, "operations": [state.operation()] });
    state.created.push(asked);
    (StatusCode::CREATED, Json(created)).into_response()
}

async fn list_operations(State(state): State<Shared>) -> Json<Value> {
    Json(json!({ "operations": [state.lock().operation()] }))
}

async fn get_operation(State(state): State<Shared>) -> Json<Value> {
    Json(json!({ "operation": state.lock().operation() }))
}

/// Neon's control plane is told of each database that is made, renamed or dropped, and knows no others.
async fn connection_uri(
    State(state): State<Shared>,
    Query(query): Query<HashMap<String, String>>,
) -> Response {
    let (role, password, database) =
        (&query["role_name"], PASSWORD.replace('/', "%2F"), &query["database_name"]);
    let host = &state.lock().host;
    let known = psql(host, "postgres", "select datname from pg_database where datdba::regrole::text = 'app'");
    if !known.unwrap().lines().any(|name| name == database) {
        return general_error(404, "database not found");
    }
    let uri = format!("postgresql://{role}:{password}@{host}:{PORT}/{database}?sslmode=require");
    Json(json!({ "uri": uri })).into_response()
}

impl Account {
    /// Advances the project's one operation. The role and the database exist only once it has finished.
    fn operation(&mut self) -> Value {
        let status = self.statuses.pop_front();
        if status == Some("finished") {
            let name = |field: &str| self.created[0]["branch"][field].as_str().unwrap().to_owned();
            let (role, database) = (name("role_name"), name("database_name"));
            let roles = format!(
                "create role neon_superuser in role pg_monitor, pg_signal_backend;
                 create role {role} login createdb createrole bypassrls password '{PASSWORD}' in role neon_superuser"
            );
            psql(&self.host, "postgres", &roles).unwrap();
            psql(&self.host, "postgres", &format!("create database {database} owner {role}")).unwrap();
        }
        let status = status.unwrap_or("finished");
        json!({ "id": OPERATION, "project_id": PROJECT, "action": "create_timeline", "status": status })
    }
}
