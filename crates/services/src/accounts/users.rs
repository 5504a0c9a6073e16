//! An app's users, in the tables that `templates/accounts` makes in its database.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use takeback_app::AppHandle;
use takeback_error::Result;
use takeback_proto::{
    limits::{MAX_NAME_CHARS, MAX_PAGE_ROWS},
    random_name,
};
use takeback_workspace::{Role, postgres, with_timeout};
use tokio_postgres::{Row, error::SqlState, types::ToSql};
use utoipa::ToSchema;

use super::error::AccountsError;
use crate::web::is_word;

/// The id of the maker's account. Better Auth draws every other id at random, so no stranger can have this one.
const MAKER: &str = "maker";

#[derive(Serialize, ToSchema)]
pub struct AppUsers {
    /// The newest 200 that match.
    users: Vec<AppUser>,
    /// How many match.
    total: i64,
}

#[derive(Serialize, ToSchema)]
struct AppUser {
    id: String,
    name: String,
    email: String,
    email_verified: bool,
    role: String,
    #[schema(value_type = String)]
    created_at: Timestamp,
}

/// Whom a browser is signed in as.
#[derive(Deserialize, ToSchema)]
#[serde(tag = "as", rename_all = "snake_case")]
pub enum ViewAs {
    /// The maker's own account, which is made at its first use.
    Admin,
    /// Nobody: the browser is signed out.
    Visitor,
    User {
        id: String,
    },
}

pub async fn list_users(app: &AppHandle, search: &str) -> Result<AppUsers> {
    let sql = "select id, left(name, 200), left(email, 320), email_verified, left(role, 200),
                      extract(epoch from created_at)::bigint, count(*) over ()
               from auth_users where strpos(lower(name || ' ' || email), lower($1)) > 0
               order by created_at desc, id limit $2";
    let rows = query(app, sql, &[&search.trim().replace('\0', ""), &(MAX_PAGE_ROWS as i64)]).await?;
    let user = |row: &Row| {
        Ok(AppUser {
            id: row.try_get(0)?,
            name: row.try_get(1)?,
            email: row.try_get(2)?,
            email_verified: row.try_get(3)?,
            role: row.try_get(4)?,
            created_at: Timestamp::from_second(row.try_get(5)?).unwrap_or_default(),
        })
    };
    let total = rows.first().map_or(Ok(0), |row| row.try_get(6)).map_err(postgres)?;
    Ok(AppUsers { users: rows.iter().map(user).collect::<Result<_, _>>().map_err(postgres)?, total })
}

pub async fn set_role(app: &AppHandle, id: &str, role: &str) -> Result<()> {
    let role = role.trim().to_ascii_lowercase();
    if !is_word(&role) || role.len() > MAX_NAME_CHARS {
        return Err(AccountsError::InvalidRole.into());
    }
    if id == MAKER && role != "admin" {
        return Err(AccountsError::MakerStaysAdmin.into());
    }
    for_user(app, "update auth_users set role = $2 where id = $1 returning id", id, &role).await
}

/// Gives the path in the app that signs a browser in. It works once, within a minute.
pub async fn issue_ticket(app: &AppHandle, view_as: ViewAs) -> Result<String> {
    let issue = |user: &str| {
        format!(
            "with chosen as ({user})
             insert into auth_verifications (id, identifier, value, expires_at)
             select gen_random_uuid(), 'ticket:' || $2, id, now() + interval '1 minute' from chosen returning id"
        )
    };
    // Its address is random, so that nobody can have signed up with it before.
    let maker = "insert into auth_users (id, name, email, email_verified, role)
                 values ($1, 'Admin', 'admin-' || left(gen_random_uuid()::text, 8) || '@example.com', true, 'admin')
                 on conflict (id) do update set role = 'admin', banned = false returning id";
    let (user, id) = match &view_as {
        ViewAs::Admin => (maker, MAKER),
        ViewAs::Visitor => ("select $1::text as id", ""),
        ViewAs::User { .. } if app.role() == Role::Published => {
            return Err(AccountsError::ViewAsOnPublishedApp.into());
        }
        ViewAs::User { id } => ("select id from auth_users where id = $1", id.as_str()),
    };
    let code = random_name(32);
    for_user(app, &issue(user), id, &code).await.map(|()| format!("/api/auth/ticket?code={code}"))
}

/// Runs SQL that returns a row if the user with this id exists.
async fn for_user(app: &AppHandle, sql: &str, id: &str, value: &str) -> Result<()> {
    let is_found = !id.contains('\0') && !query(app, sql, &[&id, &value]).await?.is_empty();
    if is_found { Ok(()) } else { Err(AccountsError::NoSuchUser.into()) }
}

async fn query(app: &AppHandle, sql: &str, values: &[&(dyn ToSql + Sync)]) -> Result<Vec<Row>> {
    let database = app.open_database().await?;
    let (client, _by_the_maker) =
        (database.connect("-c lock_timeout=5s").await?, database.maker_at_work().await);
    let failure = |error: tokio_postgres::Error| match error.code() {
        Some(&SqlState::UNDEFINED_TABLE) => AccountsError::NotAdded.into(),
        _ => postgres(error),
    };
    with_timeout(async { client.query(sql, values).await.map_err(failure) }).await
}
