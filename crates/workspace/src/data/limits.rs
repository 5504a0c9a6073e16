//! What the maker is told about data that no snapshot can hold.

use takeback_error::Error;
use takeback_proto::ErrorCode;

use super::stores::SandboxStore;
use crate::owner::Owner;

pub fn no_snapshot(store: SandboxStore, cause: &Error) -> String {
    format!("No snapshot can be taken of {}: {cause}", store.name())
}

pub fn past_the_limit(owner: &dyn Owner) -> Error {
    let limit = owner.data_limit() >> 20;
    Error::new(ErrorCode::TooLarge, format!("it holds more than {limit} MiB, which --data-limit can raise."))
}
