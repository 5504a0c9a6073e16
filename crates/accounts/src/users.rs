//! Creating, changing and removing users. Each function that signs a user in returns the user and a new token.

use std::sync::Arc;

use jiff::SignedDuration;
use takeback_app::{Engine, input};
use takeback_error::Result;
use takeback_proto::{
    UserId,
    api::{Role, TokenKind, User, UserUpdate},
    limits::MAX_NAME_CHARS,
    text::shorten,
};
use takeback_record::{Tables, now};

use crate::{
    changes::change_access,
    credential::Credential,
    deleting::bin_apps_of,
    error::AccountError,
    policy::{find_user, stored_policy},
    tables::{tokens::TokenRows, users::UserRows},
    tokens::issue_token,
};

/// The provider is asked only at sign-in, so this is how long somebody whom it has removed stays signed in.
const PROVIDER_SESSION_LIFE: SignedDuration = SignedDuration::from_hours(14 * 24);

/// Somebody whom the OIDC provider vouches for.
pub struct Identity {
    pub issuer: String,
    pub subject: String,
    pub name: String,
    pub email: Option<String>,
}

pub async fn get_user(engine: &Arc<Engine>, id: UserId) -> Result<User> {
    engine.read(move |tables| find_user(tables, &id)).await
}

/// The users whom an app can be shared with.
pub async fn list_people(engine: &Arc<Engine>) -> Result<Vec<User>> {
    let users = engine.read(|tables| tables.users()).await?;
    Ok(users.into_iter().filter(|user| user.role != Role::Guest && !user.disabled).collect())
}

pub async fn create_user(engine: &Arc<Engine>, name: &str) -> Result<(User, String)> {
    let user = new_user(name, Role::Member)?;
    change_access(engine, |tables| add_with_token(tables, user, TokenKind::Personal, "First token")).await
}

pub async fn accept_invite(engine: &Arc<Engine>, code: Credential, name: &str) -> Result<(User, String)> {
    let user = new_user(name, Role::Member)?;
    change_access(engine, move |tables| match tables.use_invite(code, now())? {
        true => add_with_token(tables, user, TokenKind::Browser, "Joined by invitation"),
        false => Err(AccountError::InviteNotValid.into()),
    })
    .await
}

pub async fn admit_anonymous_user(engine: &Arc<Engine>) -> Result<(User, String)> {
    let user = new_user("Guest", Role::Guest)?;
    change_access(engine, move |tables| match stored_policy(tables)?.guests {
        true => add_with_token(tables, user, TokenKind::Browser, "Guest"),
        false => Err(AccountError::AnonymousUsersNotAllowed.into()),
    })
    .await
}

/// A user is known by issuer and subject alone, since an email address can pass to somebody else.
pub async fn admit_identity(engine: &Arc<Engine>, identity: Identity) -> Result<(User, String)> {
    let key = format!("{} {}", identity.issuer, identity.subject);
    let newcomer = new_user(&shorten(&identity.name, MAX_NAME_CHARS), Role::Member)?;
    let admit = move |tables: Tables| {
        let user = User { email: identity.email, ..tables.user_with_identity(&key)?.unwrap_or(newcomer) };
        if user.disabled {
            return Err(AccountError::Disabled.into());
        }
        tables.put_user(&user)?;
        tables.set_identity(&user.id, &key)?;
        let life = Some(PROVIDER_SESSION_LIFE);
        issue_token(tables, &user.id, TokenKind::Browser, "Single sign-on", life)
            .map(|(_, token)| (user, token))
    };
    change_access(engine, admit).await
}

pub async fn update_user(engine: &Arc<Engine>, id: UserId, update: UserUpdate) -> Result<()> {
    let name = update.name.as_deref().map(person_name).transpose()?;
    let change = move |tables: Tables| {
        let old = find_user(tables, &id)?;
        if old.role == Role::Owner && update.disabled == Some(true) {
            return Err(AccountError::CannotDisableOwner.into());
        }
        let (name, disabled) = (name.unwrap_or(old.name), update.disabled.unwrap_or(old.disabled));
        tables.put_user(&User { name, disabled, ..old })
    };
    change_access(engine, change).await
}

/// Gives `user` the apps of the anonymous users whose cookies this browser still has. It does so even if
/// anonymous users are no longer allowed, and even past the user's quota.
pub async fn adopt_anonymous_users(
    engine: &Arc<Engine>,
    cookies: Vec<Credential>,
    user: UserId,
) -> Result<()> {
    let adopt = move |tables: Tables| {
        for cookie in cookies {
            let Some((holder, _)) = tables.find_token(cookie, now())? else { continue };
            let holder = find_user(tables, &holder)?;
            if holder.role == Role::Guest && !holder.disabled {
                tables.remove_user(&holder.id, &user)?;
            }
        }
        Ok(())
    };
    change_access(engine, adopt).await
}

/// The user's apps go to the owner's bin, so nothing is lost until that is emptied.
pub async fn remove_user(engine: &Arc<Engine>, id: UserId) -> Result<()> {
    if id == UserId::owner() {
        return Err(AccountError::CannotRemoveOwner.into());
    }
    update_user(engine, id.clone(), UserUpdate { name: None, disabled: Some(true) }).await?;
    bin_apps_of(engine, id.clone()).await?;
    change_access(engine, move |tables| tables.remove_user(&id, &UserId::owner())).await
}

fn new_user(name: &str, role: Role) -> Result<User> {
    let name = person_name(name)?;
    Ok(User {
        id: UserId::random(),
        label: name.clone(),
        name,
        email: None,
        role,
        disabled: false,
        created_at: now(),
    })
}

fn person_name(text: &str) -> Result<String> {
    input::name(text)?.ok_or_else(|| AccountError::EmptyName.into())
}

fn add_with_token(tables: Tables, user: User, kind: TokenKind, token_name: &str) -> Result<(User, String)> {
    tables.put_user(&user)?;
    let user = find_user(tables, &user.id)?;
    issue_token(tables, &user.id, kind, token_name, None).map(|(_, token)| (user, token))
}
