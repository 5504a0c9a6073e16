//! The quota that is in force for a user.

use takeback_error::Result;
use takeback_proto::{
    UserId,
    api::{Policy, Quota, Role, User},
};
use takeback_record::Tables;

use crate::{error::AccountError, tables::users::UserRows};

pub(crate) const POLICY_SETTING: &str = "policy";

pub(crate) fn stored_policy(tables: Tables) -> Result<Policy> {
    Ok(tables.setting(POLICY_SETTING)?.unwrap_or_default())
}

pub(crate) fn find_user(tables: Tables, id: &UserId) -> Result<User> {
    tables.user(id)?.ok_or_else(|| AccountError::NoSuchUser.into())
}

pub fn quota_of(tables: Tables, user: &UserId) -> Result<Quota> {
    Ok(match (tables.own_quota(user)?, find_user(tables, user)?.role) {
        (Some(own), _) => own,
        (None, Role::Owner) => Quota::default(),
        (None, Role::Member) => stored_policy(tables)?.member_quota,
        (None, Role::Guest) => stored_policy(tables)?.guest_quota,
    })
}
