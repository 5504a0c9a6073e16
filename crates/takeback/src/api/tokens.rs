use std::sync::Arc;

use axum::{Json, extract::State};
use takeback_accounts as accounts;
use takeback_api::{Allow, Body, Pass, Path, Reply, routes};
use takeback_proto::{
    TokenId,
    api::{CreatedInvite, CreatedToken, Invites, NewInvite, NewToken, Tokens},
};

use super::users::{UserPath, this_user};
use crate::server::{Routes, Server};

type ThisServer = State<Arc<Server>>;

pub fn routes() -> Routes {
    routes![
        // `this_user` keeps all but the owner to their own tokens.
        list_tokens => Allow::MEMBERS,
        create_token => Allow::MEMBERS,
        revoke_token => Allow::MEMBERS,
        list_invites => Allow::OWNER,
        invite => Allow::OWNER,
        revoke_invite => Allow::OWNER,
    ]
}

/// List a user's tokens, and the browsers that are signed in without one
#[utoipa::path(get, path = "/users/{user}/tokens", tag = "people", params(UserPath), responses((status = OK, body = Tokens)))]
async fn list_tokens(server: ThisServer, pass: Pass, path: Path) -> Reply<Tokens> {
    let tokens = accounts::list_tokens(&server.engine, this_user(&pass, &path)?).await?;
    Ok(Json(Tokens { tokens, current: pass.caller.token.map(|token| token.id) }))
}

/// Make a token that can do all that the user can
#[utoipa::path(post, path = "/users/{user}/tokens", tag = "people", params(UserPath), request_body = NewToken, responses((status = OK, body = CreatedToken)))]
async fn create_token(
    server: ThisServer,
    pass: Pass,
    path: Path,
    Body(new): Body<NewToken>,
) -> Reply<CreatedToken> {
    let user = this_user(&pass, &path)?;
    let (id, token) =
        accounts::create_token(&server.engine, user.clone(), &new.name.unwrap_or_default()).await?;
    tracing::info!(%user, token_id = %id, by = %pass.caller.id, "a token was made");
    Ok(Json(CreatedToken { id, link: server.hosts.sign_in_url(&token), token }))
}

/// Revoke a token. Its browsers are signed out, and its event streams and terminals are closed
#[utoipa::path(delete, path = "/users/{user}/tokens/{token}", tag = "people", params(UserPath, ("token" = String, Path, description = "Its id")), responses((status = OK, body = Tokens)))]
async fn revoke_token(server: ThisServer, pass: Pass, path: Path) -> Reply<Tokens> {
    let (user, id) = (this_user(&pass, &path)?, path.get::<TokenId>("token")?);
    accounts::revoke_token(&server.engine, user.clone(), id.clone()).await?;
    tracing::info!(%user, token_id = %id, by = %pass.caller.id, "a token was revoked");
    list_tokens(server, pass, path).await
}

/// List the invitations that are still open
#[utoipa::path(get, path = "/invites", tag = "people", responses((status = OK, body = Invites)))]
async fn list_invites(server: ThisServer) -> Reply<Invites> {
    Ok(Json(Invites { invites: accounts::list_invites(&server.engine).await? }))
}

/// Make a link with which one person can join within a week
#[utoipa::path(post, path = "/invites", tag = "people", request_body = NewInvite, responses((status = OK, body = CreatedInvite)))]
async fn invite(server: ThisServer, Body(new): Body<NewInvite>) -> Reply<CreatedInvite> {
    let (invite, code) = accounts::create_invite(&server.engine, &new.note.unwrap_or_default()).await?;
    Ok(Json(CreatedInvite { invite, link: server.hosts.invite_url(&code) }))
}

/// Revoke an invitation
#[utoipa::path(delete, path = "/invites/{invite}", tag = "people", params(("invite" = String, Path, description = "Its id")), responses((status = OK, body = Invites)))]
async fn revoke_invite(server: ThisServer, path: Path) -> Reply<Invites> {
    accounts::revoke_invite(&server.engine, path.get("invite")?).await?;
    list_invites(server).await
}
