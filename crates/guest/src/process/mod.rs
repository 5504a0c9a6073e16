//! Starting processes, reading their output and ending them.

mod attached;
mod environment;
mod exec;
mod job;
mod output;
mod spawner;
mod terminal;

pub use attached::Attached;
pub use exec::exec;
pub use job::Job;
pub use output::{Tail, read_until};
pub use spawner::{Child, Spawner, Stdin};
pub use terminal::terminal;
