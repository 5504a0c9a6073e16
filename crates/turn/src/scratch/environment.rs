//! Pointing a scratch server at the copy, in place of the app's data and services.

use takeback_proto::{
    guest::layout::{DATABASE_PORT, GATEWAY_PORT, OWN_APP_PATH},
    scratch::{PATH, PORT_OFFSET, SCRATCH_VARIABLE, TURN_VARIABLE},
};
use takeback_sandbox::{Command, with_server_preload};

use super::{data::DATABASE_COPY_PORT, script::FOLDER};

pub(super) type Variables = [(String, String)];

fn services_url() -> String {
    format!("http://127.0.0.1:{GATEWAY_PORT}{OWN_APP_PATH}")
}

/// Whether the app has a service that its server calls, such as mail.
pub(super) fn names_a_service(variables: &Variables) -> bool {
    variables.iter().any(|(_, value)| value.starts_with(&services_url()))
}

/// Gives `command` the app's variables, changed for the copy with this id. A service that has no routes for
/// copies answers 404 at its new address, so no call has an effect in the world.
pub(super) fn on_copy(mut command: Command, variables: &Variables, copy: &str) -> Command {
    let database = |port| format!("@127.0.0.1:{port}/");
    let moved = |value: &String| match value.strip_prefix(&services_url()) {
        Some(service) => format!("{}{PATH}/{copy}{service}", services_url()),
        None => value.replace(&database(DATABASE_PORT), &database(DATABASE_COPY_PORT)),
    };
    command.env.extend(variables.iter().map(|(name, value)| (name.clone(), moved(value))));
    let command = command
        .env("BASH_ENV", "")
        .env("PGPORT", DATABASE_COPY_PORT.to_string())
        .env("DATA_DIR", format!("{FOLDER}/data"))
        .env("TAKEBACK_PORT_OFFSET", PORT_OFFSET.to_string())
        .env(SCRATCH_VARIABLE.0, SCRATCH_VARIABLE.1)
        // What it asks of the dev server, as a front end does of its back end, comes back to the copy.
        .env(TURN_VARIABLE.0, TURN_VARIABLE.1);
    with_server_preload(command, "scratch-server", include_str!("relocate.cjs"))
}
