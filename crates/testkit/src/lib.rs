//! Test support: a scripted model server and a harness for the real server.

pub mod harness;
pub mod measure;
pub mod model;
