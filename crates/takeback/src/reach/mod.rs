//! Testing, step by step, whether visitors can reach this server at an address.

mod fault;
mod names;
mod request;
mod steps;
mod target;

pub use self::{
    steps::{ReachReport, test_address},
    target::Target,
};
