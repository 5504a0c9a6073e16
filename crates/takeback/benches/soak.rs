//! Kills the server 1,000 times, or as often as the first argument says, and checks that nothing is lost.

use takeback_testkit::harness::{Server, kill_at_random};

#[tokio::main]
async fn main() {
    let mut numbers = std::env::args().filter_map(|arg| arg.parse::<u64>().ok());
    let (kills, seed) =
        (numbers.next().unwrap_or(1_000), numbers.next().unwrap_or_else(|| fastrand::u64(..)));
    println!("{kills} kills with seed {seed}");
    let mut server = Server::new(env!("CARGO_BIN_EXE_takeback")).await;
    server.start().await;
    println!("Nothing lost and no mixed tree: {:?}", kill_at_random(&mut server, kills as usize, seed).await);
}
