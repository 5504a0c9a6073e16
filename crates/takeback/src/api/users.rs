use std::sync::Arc;

use axum::{Json, extract::State};
use takeback_accounts as accounts;
use takeback_api::{Allow, Body, Pass, Path, Problem, Reply, routes};
use takeback_proto::{
    ErrorCode, UserId,
    api::{Account, Accounts, CreatedUser, NewUser, People, Policy, Quota, Role, User, UserUpdate},
};

use crate::server::{Routes, Server};

type ThisServer = State<Arc<Server>>;

pub fn routes() -> Routes {
    routes![
        me => Allow::SIGNED_IN,
        people => Allow::MEMBERS,
        list_users => Allow::OWNER,
        create_user => Allow::OWNER,
        // `this_user` keeps all but the owner to their own id.
        get_user => Allow::SIGNED_IN,
        update_user => Allow::MEMBERS,
        remove_user => Allow::OWNER,
        set_quota => Allow::OWNER,
        reset_quota => Allow::OWNER,
        policy => Allow::OWNER,
        set_policy => Allow::OWNER,
    ]
}

/// Describes `{user}` to OpenAPI.
#[derive(utoipa::IntoParams)]
#[into_params(parameter_in = Path)]
pub struct UserPath {
    /// The caller's own id. The owner may give anybody's.
    #[param(rename = "user")]
    pub _user: String,
}

/// The user that the route's `{user}` names.
pub fn this_user(pass: &Pass, path: &Path) -> Result<UserId, Problem> {
    let user = path.get("user")?;
    let is_allowed = pass.caller.role == Role::Owner || pass.caller.id == user;
    if is_allowed { Ok(user) } else { Err(Problem::new(ErrorCode::NotFound, "There is no such user.")) }
}

/// Who is calling
#[utoipa::path(get, path = "/me", tag = "people", responses((status = OK, body = User)))]
async fn me(server: ThisServer, pass: Pass) -> Reply<User> {
    Ok(Json(accounts::get_user(&server.engine, pass.caller.id).await?))
}

/// List those whom an app can be shared with
#[utoipa::path(get, path = "/people", tag = "people", responses((status = OK, body = People)))]
async fn people(server: ThisServer) -> Reply<People> {
    Ok(Json(People { people: accounts::list_people(&server.engine).await? }))
}

/// List every user, with their quota and what they use of it
#[utoipa::path(get, path = "/users", tag = "people", responses((status = OK, body = Accounts)))]
async fn list_users(server: ThisServer) -> Reply<Accounts> {
    Ok(Json(Accounts { users: accounts::list_accounts(&server.engine).await? }))
}

/// Add a user, with a first token
#[utoipa::path(post, path = "/users", tag = "people", request_body = NewUser, responses((status = OK, body = CreatedUser)))]
async fn create_user(server: ThisServer, Body(new): Body<NewUser>) -> Reply<CreatedUser> {
    let (user, token) = accounts::create_user(&server.engine, &new.name).await?;
    tracing::info!(user = %user.id, "a user was added");
    Ok(Json(CreatedUser { id: user.id, link: server.hosts.sign_in_url(&token), token }))
}

/// Read a user's quota, and what they use of it
#[utoipa::path(get, path = "/users/{user}", tag = "people", params(UserPath), responses((status = OK, body = Account)))]
async fn get_user(server: ThisServer, pass: Pass, path: Path) -> Reply<Account> {
    Ok(Json(accounts::get_account(&server.engine, this_user(&pass, &path)?).await?))
}

/// Rename a user, or keep them from signing in
#[utoipa::path(patch, path = "/users/{user}", tag = "people", params(UserPath), request_body = UserUpdate, responses((status = OK, body = Account)))]
async fn update_user(
    server: ThisServer,
    pass: Pass,
    path: Path,
    Body(update): Body<UserUpdate>,
) -> Reply<Account> {
    let user = this_user(&pass, &path)?;
    if update.disabled.is_some() {
        pass.require_role(Role::Owner)?;
    }
    accounts::update_user(&server.engine, user, update).await?;
    get_user(server, pass, path).await
}

/// Remove a user. Their apps go offline, and into the owner's bin
#[utoipa::path(delete, path = "/users/{user}", tag = "people", params(UserPath), responses((status = OK, body = User)))]
async fn remove_user(server: ThisServer, path: Path) -> Reply<User> {
    let user = accounts::get_user(&server.engine, path.get("user")?).await?;
    accounts::remove_user(&server.engine, user.id.clone()).await?;
    tracing::info!(user = %user.id, "a user was removed");
    Ok(Json(user))
}

/// Give a user a quota of their own. A limit that is left out is no limit
#[utoipa::path(put, path = "/users/{user}/quota", tag = "people", params(UserPath), request_body = Quota, responses((status = OK, body = Account)))]
async fn set_quota(server: ThisServer, pass: Pass, path: Path, Body(quota): Body<Quota>) -> Reply<Account> {
    accounts::set_quota(&server.engine, path.get("user")?, Some(quota)).await?;
    get_user(server, pass, path).await
}

/// Give a user the quota of their role again
#[utoipa::path(delete, path = "/users/{user}/quota", tag = "people", params(UserPath), responses((status = OK, body = Account)))]
async fn reset_quota(server: ThisServer, pass: Pass, path: Path) -> Reply<Account> {
    accounts::set_quota(&server.engine, path.get("user")?, None).await?;
    get_user(server, pass, path).await
}

/// Whether guests are let in, and the quota of each role
#[utoipa::path(get, path = "/policy", tag = "people", responses((status = OK, body = Policy)))]
async fn policy(server: ThisServer) -> Reply<Policy> {
    Ok(Json(accounts::get_policy(&server.engine).await?))
}

/// Replace the policy. Guests who are shut out keep their apps until they are let in again
#[utoipa::path(put, path = "/policy", tag = "people", request_body = Policy, responses((status = OK, body = Policy)))]
async fn set_policy(server: ThisServer, Body(new): Body<Policy>) -> Reply<Policy> {
    accounts::set_policy(&server.engine, new).await?;
    policy(server).await
}
