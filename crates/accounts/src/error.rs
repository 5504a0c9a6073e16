//! What can go wrong with accounts, sharing and quotas, with the API code and the words for each failure.

use takeback_error::Failure;
use takeback_proto::{
    ErrorCode,
    limits::{MAX_SHARE_LINKS, MAX_TOKENS},
};

#[derive(Debug, thiserror::Error)]
pub(crate) enum AccountError {
    #[error("There is no such user.")]
    NoSuchUser,
    #[error("There is no such token. It may be revoked already.")]
    NoSuchToken,
    #[error("There is no such invitation. It may be used already.")]
    NoSuchInvite,
    #[error("This invitation has been used or revoked, or has expired. Ask for a new one.")]
    InviteNotValid,
    #[error("This server does not let guests in. Ask its owner for an invitation.")]
    AnonymousUsersNotAllowed,
    #[error("This server's owner has disabled your account.")]
    Disabled,
    #[error("The owner cannot be disabled.")]
    CannotDisableOwner,
    #[error("The owner cannot be removed.")]
    CannotRemoveOwner,
    #[error("The name is empty.")]
    EmptyName,
    #[error("A user can have {} tokens. Revoke one first.", MAX_TOKENS)]
    TooManyTokens,
}

impl Failure for AccountError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::NoSuchUser | Self::NoSuchToken | Self::NoSuchInvite => ErrorCode::NotFound,
            Self::InviteNotValid => ErrorCode::Unauthorized,
            Self::AnonymousUsersNotAllowed | Self::Disabled => ErrorCode::Forbidden,
            Self::CannotDisableOwner | Self::CannotRemoveOwner | Self::EmptyName => ErrorCode::BadRequest,
            Self::TooManyTokens => ErrorCode::TooLarge,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum SharingError {
    #[error("An app's maker always has it. Delete the app instead.")]
    MakerKeepsAccess,
    #[error("An app has one maker. Share it to view or to edit.")]
    SecondMaker,
    #[error("An app cannot be shared with a guest. Send a share link, or an invitation.")]
    AnonymousMember,
    #[error("An app can have {} share links. Revoke one first.", MAX_SHARE_LINKS)]
    TooManyLinks,
    #[error("This app has no such link. It may be revoked already.")]
    NoSuchLink,
}

impl Failure for SharingError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::MakerKeepsAccess | Self::SecondMaker | Self::AnonymousMember => ErrorCode::BadRequest,
            Self::TooManyLinks => ErrorCode::TooLarge,
            Self::NoSuchLink => ErrorCode::NotFound,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum QuotaError {
    #[error("Your quota of apps is {limit}. Delete one, or ask the server's owner for more.")]
    TooManyApps { limit: u64 },
    #[error(
        "The maker's quota of live sandboxes is {limit}, and none is idle. Try again when the other work has ended, \
         or ask the server's owner for more."
    )]
    TooManySandboxes { limit: u64 },
    #[error(
        "The maker's apps hold {} MiB, and the quota is {} MiB. Delete an app and empty the bin, or ask the server's \
         owner for more. Saving, undo and redo still work.",
        .used_bytes >> 20, .limit_bytes >> 20
    )]
    DiskUsedUp { used_bytes: u64, limit_bytes: u64 },
    #[error("With no sandbox, no app could be opened, so allow at least one. For no limit, send null.")]
    ZeroSandboxes,
    #[error("A cost cannot be below 0. For no limit, send null.")]
    NegativeCost,
}

impl Failure for QuotaError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::TooManyApps { .. } | Self::TooManySandboxes { .. } | Self::DiskUsedUp { .. } => {
                ErrorCode::OverQuota
            }
            Self::ZeroSandboxes | Self::NegativeCost => ErrorCode::BadRequest,
        }
    }
}
