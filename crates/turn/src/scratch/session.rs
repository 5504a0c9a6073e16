//! When a turn's scratch copy is made, made again and thrown away.

use std::{io, sync::Arc};

use takeback_app::App;
use takeback_proto::{
    EventKind, guest::layout::DEV_PORT, inspect::Outcome, random_name, scratch::Destination,
};
use takeback_sandbox::{Guest, ProcessHandle, Recipe};
use tokio::sync::{Mutex, OnceCell};
use tokio_util::sync::CancellationToken;

use super::{
    data::{DatabaseCopy, FolderCopy},
    dev_server,
    environment::names_a_service,
    routes::Routes,
    script::{failure, run, script},
};

/// The copy of the project stays, since its packages take long to copy.
const REMOVE_DATA: &str =
    r#"cd "$SCRATCH"; chmod -R u+rwX data 2>/dev/null || true; rm -rf data database replay"#;

/// The scratch copy of an app's running turn.
#[derive(Default)]
struct Current(parking_lot::Mutex<Option<Arc<Scratch>>>);

/// Nothing is copied until the first request or check needs it.
pub(crate) struct Scratch {
    guest: Guest,
    recipe: OnceCell<Recipe>,
    parts: Mutex<Parts>,
    /// Whether the chat has said that there is no copy.
    has_warned: OnceCell<()>,
    ended: CancellationToken,
}

#[derive(Default)]
struct Parts {
    /// Tells services one copy from the next. `None` until something is made.
    id: Option<String>,
    database: Option<DatabaseCopy>,
    folder: Option<FolderCopy>,
    routes: Option<Routes>,
    dev_server: Option<ProcessHandle>,
    /// The app's variables when the servers started.
    variables: Vec<(String, String)>,
    /// How many of the agent's commands had finished at the last refresh.
    commands_seen: usize,
    /// Why the last refresh failed. It is not tried again until the agent has done something.
    failure: Option<String>,
    /// The checks keep one copy from start to end.
    is_for_checks: bool,
}

/// Where the dev server should send a request from the turn. The copy is up to date when this returns.
pub async fn scratch_destination(app: &Arc<App>) -> Destination {
    let Some(scratch) = Scratch::of(app) else {
        let Some(guest) = app.guest_if_running() else { return Destination::Nowhere };
        let recipe = recipe_of(app).await;
        return if keeps_data(app, &guest, &recipe).await { Destination::Nowhere } else { Destination::App };
    };
    // In a task of its own, so that a client that hangs up leaves nothing half made.
    let app = app.clone();
    let answer =
        tokio::spawn(async move { scratch.ended.run_until_cancelled(scratch.destination(&app)).await });
    answer.await.ok().flatten().unwrap_or(Destination::Nowhere)
}

/// Like the dev server, the copy uses head's recipe.
async fn recipe_of(app: &Arc<App>) -> Recipe {
    let head = app.record().position.head;
    app.recipe(head).await
}

/// Whether a request to the app's server could change anything that a copy protects.
async fn keeps_data(app: &App, guest: &Guest, recipe: &Recipe) -> bool {
    if recipe.own_dev_server().is_none() {
        return Routes::are_in(guest, &recipe.layout.app_dir()).await;
    }
    app.record().data.has_database
        || names_a_service(&app.environment())
        || dev_server::uses_data_folder(guest).await
}

impl Scratch {
    pub fn begin(app: &App, guest: &Guest) -> Arc<Self> {
        let scratch = Arc::new(Self {
            guest: guest.clone(),
            recipe: OnceCell::new(),
            parts: Mutex::default(),
            has_warned: OnceCell::new(),
            ended: CancellationToken::new(),
        });
        *app.state::<Current>().0.lock() = Some(scratch.clone());
        scratch
    }

    /// That of the running turn.
    pub fn of(app: &App) -> Option<Arc<Self>> {
        app.state::<Current>().0.lock().clone()
    }

    pub async fn end(&self, app: &App) {
        app.state::<Current>().0.lock().take();
        self.ended.cancel();
        self.discard(&mut *self.parts.lock().await).await;
    }

