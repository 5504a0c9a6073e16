//! The checks that use an app with no model: `explore`, mending, and the review before publishing.

mod findings;
mod mending;
mod review;
