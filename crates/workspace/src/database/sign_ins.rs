//! The tables that say who is signed in to an app. Their rows never pass from the preview to the published app.

use takeback_error::Result;
use tokio_postgres::Client;

use super::server::await_reply;

/// Sessions, and the one-time links that sign in or reset a password. Both tables are in the schema `public`.
pub const SIGN_IN_TABLES: [&str; 2] = ["auth_sessions", "auth_verifications"];

/// Signs everybody out, and ends the links that were sent to them. Their accounts stay.
pub async fn end_sign_ins(client: &Client) -> Result<()> {
    for table in SIGN_IN_TABLES {
        // Most apps have no such table. One whose rows other tables depend on is not that of our accounts service.
        let delete = format!(
            "DO $$ BEGIN DELETE FROM public.{table};
             EXCEPTION WHEN undefined_table OR foreign_key_violation THEN NULL; END $$"
        );
        await_reply(client.batch_execute(&delete)).await?;
    }
    Ok(())
}
