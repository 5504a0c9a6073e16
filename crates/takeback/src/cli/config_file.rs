//! The config file supplies the defaults of flags, so a variable beats it and a flag beats both.
//! Its `[agents.NAME]` tables are not flags: they describe agents.

use std::{env, fs, io, path::PathBuf};

use anyhow::{Context, Result, bail};
use clap::Command;
use takeback_client::xdg;
use takeback_turn::Agents;
use toml::{Table, Value};

pub const VARIABLE: &str = "TAKEBACK_CONFIG";

pub fn apply(cli: Command) -> Result<(Command, Agents)> {
    let named = named_on_command_line().or_else(|| env::var_os(VARIABLE).map(PathBuf::from));
    let Some(path) = named.clone().or_else(|| Some(xdg("XDG_CONFIG_HOME", ".config")?.join("config.toml")))
    else {
        return apply_bytes(cli, Vec::new());
    };
    let context = || format!("the config file {}", path.display());
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && named.is_none() => Vec::new(),
        read => read.with_context(context)?,
    };
    apply_bytes(cli, bytes).with_context(context)
}

fn apply_bytes(cli: Command, bytes: Vec<u8>) -> Result<(Command, Agents)> {
    let text = String::from_utf8(bytes).ok().context("it is not UTF-8. Save it as UTF-8")?;
    let mut settings: Table = text.trim_start_matches('\u{feff}').parse()?;
    let agents = match settings.remove("agents") {
        None => Table::new(),
        Some(Value::Table(agents)) => agents,
        Some(_) => bail!("`agents` takes one table for each agent, such as [agents.mine]"),
    };
    let cli = settings.into_iter().try_fold(cli, |cli, (key, value)| set_default(cli, &key, value))?;
    Ok((cli, Agents::new(agents)?))
}

fn set_default(cli: Command, key: &str, value: Value) -> Result<Command> {
    let id = key.replace('-', "_");
    let takes_it =
        |command: &Command| command.get_arguments().any(|arg| arg.get_id() == &id && arg.get_env().is_some());
    if !cli.get_subcommands().any(takes_it) {
        bail!("`{key}` is no setting. The keys are the flags that `takeback serve --help` lists");
    }
    let values = match value {
        Value::Array(values) => values,
        Value::Table(_) => bail!("`{key}` takes a value, not a table"),
        value => vec![value],
    };
    let values: Vec<_> =
        values.iter().map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)).collect();
    Ok(cli.mut_subcommands(|command| match takes_it(&command) {
        true => command.mut_arg(&id, |arg| arg.default_values(&values)),
        false => command,
    }))
}

/// Finds `--config` without clap, which cannot parse anything until the file has supplied its defaults.
fn named_on_command_line() -> Option<PathBuf> {
    let mut args = env::args_os();
    while let Some(arg) = args.next() {
        match arg.to_str().and_then(|arg| arg.strip_prefix("--config")) {
            Some("") => return args.next().map(PathBuf::from),
            Some(rest) if rest.starts_with('=') => return Some(rest[1..].into()),
            _ => {}
        }
    }
    None
}
