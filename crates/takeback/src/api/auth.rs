//! How a browser gets its cookie. These routes need no credential, so they lie outside the API's prefix.

use std::sync::Arc;

use axum::{
    Json,
    extract::FromRequestParts,
    response::{AppendHeaders, IntoResponse, Redirect, Response},
};
use cookie::time::Duration;
use http::{HeaderMap, StatusCode, header::SET_COOKIE, request::Parts};
use serde::Deserialize;
use takeback_accounts as accounts;
use takeback_accounts::Credential;
use takeback_api::{Body, ClientAddress, Problem, Query, Reply, host_name, unguarded};
use takeback_proto::{
    ErrorCode,
    api::{InviteSignIn, Role, SignInWays, TokenKind, TokenSignIn, User},
};
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::server::{Oidc, Server};

pub const OIDC_CALLBACK: &str = "/auth/oidc/callback";
/// The cookie that holds the state, nonce and verifier of a sign-in that is under way.
const OIDC_COOKIE: &str = "-oidc";
/// The cookie that tells the page why a sign-in failed. In the URL, anybody could make the page show their text.
const OIDC_FAILURE_COOKIE: &str = "-oidc-failure";
const OIDC_LIFETIME: Duration = Duration::minutes(15);
const OIDC_FAILURE_LIFETIME: Duration = Duration::seconds(20);

pub fn routes() -> OpenApiRouter<Arc<Server>> {
    [
        routes!(ways),
        routes!(with_token),
        routes!(with_invite),
        routes!(as_guest),
        routes!(sign_out),
        routes!(begin_oidc),
        routes!(finish_oidc),
    ]
    .into_iter()
    .fold(OpenApiRouter::new(), OpenApiRouter::routes)
}

/// The browser that is signing in or out.
struct Browser {
    server: Arc<Server>,
    from: ClientAddress,
    headers: HeaderMap,
}

impl FromRequestParts<Arc<Server>> for Browser {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, server: &Arc<Server>) -> Result<Self, Problem> {
        if !parts.method.is_safe() {
            // No other site may sign a browser in or out.
            server.guard.sessions.credentials(&parts.headers)?;
        }
        let from = *parts.extensions.get().ok_or_else(unguarded)?;
        Ok(Self { server: server.clone(), from, headers: parts.headers.clone() })
    }
}

impl Browser {
    /// Returns the `Set-Cookie`. If the browser belonged to an anonymous user, their apps become this user's.
    async fn sign_in(&self, user: &User, token: &str) -> Result<String, Problem> {
        let Self { server, from, headers } = self;
        if user.role != Role::Guest {
            accounts::adopt_anonymous_users(
                &server.engine,
                server.guard.sessions.cookie_credentials(headers),
                user.id.clone(),
            )
            .await?;
        }
        server.guard.throttle.record_success(*from, Credential::both(token)[1]).await;
        tracing::info!(user = %user.id, role = ?user.role, address = %from.0, "a browser signed in");
        Ok(server.guard.sessions.sign_in(token, headers))
    }

    async fn reply_signed_in(&self, (user, token): (User, String)) -> Result<Response, Problem> {
        Ok(([(SET_COOKIE, self.sign_in(&user, &token).await?)], Json(user)).into_response())
    }

    fn cookie(&self, suffix: &str) -> Option<String> {
        self.server.guard.sessions.cookie_values(suffix, &self.headers).into_iter().next()
    }

    fn set_cookie(&self, suffix: &str, value: &str, lifetime: Duration) -> String {
        self.server.guard.sessions.set_cookie(suffix, value, lifetime, &self.headers)
    }

    fn oidc(&self) -> Result<&Oidc, Problem> {
        let none =
            || Problem::new(ErrorCode::NotFound, "This server has no OIDC provider. See --oidc-issuer.");
        self.server.oidc.as_ref().ok_or_else(none)
    }

    fn report_failure(&self, why: &str) -> Response {
        tracing::warn!(address = %self.from.0, "a sign-in through OIDC failed: {why}");
        let cookie =
            self.set_cookie(OIDC_FAILURE_COOKIE, &hex::encode(format!("{why:.400}")), OIDC_FAILURE_LIFETIME);
        ([(SET_COOKIE, cookie)], Redirect::to("/sign-in")).into_response()
    }
}

/// The ways in that the sign-in page offers
#[utoipa::path(get, path = "/auth/ways", tag = "sign-in", security(()), responses((status = OK, body = SignInWays)))]
async fn ways(browser: Browser) -> Reply<SignInWays> {
    Ok(Json(SignInWays {
        guests: accounts::get_policy(&browser.server.engine).await?.guests,
        oidc: browser.server.oidc.as_ref().map(|oidc| oidc.name.clone()),
        failure: browser
            .cookie(OIDC_FAILURE_COOKIE)
            .and_then(|why| String::from_utf8(hex::decode(why).ok()?).ok()),
    }))
}

