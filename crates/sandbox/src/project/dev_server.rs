//! Starting a sandbox's dev server, and asking whether it serves the app.

use std::time::Duration;

use serde_json::json;
use takeback_error::Result;
use takeback_proto::{
    guest::layout::{DEV_PORT, GATEWAY_PORT, OWN_APP_PATH},
    scratch,
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    time::{sleep, timeout},
};

use super::node_script::{node_file, with_server_preload};
use crate::{Command, Guest, Service, ServiceState, recipe::Recipe, sandbox::Sandbox};

pub const DEV_SERVER: &str = "dev";

/// Next.js compiles its first page when that is asked for.
const FIRST_PAGE_WITHIN: Duration = Duration::from_secs(120);
/// Covers a few redirects, and errors that pass once the dev server has bundled its packages.
const MAX_PAGE_REQUESTS: usize = 4;
const MAX_REPLY_BYTES: u64 = 1 << 20;

impl Sandbox {
    pub async fn start_dev_server(&self, recipe: &Recipe, env: Vec<(String, String)>) -> Result<()> {
        let vite = || vite_command().cwd(recipe.layout.app_dir());
        let command = Command { env, ..recipe.own_dev_server().unwrap_or_else(vite) };
        let command = diverting(command, recipe.own_dev_server().is_none());
        let may_use_another_port = !recipe.names_the_port();
        let service = Service { name: DEV_SERVER.into(), command, port: DEV_PORT, may_use_another_port };
        Ok(self.guest.start_service(service).await?)
    }

    /// An open port is not enough: Vite opens it once, just to see that it is free, before it serves on it.
    pub async fn until_dev_server_answers(&self) {
        timeout(Duration::from_secs(10), self.ask_dev_server("/", "text/x-vite-ping")).await.ok();
    }

    /// Asks for the app's first page as a browser would. The error is a sentence for the maker.
    pub async fn check_first_page(&self) -> Result<(), String> {
        let (mut path, mut result) = ("/".to_owned(), Ok(()));
        for _ in 0..MAX_PAGE_REQUESTS {
            let Ok(Some(reply)) = timeout(FIRST_PAGE_WITHIN, self.ask_dev_server(&path, "text/html")).await
            else {
                return Err(format!("The app's server has started, but does not answer at {path}."));
            };
            let head = reply.lines().take_while(|line| !line.is_empty());
            let location = head
                .filter_map(|line| line.split_once(": "))
                .find(|(name, _)| name.eq_ignore_ascii_case("location"));
            match (reply.split(' ').nth(1).and_then(|status| status.parse().ok()), location) {
                (Some(300..400), Some((_, to))) if to.starts_with('/') && !to.starts_with("//") => {
                    path = to.into()
                }
                (Some(404), _) => {
                    return Err(format!("The app's server has started, but has no page at {path} (404)."));
                }
                (Some(status @ 500..), _) => {
                    result = Err(format!(
                        "The app's server has started, but answers {path} with an error ({status})."
                    ));
                    sleep(Duration::from_millis(300)).await;
                }
                _ => return Ok(()),
            }
        }
        result
    }

    /// The status of a GET. `None` if the server ended instead of answering.
    pub async fn status_at(&self, path: &str) -> Option<u16> {
        self.ask_dev_server(path, "*/*").await?.split(' ').nth(1)?.parse().ok()
    }

    /// Sends a GET, and repeats it until there is an answer or the dev server is no longer ready.
    pub(crate) async fn ask_dev_server(&self, path: &str, accept: &str) -> Option<String> {
        let request = format!(
            "GET {path} HTTP/1.1\r\nHost: localhost\r\nAccept: {accept}\r\nConnection: close\r\n\r\n"
        );
        let ask = async |request: String| {
            let (mut server, mut reply) = (self.guest.connect_port(DEV_PORT).await.ok()?, Vec::new());
            server.write_all(request.as_bytes()).await.ok()?;
            server.take(MAX_REPLY_BYTES).read_to_end(&mut reply).await.ok().filter(|&bytes| bytes > 0)?;
            Some(String::from_utf8_lossy(&reply).into_owned())
        };
        while is_dev_server_ready(&self.guest) {
            if let Some(reply) = ask(request.clone()).await {
                return Some(reply);
            }
            sleep(Duration::from_millis(5)).await;
        }
        None
    }
}

pub fn is_dev_server_ready(guest: &Guest) -> bool {
    *guest.watch_service(DEV_SERVER).borrow() == ServiceState::Ready
}

/// Has the dev server pass a turn's own requests to the scratch copy: all of them, or only those for the routes
/// in `server/api.ts`.
fn diverting(command: Command, only_routes: bool) -> Command {
    let settings = json!({
        "url": format!("http://127.0.0.1:{GATEWAY_PORT}{OWN_APP_PATH}{}", scratch::PATH),
        "onlyRoutes": only_routes,
        "previewPort": DEV_PORT,
        "portOffset": scratch::PORT_OFFSET,
        "userAgentMark": scratch::USER_AGENT_MARK,
        "variable": format!("{}={}", scratch::TURN_VARIABLE.0, scratch::TURN_VARIABLE.1),
        "browserProfile": scratch::BROWSER_PROFILE,
    });
    with_server_preload(
        command.env("TAKEBACK_DIVERT", settings.to_string()),
        "divert",
        include_str!("divert.cjs"),
    )
}

/// Starts Vite directly. Going through npm would cost a second Node process and a tenth of a second.
fn vite_command() -> Command {
    if let Some(script) = takeback_fault::dev_server_script() {
        return Command::shell(script);
    }
    let settings = json!({ "port": DEV_PORT });
    let mut command = node_file("dev-server", include_str!("dev_server.js"), &settings);
    // The script ignores this argument. People and agents look for it in a list of processes.
    command.argv.push("node_modules/.bin/vite".into());
    command
}

/// The build writes `start.sh`, unless `npm start` is enough.
const START_PUBLISHED: &str =
    "if [[ -f .release/start.sh ]]; then bash .release/start.sh; else npm start --silent; fi";
/// A published server's log gets this and the exit code each time that the server ends by itself.
pub const EXIT_NOTICE: &str = "The server exited with code ";

impl Sandbox {
    /// Starts a published server under the dev server's name and port, so that it is supervised and logged in
    /// the same way. npm runs the `prestart` script first, which holds the migrations.
    pub async fn start_published_server(&self, env: Vec<(String, String)>) -> Result<()> {
        let script = format!(r#"{START_PUBLISHED}; code=$?; echo "{EXIT_NOTICE}$code" >&2; exit $code"#);
        let command = Command { env, ..Command::shell(script) };
        let command = command.env("NODE_ENV", "production").env("PORT", DEV_PORT.to_string());
        Ok(self
            .guest
            .start_service(Service {
                name: DEV_SERVER.into(),
                command,
                port: DEV_PORT,
                may_use_another_port: true,
            })
            .await?)
    }
}
