//! Kills the server 1,000 times, or as often as the first number says, and checks that nothing is lost. With the
//! argument `data`, the kills come during merges.

use takeback_testkit::harness::{Server, kill_at_random, kill_during_merges};

/// Each kill adds rows and files, and each check reads them all. So a long run starts over with a new app.
const KILLS_PER_APP: u64 = 250;

#[tokio::main]
async fn main() {
    let mut numbers = std::env::args().filter_map(|arg| arg.parse::<u64>().ok());
    let (kills, seed) =
        (numbers.next().unwrap_or(1_000), numbers.next().unwrap_or_else(|| fastrand::u64(..)));
    println!("{kills} kills with seed {seed}");
    if !std::env::args().any(|arg| arg == "data") {
        let counts = kill_at_random(&mut started().await, kills as usize, seed).await;
        return println!("Nothing lost and no mixed tree: {counts:?}");
    }
    let (mut done, mut cut_short) = (0, 0);
    while done < kills {
        let next = KILLS_PER_APP.min(kills - done);
        cut_short += kill_during_merges(&mut started().await, next as usize, seed.wrapping_add(done)).await;
        done += next;
        println!(
            "{done} kills, of which {cut_short} cut a move short: nothing lost, and code and data agreed"
        );
    }
}

async fn started() -> Server {
    let mut server = Server::new(env!("CARGO_BIN_EXE_takeback")).await;
    server.start().await;
    server
}
