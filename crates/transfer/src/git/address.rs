//! A repository's address as people paste it, and what to say when it cannot be used.

use percent_encoding::percent_decode_str;
use takeback_error::{Error, Result};
use takeback_proto::{model::Secret, text::shorten};
use url::Url;

use crate::error::GitError;

const MAX_URL_BYTES: usize = 2_000;
/// A user name this long, with no password, is a token. GitHub takes one there.
const MIN_TOKEN_BYTES: usize = 32;
/// Answers git from the environment, so that the token is on no command line and in no file.
const CREDENTIAL_HELPER: &str =
    r#"!f() { printf 'username=%s\npassword=%s\n' "$REMOTE_USER" "$REMOTE_TOKEN"; }; f"#;

#[derive(Clone)]
pub struct Address {
    /// The URL may name a user, and never holds a token.
    pub(crate) url: Url,
    pub(crate) token: Option<Secret>,
    pub(crate) branch: Option<String>,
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
        let mut url = Url::parse(&text).ok().filter(is_usable).ok_or(GitError::BadAddress)?;

        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut token = url.password().map(decode);
        if token.is_none() && url.username().len() >= MIN_TOKEN_BYTES {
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

    /// The variables that git needs to reach it. The token goes to this host alone, wherever a redirect leads.
    pub(crate) fn variables(&self) -> Vec<(String, String)> {
        let mut variables =
            vec![("GIT_TERMINAL_PROMPT", "0"), ("GIT_ALLOW_PROTOCOL", "http:https"), ("LC_ALL", "C")];
        let key = format!("credential.{}.helper", self.url.origin().ascii_serialization());
        let user = percent_decode_str(self.url.username()).decode_utf8_lossy().replace(char::is_control, "");
        if let Some(token) = &self.token {
            variables.extend([
                ("GIT_CONFIG_COUNT", "1"),
                ("GIT_CONFIG_KEY_0", &key),
                ("GIT_CONFIG_VALUE_0", CREDENTIAL_HELPER),
            ]);
            variables.push(("REMOTE_USER", if user.is_empty() { "x-access-token" } else { &user }));
            variables.push(("REMOTE_TOKEN", token.reveal()));
        }
        variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
    }

    /// Turns git's output into an error for the maker, without the token.
    pub(crate) fn explain(&self, output: &str) -> Error {
        let (url, host) = (self.url.to_string(), self.url.host_str().unwrap_or_default().to_owned());
        let output = self.token.as_ref().map_or(output.into(), |token| output.replace(token.reveal(), "…"));
        let wants_token = ["Authentication failed", "could not read Username", "could not read Password"];
        let error = match self.token {
            _ if output.contains("fatal: repository") && output.contains("not found") => {
                GitError::RepositoryNotFound { url }
            }
            _ if !wants_token.iter().any(|sign| output.contains(sign)) => {
                let lines: Vec<_> = output.lines().filter(|line| !line.starts_with("hint:")).collect();
                GitError::Failed { url, cause: shorten(lines.join(" ").trim(), 600) }
            }
            Some(_) => GitError::TokenRefused { host },
            None => GitError::TokenNeeded { host },
        };
        error.into()
    }
}

/// `None` for a blank token.
pub(crate) fn check_token(token: &str) -> Result<Option<Secret>> {
    let token = token.trim();
    if token.len() > MAX_URL_BYTES || token.contains(char::is_control) {
        return Err(GitError::BadToken.into());
    }
    Ok((!token.is_empty()).then(|| Secret::new(token)))
}

pub(crate) fn check_branch(name: &str) -> Result<String> {
    match takeback_history::is_branch_name(name) {
        true => Ok(name.into()),
        false => Err(GitError::BadBranch { name: name.into() }.into()),
    }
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
