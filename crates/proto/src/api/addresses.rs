use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::UserId;

/// Another address of an app's preview.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ShareLink {
    pub key: String,
    /// Anyone with this URL can use the app and read its source, until the link is revoked.
    pub url: String,
    /// A note on who the link is for. May be empty.
    pub name: String,
    /// The user who made the link. Null for links from before Takeback recorded that.
    pub made_by: Option<UserId>,
    /// The label of the `made_by` user. Null once their account is deleted.
    pub made_by_label: Option<String>,
    #[schema(value_type = String)]
    pub created_at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ShareLinks {
    pub links: Vec<ShareLink>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewShareLink {
    pub name: Option<String>,
}

/// The custom domains of a published app, which work as well as its default address.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Domains {
    pub domains: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewDomain {
    pub name: String,
}
