//! Settings of the server's machine that every sandbox inherits, whatever its back end.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use url::Url;

/// Each certificate variable on the host, and the variables in the sandbox that point to a copy of its file.
pub const CERTIFICATES: [(&str, &[&str]); 2] = [
    ("NODE_EXTRA_CA_CERTS", &["NODE_EXTRA_CA_CERTS"]),
    ("SSL_CERT_FILE", &["SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"]),
];

/// The registry that the host's npm uses, without credentials. Sandboxes use it too.
pub fn npm_registry() -> Option<Url> {
    static REGISTRY: LazyLock<Option<Url>> =
        LazyLock::new(|| configured_registry().or_else(default_registry));
    REGISTRY.clone()
}

fn default_registry() -> Option<Url> {
    // Run outside any project, so that no project's .npmrc applies.
    let asked = Command::new("npm").args(["config", "get", "registry"]).current_dir("/").output().ok()?;
    without_credentials(String::from_utf8_lossy(&asked.stdout).trim())
}

/// Reads npm's configuration directly, because npm refuses to print a URL that holds a password.
fn configured_registry() -> Option<Url> {
    let setting = |name: &str| {
        let found = std::env::vars_os().find(|(variable, _)| variable.eq_ignore_ascii_case(name));
        found.and_then(|(_, value)| value.into_string().ok()).filter(|value| !value.is_empty())
    };
    let user = setting("npm_config_userconfig").map(PathBuf::from);
    let user = user.or_else(|| Some(std::env::home_dir()?.join(".npmrc")));
    let global = on_path("node").and_then(|node| Some(node.ancestors().nth(2)?.join("etc/npmrc")));
    let files = [user, global, Some("/etc/npmrc".into())].into_iter().flatten();
    let from_files =
        || files.filter_map(|file| fs::read_to_string(file).ok()).find_map(|text| registry_in(&text));
    setting("npm_config_registry").and_then(|url| without_credentials(&url)).or_else(from_files)
}

fn registry_in(npmrc: &str) -> Option<Url> {
    let mut settings = npmrc.trim_start_matches('\u{feff}').lines().filter_map(|line| line.split_once('='));
    let (_, value) = settings.rfind(|(name, _)| name.trim() == "registry")?;
    without_credentials(value.split_whitespace().next()?.trim_matches(['"', '\'']))
}

fn without_credentials(url: &str) -> Option<Url> {
    let mut url = Url::parse(url).ok()?;
    url.set_username("").and(url.set_password(None)).ok()?;
    Some(url)
}

pub fn on_path(program: &str) -> Option<PathBuf> {
    which::which(program).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_registry_is_read_without_its_secrets() {
        let npmrc = "\u{feff}registry = \"https://me:secret@mirror.example/npm/\" ; ours\r\n\
                     @team:registry=https://team.example/\r\n; registry=https://old.example/\r\n";
        assert_eq!(registry_in(npmrc).unwrap().as_str(), "https://mirror.example/npm/");
        assert_eq!(registry_in("//mirror.example/:_authToken=secret"), None);
    }
}
