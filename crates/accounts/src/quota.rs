//! What a user's apps may take. The maker pays for all that happens in an app, whoever asked for it.
//!
//! A quota refuses what is new. It never stands in the way of a save, a move or a deletion.

use std::sync::Arc;

use futures::future::join_all;
use takeback_app::{App, Engine, MakerRows, SpendingRows};
use takeback_error::{Error, Result};
use takeback_proto::{
    ErrorCode, UserId,
    api::{Account, Policy, Quota, QuotaUse, User},
};
use takeback_record::Tables;
use takeback_record::today;
use takeback_sandbox::blocking;

use crate::{
    changes::change_people,
    live_sandboxes::LiveSandboxes,
    policy::{POLICY_SETTING, find_user, quota_of, stored_policy},
    tables::{members::MemberRows, users::UserRows},
    users::get_user,
};

pub async fn get_policy(engine: &Arc<Engine>) -> Result<Policy> {
    engine.read(stored_policy).await
}

pub async fn set_policy(engine: &Arc<Engine>, policy: Policy) -> Result<()> {
    check(&policy.member_quota).and(check(&policy.guest_quota))?;
    change_people(engine, move |tables| tables.set_setting(POLICY_SETTING, &policy)).await
}

/// With `None`, the user gets that of their role.
pub async fn set_quota(engine: &Arc<Engine>, user: UserId, quota: Option<Quota>) -> Result<()> {
    quota.as_ref().map(check).transpose()?;
    change_people(engine, move |tables| tables.set_own_quota(&find_user(tables, &user)?.id, quota)).await
}

pub async fn get_account(engine: &Arc<Engine>, user: UserId) -> Result<Account> {
    account_of(engine, get_user(engine, user).await?).await
}

pub async fn list_accounts(engine: &Arc<Engine>) -> Result<Vec<Account>> {
    let mut accounts = Vec::new();
    for user in engine.read(|tables| tables.users()).await? {
        accounts.push(account_of(engine, user).await?);
    }
    Ok(accounts)
}

/// For a request that adds to the app.
pub async fn check_disk_quota(engine: &Arc<Engine>, app: &Arc<App>) -> Result<()> {
    disk_left(engine, app.read(|tables, app| tables.maker_of(app)).await?).await.map(drop)
}

/// Fails if that is nothing.
pub(crate) async fn disk_left(engine: &Arc<Engine>, maker: UserId) -> Result<u64> {
    let whose = maker.clone();
    let Some(limit) = engine.read(move |tables| quota_of(tables, &whose)).await?.disk_bytes else {
        return Ok(u64::MAX);
    };
    let used = disk_used(engine, maker).await?;
    if used < limit {
        return Ok(limit - used);
    }
    let message = format!(
        "The maker's apps hold {} MiB, and the quota is {} MiB. Delete an app and empty the bin, or ask the \
         server's owner for more. Saving, undo and redo still work.",
        used >> 20,
        limit >> 20
    );
    Err(Error::new(ErrorCode::OverQuota, message))
}

async fn disk_used(engine: &Arc<Engine>, maker: UserId) -> Result<u64> {
    let whose = maker.clone();
    let made = engine.read(move |tables| tables.made_by(&whose)).await?;
    let awake = engine.loaded_apps().into_iter().filter(|app| made.contains(&app.id));
    let awake = awake.filter_map(|app| Some((app.sandbox_if_running()?, app)));
    join_all(awake.map(async |(sandbox, app)| app.measure(&sandbox).await)).await;
    let engine = engine.clone();
    blocking(move || {
        let folders: u64 = made.iter().map(|app| engine.data_dir.app(app).size()).sum();
        let in_rows = |tables: Tables| {
            Ok(tables.large_bytes(engine.data_dir.schema(), &made)? + tables.sandbox_bytes(&made)?)
        };
        Ok(folders + engine.record.read(in_rows)?)
    })
    .await
}

async fn account_of(engine: &Arc<Engine>, user: User) -> Result<Account> {
    let (reader, disk_bytes) = (engine.clone(), disk_used(engine, user.id.clone()).await?);
    let describe = move |tables: Tables| {
        let used = QuotaUse {
            apps: tables.count_apps(Some(&user.id))?,
            sandboxes: reader.state::<LiveSandboxes>().count(&tables.made_by(&user.id)?),
            disk_bytes,
            today: tables.spent_by_user_on(&user.id, today())?,
        };
        let (quota, has_own_quota) = (quota_of(tables, &user.id)?, tables.own_quota(&user.id)?.is_some());
        Ok(Account { user, quota, has_own_quota, used })
    };
    engine.read(describe).await
}

fn check(quota: &Quota) -> Result<()> {
    let refuse = |message| Err(Error::new(ErrorCode::BadRequest, message));
    if quota.sandboxes == Some(0) {
        return refuse(
            "With no sandbox, no app could be opened, so allow at least one. For no limit, send null.",
        );
    }
    if quota.day_cost.is_some_and(|cost| cost < 0.0) {
        return refuse("A cost cannot be below 0. For no limit, send null.");
    }
    Ok(())
}
