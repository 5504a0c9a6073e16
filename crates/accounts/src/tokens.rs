//! Tokens, the cookies that they are exchanged for, and invitations.

use std::sync::Arc;

use jiff::SignedDuration;
use takeback_app::{Engine, input};
use takeback_error::Result;
use takeback_proto::{
    InviteId, TokenId, UserId,
    api::{Invite, Role, Token, TokenKind},
    limits::MAX_TOKENS,
    random_name,
};
use takeback_record::{Survives, Tables, now};
use takeback_sandbox::blocking;

use crate::{
    changes::change_access,
    credential::Credential,
    error::AccountError,
    policy::{find_user, stored_policy},
    tables::tokens::TokenRows,
};

/// Tells our tokens from an app's own, and lets a secret scanner find one that has leaked.
pub const TOKEN_PREFIX: &str = "tbk_";
/// 160 bits.
const SECRET_CHARS: usize = 32;
const INVITE_LIFE: SignedDuration = SignedDuration::from_hours(7 * 24);
const NOTE_USE_EVERY: SignedDuration = SignedDuration::from_hours(1);

/// Whom a request comes from.
#[derive(Clone, Debug)]
pub struct Caller {
    pub id: UserId,
    pub role: Role,
    /// `None` for the token that the server was started with.
    pub token: Option<Token>,
}

impl Caller {
    pub fn owner() -> Self {
        Self { id: UserId::owner(), role: Role::Owner, token: None }
    }
}

/// `None` for an unknown credential, for a disabled user, and for an anonymous user while those are not allowed.
pub async fn authenticate(engine: &Arc<Engine>, credential: Credential) -> Result<Option<Caller>> {
    let engine = engine.clone();
    blocking(move || {
        let caller = engine.record.read(|tables| {
            let Some((user, token)) = tables.find_token(credential, now())? else { return Ok(None) };
            let user = find_user(tables, &user)?;
            let is_let_in = !user.disabled && (user.role != Role::Guest || stored_policy(tables)?.guests);
            Ok(is_let_in.then_some(Caller { id: user.id, role: user.role, token: Some(token) }))
        })?;
        if let Some(token) = caller.as_ref().and_then(|caller| caller.token.as_ref())
            && token.used_at.is_none_or(|at| at < now() - NOTE_USE_EVERY)
        {
            // A full disk must not lock out those who could make room.
            engine.record.write(Survives::Crash, |tables| tables.note_token_use(&token.id, now())).ok();
        }
        Ok(caller)
    })
    .await
}

pub async fn list_tokens(engine: &Arc<Engine>, user: UserId) -> Result<Vec<Token>> {
    engine.read(move |tables| tables.tokens(&find_user(tables, &user)?.id, now())).await
}

/// Also returns the token's secret, which is not stored.
pub async fn create_token(engine: &Arc<Engine>, user: UserId, name: &str) -> Result<(TokenId, String)> {
    let name = input::name(name)?.unwrap_or("Unnamed".into());
    change_access(engine, move |tables| issue_token(tables, &user, TokenKind::Personal, &name, None)).await
}

/// Also signs out the browsers that signed in with it.
pub async fn revoke_token(engine: &Arc<Engine>, user: UserId, id: TokenId) -> Result<()> {
    change_access(engine, move |tables| match tables.remove_token(&user, &id)? {
        true => Ok(()),
        false => Err(AccountError::NoSuchToken.into()),
    })
    .await
}

pub async fn list_invites(engine: &Arc<Engine>) -> Result<Vec<Invite>> {
    engine.read(|tables| tables.invites(now())).await
}

/// Also returns the invitation's code, which is not stored.
pub async fn create_invite(engine: &Arc<Engine>, note: &str) -> Result<(Invite, String)> {
    let (note, code) = (input::name(note)?.unwrap_or_default(), random_name(SECRET_CHARS));
    let invite = Invite { id: InviteId::random(), note, expires_at: now() + INVITE_LIFE };
    let add = move |tables: Tables| {
        tables.add_invite(&invite, Credential::of_invite(&code), now()).map(|()| (invite, code))
    };
    change_access(engine, add).await
}

pub async fn revoke_invite(engine: &Arc<Engine>, id: InviteId) -> Result<()> {
    change_access(engine, move |tables| match tables.remove_invite(&id)? {
        true => Ok(()),
        false => Err(AccountError::NoSuchInvite.into()),
    })
    .await
}

pub(crate) fn issue_token(
    tables: Tables,
    user: &UserId,
    kind: TokenKind,
    name: &str,
    life: Option<SignedDuration>,
) -> Result<(TokenId, String)> {
    let held = tables.tokens(&find_user(tables, user)?.id, now())?;
    if held.len() >= MAX_TOKENS {
        // A browser's token makes room, because a browser can sign in again and a script cannot.
        let browsers = held.iter().filter(|token| token.kind == TokenKind::Browser);
        let stalest = browsers.min_by_key(|token| token.used_at.unwrap_or(token.created_at));
        tables.remove_token(user, &stalest.ok_or(AccountError::TooManyTokens)?.id)?;
    }
    let (secret, created_at) = (format!("{TOKEN_PREFIX}{}", random_name(SECRET_CHARS)), now());
    let expires_at = life.map(|life| created_at + life);
    let token =
        Token { id: TokenId::random(), kind, name: name.into(), created_at, used_at: None, expires_at };
    tables.add_token(user, &token, Credential::both(&secret))?;
    Ok((token.id, secret))
}
