//! Kills the server 1,000 times, or as often as the first number says, and checks that nothing is lost. With the
//! argument `data`, the kills come during merges.

use takeback_testkit::harness::{Server, kill_at_random, kill_during_merges};

#[tokio::main]
async fn main() {
    let mut numbers = std::env::args().filter_map(|arg| arg.parse::<u64>().ok());
    let (kills, seed) =
        (numbers.next().unwrap_or(1_000), numbers.next().unwrap_or_else(|| fastrand::u64(..)));
    println!("{kills} kills with seed {seed}");
    let mut server = Server::new(env!("CARGO_BIN_EXE_takeback")).await;
    server.start().await;
    if std::env::args().any(|arg| arg == "data") {
        let cut_short = kill_during_merges(&mut server, kills as usize, seed).await;
        println!("No row or file lost, and code and data agreed. {cut_short} kills cut a move short.");
    } else {
        println!(
            "Nothing lost and no mixed tree: {:?}",
            kill_at_random(&mut server, kills as usize, seed).await
        );
    }
}