    /// Runs `checks` on a fresh copy, which is the checks' until [`Self::end_checks`]. If the app has the template's server side, it
    /// also gives how the schema differs from the database, and which routes failed for the checks' pages.
    pub async fn check<T>(&self, app: &Arc<App>, checks: impl Future<Output = T>) -> (T, Option<Outcome>) {
        let mut parts = self.parts.lock().await;
        self.discard(&mut parts).await;
        parts.is_for_checks = true;
        let prepare = async move {
            let folder = self.recipe(app).await.layout.app_dir();
            if !Routes::are_in(&self.guest, &folder).await {
                return None;
            }
            Some(self.begin_data_check(app, &mut parts).await)
        };
        // A page waits only seconds for its requests, and a hosted database may take longer to copy.
        let is_slow = app.record().is_hosted();
        let (begun, checked) =
            if is_slow { (prepare.await, checks.await) } else { tokio::join!(prepare, checks) };

        let mut parts = self.parts.lock().await;
        let outcome = match (begun, &mut parts.routes) {
            (Some(Ok(())), Some(routes)) => Some(routes.finish_check().await),
            (Some(Ok(())), None) => Some(Err(io::Error::other("Its scratch server has ended."))),
            (Some(Err(error)), _) => Some(Err(error)),
            (None, _) => None,
        };
        let skipped = |error| Outcome::Skipped {
            reason: format!("The app's server side could not be checked. {error}"),
        };
        (checked, outcome.map(|outcome| app.scrubber().all(outcome.unwrap_or_else(skipped))))
    }

    /// Takes back what the checks have done to their copy. The error says why there is no copy.
    pub async fn start_over(&self, app: &Arc<App>) -> Result<(), String> {
        let mut parts = self.parts.lock().await;
        // Starting the template's routes takes most of a second, and having them forget takes none.
        let can_keep_routes = self.recipe(app).await.own_dev_server().is_none() && parts.failure.is_none();
        if let Some(routes) = parts.routes.as_mut().filter(|_| can_keep_routes)
            && routes.forget().await.is_ok()
        {
            if let Some(database) = parts.database.take() {
                database.process.kill().await;
            }
            parts.folder = None;
            return self
                .copy_data(app, &mut parts)
                .await
                .map_err(|error| app.scrubber().all(error.to_string()));
        }
        self.discard(&mut parts).await;
        parts.is_for_checks = true;
        drop(parts);
        match self.destination(app).await {
            Destination::OnlyReads { why } => Err(why),
            _ => Ok(()),
        }
    }

    pub async fn end_checks(&self) {
        self.discard(&mut *self.parts.lock().await).await;
    }

    /// The end of what the copy's server has printed.
    pub async fn server_log(&self) -> String {
        let parts = self.parts.lock().await;
        match (&parts.dev_server, &parts.routes) {
            (Some(_), _) => dev_server::log(&self.guest).await,
            (None, routes) => routes.as_ref().map(Routes::log).unwrap_or_default(),
        }
    }

    /// What `psql` prints for this SQL in the copy of the database.
    pub async fn query(&self, app: &Arc<App>, sql: &str) -> Result<String, String> {
        if !app.record().data.has_database {
            return Err("The app has no database.".into());
        }
        self.refresh(app, &mut *self.parts.lock().await, false).await.map_err(|error| error.to_string())?;
        DatabaseCopy::query(&self.guest, sql).await
    }

    async fn begin_data_check(&self, app: &Arc<App>, parts: &mut Parts) -> io::Result<()> {
        let refreshed = self.refresh(app, parts, true).await;
        parts.failure = refreshed.as_ref().err().map(|error| app.scrubber().all(error.to_string()));
        refreshed?;
        parts.routes.as_mut().expect("they were asked for").begin_check().await
    }

    async fn destination(&self, app: &Arc<App>) -> Destination {
        let (mut parts, recipe) = (self.parts.lock().await, self.recipe(app).await);
        if parts.id.is_none() && !keeps_data(app, &self.guest, recipe).await {
            return Destination::App;
        }
        if parts.failure.is_none() || parts.commands_seen != app.authors.commands.finished().len() {
            let served = self.serve(app, &mut parts, recipe).await;
            parts.failure = served.err().map(|error| app.scrubber().all(error.to_string()));
        }
        let Some(why) = parts.failure.clone() else { return Destination::Copy };
        let message = format!(
            "The app could not be tried on a copy of its data. {why} Tests can read the real data, but their \
             requests to change it are refused."
        );
        self.has_warned.get_or_init(|| app.tell_async(EventKind::Notice { message })).await;
        Destination::OnlyReads { why }
    }

