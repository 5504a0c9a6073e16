//! The `local` back end and its guest, on real bubblewrap.

mod bases;
mod commands;
mod isolation;
mod lifecycle;
mod limits;
mod network;
mod services;
mod support;
mod template;