/// Sign a browser in with a token
#[utoipa::path(post, path = "/auth/token", tag = "sign-in", security(()), request_body = TokenSignIn, responses((status = OK, body = User)))]
async fn with_token(
    browser: Browser,
    Body(TokenSignIn { token }): Body<TokenSignIn>,
) -> Result<Response, Problem> {
    let wrong =
        || Problem::new(ErrorCode::Unauthorized, "That token is not this server's, or has been revoked.");
    let caller = browser
        .server
        .guard
        .identify(browser.from, &[Credential::of_token(&token)])
        .await?
        .ok_or_else(wrong)?;
    browser.reply_signed_in((accounts::get_user(&browser.server.engine, caller.id).await?, token)).await
}

/// Use up an invitation, and sign a browser in as the new user
#[utoipa::path(post, path = "/auth/invite", tag = "sign-in", security(()), request_body = InviteSignIn, responses((status = OK, body = User)))]
async fn with_invite(browser: Browser, Body(new): Body<InviteSignIn>) -> Result<Response, Problem> {
    let (Browser { server, from, .. }, code) = (&browser, Credential::of_invite(&new.invite));
    server.guard.throttle.attempt(*from, code).await?;
    let joined = accounts::accept_invite(&server.engine, code, &new.name).await?;
    server.guard.throttle.record_success(*from, code).await;
    browser.reply_signed_in(joined).await
}

/// Sign a browser in as a new guest, unless it is signed in already
#[utoipa::path(post, path = "/auth/guest", tag = "sign-in", security(()), responses((status = OK, body = User)))]
async fn as_guest(browser: Browser) -> Result<Response, Problem> {
    let Browser { server, from, headers } = &browser;
    if let Some(present) = server.guard.browser_user(*from, headers).await? {
        return Ok(Json(accounts::get_user(&server.engine, present.id).await?).into_response());
    }
    server.guard.throttle.count_anonymous_user(*from).await?;
    browser.reply_signed_in(accounts::admit_anonymous_user(&server.engine).await?).await
}

/// Sign a browser out. A guest cannot come back
#[utoipa::path(post, path = "/auth/sign-out", tag = "sign-in", security(()), responses((status = NO_CONTENT)))]
async fn sign_out(browser: Browser) -> Result<impl IntoResponse, Problem> {
    let Browser { server, from, headers } = &browser;
    if let Some(present) = server.guard.browser_user(*from, headers).await?
        && let Some(token) = present.token.filter(|token| token.kind == TokenKind::Browser)
    {
        accounts::revoke_token(&server.engine, present.id, token.id).await?;
    }
    Ok((StatusCode::NO_CONTENT, [(SET_COOKIE, server.guard.sessions.sign_out(headers))]))
}

/// Send a browser to the OIDC provider
#[utoipa::path(get, path = "/auth/oidc", tag = "sign-in", security(()), responses((status = SEE_OTHER)))]
async fn begin_oidc(browser: Browser) -> Result<Response, Problem> {
    let Browser { server, headers, .. } = &browser;
    // A provider may sign its user in without asking, so no other site may begin this. It also sends the
    // browser back to one fixed host name, so the cookie has to be set under that name.
    if server.guard.sessions.credentials(headers).is_err()
        || host_name(headers) != Some(server.hosts.builder_name())
    {
        return Ok(Redirect::to(&format!("{}/sign-in", server.hosts.builder_origin())).into_response());
    }
    Ok(match browser.oidc()?.begin().await {
        Ok((url, pending)) => {
            let cookie = browser.set_cookie(OIDC_COOKIE, &pending, OIDC_LIFETIME);
            ([(SET_COOKIE, cookie)], Redirect::to(url.as_str())).into_response()
        }
        Err(error) => browser.report_failure(&format!("{error:#}")),
    })
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct OidcCallback {
    code: Option<String>,
    state: Option<String>,
    error: Option<String>,
}

/// Where the provider sends the browser back to. On a failure, `GET /auth/ways` says why
#[utoipa::path(get, path = OIDC_CALLBACK, tag = "sign-in", security(()), params(OidcCallback), responses((status = SEE_OTHER)))]
async fn finish_oidc(browser: Browser, Query(answer): Query<OidcCallback>) -> Result<Response, Problem> {
    let oidc = browser.oidc()?;
    let signed_in = async {
        let code = answer.code.ok_or(match answer.error.as_deref() {
            Some("access_denied") => "it was refused at the provider",
            _ => "the provider sent no code. Check the client's settings there",
        })?;
        let (state, pending) =
            (answer.state.unwrap_or_default(), browser.cookie(OIDC_COOKIE).unwrap_or_default());
        let identity = oidc.finish(code, &state, &pending).await.map_err(|error| format!("{error:#}"))?;
        let (user, token) = accounts::admit_identity(&browser.server.engine, identity)
            .await
            .map_err(|error| error.for_user().message)?;
        browser.sign_in(&user, &token).await.map_err(|problem| problem.0.message)
    };
    Ok(match signed_in.await {
        Ok(cookie) => {
            let cookies = [
                cookie,
                browser.set_cookie(OIDC_COOKIE, "", Duration::ZERO),
                browser.set_cookie(OIDC_FAILURE_COOKIE, "", Duration::ZERO),
            ];
            (AppendHeaders(cookies.map(|cookie| (SET_COOKIE, cookie))), Redirect::to("/")).into_response()
        }
        Err(why) => browser.report_failure(&why),
    })
}