    async fn serve(&self, app: &Arc<App>, parts: &mut Parts, recipe: &Recipe) -> io::Result<()> {
        let own_command = recipe.own_dev_server();
        let server = match own_command {
            Some(_) => parts.dev_server.as_ref(),
            None => parts.routes.as_ref().map(|routes| &routes.process),
        };
        if let Some(server) = server.filter(|server| server.has_exited()) {
            if parts.commands_seen == app.authors.commands.finished().len() {
                return Err(io::Error::other(format!(
                    "Its server ended: {}",
                    failure(&server.stderr_tail())
                )));
            }
            parts.stop_servers().await;
        }
        let id = self.refresh(app, parts, own_command.is_none()).await?;
        if let Some(command) = own_command {
            let running = parts.dev_server.take();
            parts.dev_server =
                Some(dev_server::refresh(&self.guest, running, command, &parts.variables, &id).await?);
        }
        Ok(())
    }

    /// Makes each copy that is missing or outdated, and gives the id. Servers that used an old one are stopped.
    async fn refresh(&self, app: &Arc<App>, parts: &mut Parts, wants_routes: bool) -> io::Result<String> {
        let (guest, id) = (&self.guest, parts.id.get_or_insert_with(|| random_name(16)).clone());
        let finished = app.authors.commands.finished().len();
        let command_ran = std::mem::replace(&mut parts.commands_seen, finished) != finished;
        if !parts.is_for_checks {
            if let Some(database) = &parts.database
                && database.is_outdated(guest, command_ran).await
            {
                database.process.kill().await;
                parts.database = None;
            }
            if let Some(folder) = parts.folder.as_ref().filter(|_| command_ran)
                && folder.is_outdated(guest, &app.authors.commands).await
            {
                parts.folder = None;
            }
        }
        let variables = app.environment();
        if parts.lacks_database(app)
            || parts.folder.is_none()
            || (variables != parts.variables && !parts.is_for_checks)
        {
            parts.stop_servers().await;
            parts.variables = variables;
        }
        // They load Vite while the data is copied.
        if wants_routes && parts.routes.is_none() {
            let recipe = self.recipe(app).await;
            // Beside an app's own dev command they serve only the `data` check.
            let port = if recipe.own_dev_server().is_some() { 0 } else { DEV_PORT };
            parts.routes =
                Some(Routes::start(guest, &recipe.layout.app_dir(), port, &parts.variables, &id).await?);
        }
        self.copy_data(app, parts).await.map(|()| id)
    }

    /// Makes the copies that are missing.
    async fn copy_data(&self, app: &App, parts: &mut Parts) -> io::Result<()> {
        let (guest, needs_database, is_hosted) =
            (&self.guest, parts.lacks_database(app), app.record().is_hosted());
        let Parts { database, folder, .. } = parts;
        let copy_database = async {
            if needs_database {
                *database = Some(DatabaseCopy::make(guest, is_hosted).await?);
            }
            io::Result::Ok(())
        };
        let copy_folder = async {
            if folder.is_none() {
                *folder = Some(FolderCopy::make(guest).await?);
            }
            io::Result::Ok(())
        };
        let (database, folder) = tokio::join!(copy_database, copy_folder);
        database.and(folder)
    }

    async fn discard(&self, parts: &mut Parts) {
        let mut old = std::mem::take(parts);
        old.stop_servers().await;
        if let Some(database) = old.database {
            database.process.kill().await;
        }
        if old.id.is_some() {
            // What stays behind is removed before the next copy is made.
            run(&self.guest, script(REMOVE_DATA)).await.ok();
        }
    }

    async fn recipe(&self, app: &Arc<App>) -> &Recipe {
        self.recipe.get_or_init(|| recipe_of(app)).await
    }
}

impl Parts {
    fn lacks_database(&self, app: &App) -> bool {
        app.record().data.has_database && self.database.is_none()
    }

    async fn stop_servers(&mut self) {
        for server in
            [self.routes.take().map(|routes| routes.process), self.dev_server.take()].into_iter().flatten()
        {
            server.kill().await;
        }
    }
}
