//! What a secret may be called.

use takeback_error::{Error, Result};
use takeback_proto::{ErrorCode, limits::MAX_NAME_CHARS};

/// Vite and its like build variables with these beginnings into the page.
const PUBLIC: [&str; 6] = ["VITE_", "PUBLIC_", "NEXT_PUBLIC_", "NUXT_PUBLIC_", "EXPO_PUBLIC_", "REACT_APP_"];

/// The sandbox, or a program in it, goes by these. A final `*` stands for any ending.
const TAKEN: &str = "PATH HOME USER SHELL PWD TMPDIR TERM LANG LC_* ENV IFS BASH_* SHELLOPTS PROMPT_COMMAND LD_* \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_* CHROMIUM NPM_CONFIG_* GIT_CONFIG* GIT_DIR \
    NODE_ENV NODE_OPTIONS NODE_PATH NODE_EXTRA_CA_CERTS NODE_USE_ENV_PROXY NODE_TLS_REJECT_UNAUTHORIZED \
    DATABASE_URL PGHOST PGPORT PGUSER PGPASSWORD PGDATABASE PGDATA TAKEBACK_*";

/// The name is never repeated in an error before it is known to be one: it may be a key in the wrong box.
pub fn check(name: &str) -> Result<String> {
    let refuse = |message: String| Err(Error::new(ErrorCode::BadRequest, message));
    let (name, upper) = (name.trim(), name.trim().to_ascii_uppercase());
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !is_plain || name.len() > MAX_NAME_CHARS || !name.starts_with(|first: char| !first.is_ascii_digit()) {
        return refuse(format!(
            "A secret's name is up to {MAX_NAME_CHARS} letters, digits and underscores, and does not begin with a \
             digit. Write it like STRIPE_SECRET_KEY."
        ));
    }
    if let Some(start) = PUBLIC.iter().find(|start| upper.starts_with(**start)) {
        return refuse(format!(
            "A variable that begins with {start} is sent to every visitor's browser, so it cannot be a secret. \
             Leave that beginning off, and use it in server code."
        ));
    }
    let is_it =
        |taken: &str| taken.strip_suffix('*').map_or(upper == taken, |start| upper.starts_with(start));
    if TAKEN.split_whitespace().any(is_it) {
        return refuse(format!("The sandbox itself uses {name}. Choose another name, such as MY_{upper}."));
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
