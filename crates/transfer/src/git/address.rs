//! A repository's address as people paste it, and what to say when it cannot be used.

use percent_encoding::percent_decode_str;
use takeback_error::{Error, Result};
use takeback_proto::{ErrorCode, model::Secret, text::shorten};
use url::Url;

const MAX_URL_BYTES: usize = 2_000;
/// A user name this long, with no password, is a token. GitHub takes one there.
const TOKEN_LIKE: usize = 32;
/// Answers git from the environment, so that the token is on no command line and in no file.
const HELPER: &str = r#"!f() { printf 'username=%s\npassword=%s\n' "$REMOTE_USER" "$REMOTE_TOKEN"; }; f"#;

#[derive(Clone)]
pub struct Address {
    /// It may name a user, and never holds a token.
    pub url: Url,
    pub token: Option<Secret>,
    pub branch: Option<String>,
}

impl Address {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let text = text.strip_prefix("git clone ").unwrap_or(text).trim();
        let first = text.split('/').next().unwrap_or_default();
        let text = match text.strip_prefix("git@").and_then(|rest| rest.split_once(':')) {
            Some((host, path)) => format!("https://{host}/{path}"),
            None if !text.contains("://") && first.contains('.') && !first.starts_with('.') => {
                format!("https://{text}")
            }
            None => text.strip_prefix("git+").unwrap_or(text).into(),
        };
        let is_usable = |url: &Url| matches!(url.scheme(), "https" | "http") && text.len() <= MAX_URL_BYTES;
        let mut url = Url::parse(&text).ok().filter(is_usable).ok_or_else(|| {
            refuse("That is not a repository's web address. Use one like https://github.com/owner/name.git.")
        })?;

        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut token = url.password().map(decode);
        if token.is_none() && url.username().len() >= TOKEN_LIKE {
            token = Some(decode(url.username()));
            url.set_username("").ok();
        }
        let mut branch = url.fragment().filter(|branch| !branch.is_empty()).map(decode);
        // The address of a branch's page, on GitHub or GitLab.
        let page = if url.host_str() == Some("github.com") { "/tree/" } else { "/-/tree/" };
        let path = url.path().trim_end_matches('/').to_owned();
        match path.split_once(page).filter(|(repository, _)| repository.matches('/').count() > 1) {
            Some((repository, name)) => {
                branch = Some(decode(name));
                url.set_path(repository);
            }
            None => url.set_path(&path),
        }
        url.set_password(None).ok();
        url.set_fragment(None);
        url.set_query(None);
        let token = token.as_deref().map(check_token).transpose()?.flatten();
        Ok(Self { url, token, branch: branch.as_deref().map(check_branch).transpose()? })
    }

    /// The repository's own name.
    pub fn name(&self) -> String {
        let last = self.url.path().trim_end_matches(".git").trim_end_matches('/').rsplit('/').next();
        percent_decode_str(last.unwrap_or_default()).decode_utf8_lossy().into_owned()
    }

    /// What git needs to reach it. The token goes to this host alone, wherever a redirect leads.
    pub fn variables(&self) -> Vec<(String, String)> {
        let mut variables =
            vec![("GIT_TERMINAL_PROMPT", "0"), ("GIT_ALLOW_PROTOCOL", "http:https"), ("LC_ALL", "C")];
        let key = format!("credential.{}.helper", self.url.origin().ascii_serialization());
        let user = percent_decode_str(self.url.username()).decode_utf8_lossy().replace(char::is_control, "");
        if let Some(token) = &self.token {
            variables.extend([
                ("GIT_CONFIG_COUNT", "1"),
                ("GIT_CONFIG_KEY_0", &key),
                ("GIT_CONFIG_VALUE_0", HELPER),
            ]);
            variables.push(("REMOTE_USER", if user.is_empty() { "x-access-token" } else { &user }));
            variables.push(("REMOTE_TOKEN", token.reveal()));
        }
        variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
    }

    /// Puts what git said in the maker's terms.
    pub fn explain(&self, said: &str) -> Error {
        let host = self.url.host_str().unwrap_or_default();
        let said = self.token.as_ref().map_or(said.into(), |token| said.replace(token.reveal(), "…"));
        let wants_token = ["Authentication failed", "could not read Username", "could not read Password"];
        refuse(match self.token {
            _ if said.contains("fatal: repository") && said.contains("not found") => {
                format!("The repository {} was not found. Check the address.", self.url)
            }
            _ if !wants_token.iter().any(|sign| said.contains(sign)) => {
                let lines = said.lines().filter(|line| !line.starts_with("hint:"));
                format!(
                    "Git could not use {}: {}",
                    self.url,
                    shorten(lines.collect::<Vec<_>>().join(" ").trim(), 600)
                )
            }
            Some(_) => {
                format!("{host} turned down the token. Check that it is current and covers this repository.")
            }
            None => format!("{host} asks for a sign-in. Check the address, and give an access token for it."),
        })
    }
}

/// A blank token is none.
pub fn check_token(token: &str) -> Result<Option<Secret>> {
    let token = token.trim();
    if token.len() > MAX_URL_BYTES || token.contains(char::is_control) {
        return Err(refuse(
            "That is not an access token: it is too long, or has a line break. Copy it again.",
        ));
    }
    Ok((!token.is_empty()).then(|| Secret::new(token)))
}

pub fn check_branch(name: &str) -> Result<String> {
    match takeback_history::is_branch_name(name) {
        true => Ok(name.into()),
        false => Err(refuse(format!("Git does not allow {name:.100} as the name of a branch."))),
    }
}

fn refuse(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::BadRequest, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_people_paste_it() {
        let long = "t".repeat(40);
        for (pasted, url, token, branch) in [
            (" git clone git@git.test:a/b.git\n", "https://git.test/a/b.git", None, None),
            ("git.test/a/b/?tab=readme", "https://git.test/a/b", None, None),
            ("https://github.com/a/b/tree/fix/c", "https://github.com/a/b", None, Some("fix/c")),
            (
                "https://me:p%40ss@git.test/b.git#next",
                "https://me@git.test/b.git",
                Some("p@ss"),
                Some("next"),
            ),
            (&format!("https://{long}@git.test/b"), "https://git.test/b", Some(&*long), None),
        ] {
            let address = Address::parse(pasted).unwrap();
            assert_eq!((address.url.as_str(), &*address.name()), (url, "b"));
            assert_eq!(
                (address.token.as_ref().map(Secret::reveal), address.branch.as_deref()),
                (token, branch)
            );
        }
        for bad in
            ["", "/srv/a.git", "../a", "file:///a", "ext::sh", "ssh://git.test/a", "https://git.test/a#-b"]
        {
            assert!(Address::parse(bad).is_err(), "{bad}");
        }
    }
}
