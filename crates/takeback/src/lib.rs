//! A self-hosted AI app builder with exact undo.

pub mod gateway;
