//! Users, their tokens and quotas, and whom an app is shared with.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Usage;
use crate::{InviteId, TokenId, UserId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// An anonymous user: a visitor who has not signed up, and is known only by one browser's cookie.
    Guest,
    Member,
    /// Runs the server. Other people's apps are private from the owner too.
    Owner,
}

/// What a user may do with an app. Each level includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    View,
    Edit,
    Own,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct User {
    pub id: UserId,
    pub name: String,
    /// The name, followed by a tag such as `#k3x9a` if another user has the same one.
    #[serde(default)]
    #[schema(required)]
    pub label: String,
    /// The address that the OIDC provider last reported.
    pub email: Option<String>,
    pub role: Role,
    /// A disabled user cannot sign in. Their apps are kept, and stay published.
    pub disabled: bool,
    #[schema(value_type = String)]
    pub created_at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct People {
    pub people: Vec<User>,
}

/// The limits on one user's apps. Null means no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Quota {
    /// Apps in the bin do not count.
    pub apps: Option<u64>,
    /// How many sandboxes may be running or paused at once. At the limit, the one that has been idle longest
    /// is stopped.
    pub sandboxes: Option<u64>,
    /// Apps in the bin count.
    pub disk_bytes: Option<u64>,
    /// In US dollars, for a day in UTC.
    pub day_cost: Option<f64>,
    pub day_tokens: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct QuotaUse {
    pub apps: u64,
    pub sandboxes: u64,
    pub disk_bytes: u64,
    pub today: Usage,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Account {
    #[serde(flatten)]
    pub user: User,
    pub quota: Quota,
    /// Whether `quota` was set for this user. If false, it is the default for the user's role.
    pub has_own_quota: bool,
    pub used: QuotaUse,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Accounts {
    /// Oldest first.
    pub users: Vec<Account>,
}

/// Whether anonymous users are allowed, and each role's default quota.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct Policy {
    /// Whether anybody who reaches the server may build, with no sign-up.
    pub guests: bool,
    pub member_quota: Quota,
    pub guest_quota: Quota,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            guests: false,
            member_quota: Quota {
                apps: Some(100),
                sandboxes: Some(10),
                disk_bytes: Some(20 << 30),
                day_cost: Some(25.0),
                day_tokens: None,
            },
            guest_quota: Quota {
                apps: Some(2),
                sandboxes: Some(2),
                disk_bytes: Some(512 << 20),
                day_cost: Some(1.0),
                day_tokens: Some(1_000_000),
            },
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewUser {
    pub name: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CreatedUser {
    pub id: UserId,
    /// The token itself. It cannot be read again later.
    pub token: String,
    /// A link that signs a browser in with the token.
    pub link: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct UserUpdate {
    pub name: Option<String>,
    /// Only the owner may send this.
    pub disabled: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TokenKind {
    /// A token that a user copies, for scripts, git and sign-in links.
    Personal,
    /// A token in one browser's cookie. Signing out revokes it.
    Browser,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub id: TokenId,
    pub kind: TokenKind,
    pub name: String,
    #[schema(value_type = String)]
    pub created_at: Timestamp,
    /// When the token was last used, accurate to an hour.
    #[schema(value_type = Option<String>)]
    pub used_at: Option<Timestamp>,
    #[schema(value_type = Option<String>)]
    pub expires_at: Option<Timestamp>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Tokens {
    /// Newest first.
    pub tokens: Vec<Token>,
    /// The token that authenticated this request. Null for the token that the server was started with.
    pub current: Option<TokenId>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewToken {
    /// A note on what the token is for.
    pub name: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CreatedToken {
    pub id: TokenId,
    /// The token itself. It cannot be read again later.
    pub token: String,
    /// A link that signs a browser in with the token.
    pub link: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Invite {
    pub id: InviteId,
    pub note: String,
    #[schema(value_type = String)]
    pub expires_at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Invites {
    /// The invitations that can still be used, newest first.
    pub invites: Vec<Invite>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewInvite {
    /// A note on who the invitation is for. Only the owner sees it.
    pub note: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CreatedInvite {
    #[serde(flatten)]
    pub invite: Invite,
    /// The invitation's link. It works once, and cannot be read again later.
    pub link: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Member {
    pub id: UserId,
    pub name: String,
    /// The name, followed by a tag if another user has the same one.
    pub label: String,
    pub access: Access,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Members {
    /// The app's maker is first.
    pub members: Vec<Member>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct MemberChange {
    /// `view` or `edit`.
    pub access: Access,
}

/// The ways to sign in, other than with a token.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SignInWays {
    pub guests: bool,
    /// The name of the OIDC provider, if there is one.
    pub oidc: Option<String>,
    /// Why this browser's last OIDC sign-in failed, as a clause to show within a sentence.
    pub failure: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TokenSignIn {
    pub token: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct InviteSignIn {
    /// The code in the invitation's link.
    pub invite: String,
    pub name: String,
}
