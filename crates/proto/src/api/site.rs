use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::DataChoice;
use crate::{AppId, Sha, model::Secret};

/// An app's published site and its releases.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Site {
    /// The first label of the site's host name. Before the first publish, a suggestion that is not taken.
    pub name: String,
    pub url: String,
    /// The number of the release that visitors get. Null while the site is offline.
    pub live: Option<u32>,
    pub has_password: bool,
    /// Set while a publish is under way.
    pub stage: Option<PublishStage>,
    /// Whether a release of head would run a server of its own.
    pub head_has_server: bool,
    /// The id of the published copy: the hidden app that runs the published server. Use it in place of the
    /// app's id to reach that server's data, secrets and logs.
    pub live_side: Option<AppId>,
    /// Newest first.
    pub releases: Vec<Release>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PublishStage {
    Installing,
    Building,
    /// The release is being tried on a copy of the live data.
    Trying,
    /// The release's server is running its migrations, and starting.
    Starting,
}

/// One build of one version.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Release {
    /// Counted from 1.
    pub number: u32,
    pub sha: Sha,
    pub has_server: bool,
    pub bytes: u64,
    #[schema(value_type = String)]
    pub built_at: Timestamp,
    /// When it last went live. Null if it never did.
    #[schema(value_type = Option<String>)]
    pub live_at: Option<Timestamp>,
}

/// Omitted fields keep their values.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct SiteUpdate {
    pub name: Option<String>,
    /// An empty password makes the site public.
    pub password: Option<Secret>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Publish {
    /// Head by default.
    pub sha: Option<Sha>,
    /// These settings take effect together with the release.
    #[serde(flatten)]
    pub settings: SiteUpdate,
    /// For the first release with a server: start from the preview's database, /data and contacts.
    pub copy_data: Option<bool>,
    /// For the first release with a server: start with the preview's secrets.
    pub copy_secrets: Option<bool>,
    /// What happens to the live data, as in `Activate`.
    pub data: Option<DataChoice>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Activate {
    /// With `auto`, the default, live data is kept, and a release that fails on a copy of it is refused. `merge`
    /// first tries an earlier release on the data with the later releases' migrations taken back.
    pub data: Option<DataChoice>,
    /// A new address, which takes effect together with the release.
    pub name: Option<String>,
    /// A new password, which takes effect together with the release. An empty one makes the site public.
    pub password: Option<Secret>,
    /// As in `Publish`.
    pub copy_data: Option<bool>,
    /// As in `Publish`.
    pub copy_secrets: Option<bool>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Published {
    pub url: String,
    pub sha: Sha,
    pub release: u32,
    /// Sentences for the maker about any data that was put aside when the release went live.
    pub notes: Vec<String>,
}
