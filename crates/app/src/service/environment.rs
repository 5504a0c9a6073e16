//! What services give an app's programs.

use std::{collections::BTreeMap, sync::Arc};

use takeback_proto::AppId;
use takeback_record::{Seal, Tables};
use takeback_workspace::{Role, Scrubber};

/// What an attempt gets in place of a secret. With no value at all, many clients would stop the app as it starts.
const WITHHELD: &str = "withheld-from-attempts";

/// What a service may read to work out an app's environment.
pub struct Stored<'a> {
    pub app: &'a AppId,
    pub tables: Tables<'a>,
    pub seal: &'a Seal,
    pub role: Role,
    pub has_database: bool,
}

impl Stored<'_> {
    /// A secret variable whose value is the app's alone, and is the same each time.
    pub fn key(&self, name: &str) -> Variable {
        Variable { name: name.into(), value: self.seal.key_of(self.app, name), kind: Kind::Key }
    }
}

/// An environment variable of an app's server and commands.
pub struct Variable {
    pub name: String,
    pub value: String,
    kind: Kind,
}

/// Any value but a public one is taken out of versions, logs, the chat and what the model is sent.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Public,
    /// Takeback made it, and it opens nothing elsewhere.
    Key,
    /// The maker gave it.
    Secret,
}

impl Variable {
    pub fn public(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into(), kind: Kind::Public }
    }

    /// One that the maker gave.
    pub fn secret(name: String, value: String) -> Self {
        Self { name, value, kind: Kind::Secret }
    }

    /// One of a `.env` file. Build tools put those with these prefixes into the page, so they are no secrets.
    pub(crate) fn from_file((name, value): (String, String)) -> Self {
        let is_public = ["VITE_", "NEXT_PUBLIC_", "PUBLIC_"].iter().any(|prefix| name.starts_with(prefix));
        if is_public { Self::public(name, value) } else { Self::secret(name, value) }
    }
}

/// The variables of all services together.
#[derive(Default)]
pub(crate) struct Environment {
    pub variables: Vec<(String, String)>,
    /// The same, but for the values that are known to act in the world.
    pub for_attempts: Vec<(String, String)>,
    /// Whether the maker gave any, in a `.env` file or otherwise.
    pub has_secrets: bool,
    pub scrubber: Arc<Scrubber>,
}

impl Environment {
    /// A secret that is withheld is still kept out of versions and logs. `in_files` are the variables of the app's
    /// `.env` files. Those stay as they are, but loaders do not override a variable that is set.
    pub fn new(
        variables: Vec<Variable>,
        in_files: Vec<Variable>,
        is_withheld: impl Fn(&Variable) -> bool,
    ) -> Self {
        let hidden = variables.iter().filter(|it| it.kind != Kind::Public);
        let scrubber = Arc::new(Scrubber::new(hidden.map(|it| (it.name.as_str(), it.value.as_str()))));
        let pairs: Vec<_> = variables.iter().map(|it| (it.name.clone(), it.value.clone())).collect();
        let secrets = || variables.iter().chain(&in_files).filter(|it| it.kind == Kind::Secret);

        let mut for_attempts = BTreeMap::from_iter(pairs.clone());
        let takes_effect = |it: &&Variable| for_attempts.get(&it.name).is_none_or(|value| *value == it.value);
        let withheld: Vec<_> = secrets().filter(takes_effect).filter(|it| is_withheld(it)).collect();
        for_attempts.extend(withheld.into_iter().map(|it| (it.name.clone(), WITHHELD.into())));
        Self {
            variables: pairs,
            for_attempts: for_attempts.into_iter().collect(),
            has_secrets: secrets().next().is_some(),
            scrubber,
        }
    }
}
