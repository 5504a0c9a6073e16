//! What a secret may be called.

use takeback_error::Result;
use takeback_proto::limits::MAX_NAME_CHARS;

use super::error::SecretError;

/// Vite and similar tools build variables with these prefixes into the page.
const PUBLIC_PREFIXES: [&str; 6] =
    ["VITE_", "PUBLIC_", "NEXT_PUBLIC_", "NUXT_PUBLIC_", "EXPO_PUBLIC_", "REACT_APP_"];

/// The sandbox or a program in it uses these variables. A final `*` stands for any ending.
const RESERVED: &str = "PATH HOME USER SHELL PWD TMPDIR TERM LANG LC_* ENV IFS BASH_* SHELLOPTS PROMPT_COMMAND LD_* \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_* CHROMIUM NPM_CONFIG_* GIT_CONFIG* GIT_DIR \
    NODE_ENV NODE_OPTIONS NODE_PATH NODE_EXTRA_CA_CERTS NODE_USE_ENV_PROXY NODE_TLS_REJECT_UNAUTHORIZED \
    DATABASE_URL PGHOST PGPORT PGUSER PGPASSWORD PGDATABASE PGDATA TAKEBACK_*";

/// Returns the name, trimmed, if a secret may have it.
pub fn check(name: &str) -> Result<String> {
    let (name, upper) = (name.trim(), name.trim().to_ascii_uppercase());
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !is_plain || name.len() > MAX_NAME_CHARS || !name.starts_with(|first: char| !first.is_ascii_digit()) {
        return Err(SecretError::InvalidName.into());
    }
    if let Some(prefix) = PUBLIC_PREFIXES.into_iter().find(|prefix| upper.starts_with(*prefix)) {
        return Err(SecretError::PublicName { prefix }.into());
    }
    let matches =
        |pattern: &str| pattern.strip_suffix('*').map_or(upper == pattern, |start| upper.starts_with(start));
    if RESERVED.split_whitespace().any(matches) {
        return Err(SecretError::ReservedName { name: name.into() }.into());
    }
    Ok(name.into())
}

#[cfg(test)]
mod tests {
    use super::check;

    #[test]
    fn names_that_would_leak_or_break_something_are_refused() {
        for name in ["STRIPE_KEY", " token\n", "_X1", "PATHFINDER_KEY", "NODE_AUTH_TOKEN"] {
            assert_eq!(check(name).unwrap(), name.trim());
        }
        for (name, why) in [
            ("", "letters, digits"),
            ("1ST", "letters, digits"),
            ("A=B", "letters, digits"),
            ("VITE_KEY", "visitor"),
            ("PATH", "sandbox itself"),
            ("https_proxy", "sandbox itself"),
            ("LD_PRELOAD", "sandbox itself"),
        ] {
            assert!(check(name).unwrap_err().to_string().contains(why), "{name}");
        }
    }
}
