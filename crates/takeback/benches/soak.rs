//! Kills the server 1,000 times, or as often as the first number says, and checks that nothing is lost. With the
//! argument `data`, the kills come during merges. With `cluster`, three servers are also frozen and cut off.

use takeback_testkit::harness::{
    Server, inject_faults, kill_at_random, kill_during_merges, network::Network,
};

const BINARY: &str = env!("CARGO_BIN_EXE_takeback");

/// Each kill adds rows and files, and each check reads them all. So a long run starts over with a new app.
const KILLS_PER_APP: u64 = 250;
const FAULTS_PER_CLUSTER: u64 = 50;

#[tokio::main]
async fn main() {
    let mut numbers = std::env::args().filter_map(|arg| arg.parse::<u64>().ok());
    let (kills, seed) =
        (numbers.next().unwrap_or(1_000), numbers.next().unwrap_or_else(|| fastrand::u64(..)));
    if std::env::args().any(|arg| arg == "cluster") {
        return soak_clusters(kills, seed).await;
    }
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
    let mut server = Server::new(BINARY).await;
    server.start().await;
    server
}

async fn soak_clusters(faults: u64, seed: u64) {
    let args = ["cluster".into(), faults.to_string(), seed.to_string()];
    let Some(network) = Network::enter(BINARY, args.into()).await else { return };
    println!("{faults} faults with seed {seed}");
    for done in (0..faults).step_by(FAULTS_PER_CLUSTER as usize) {
        let next = FAULTS_PER_CLUSTER.min(faults - done);
        let counts = inject_faults(&network, BINARY, next as usize, seed.wrapping_add(done)).await;
        println!(
            "{} faults: no confirmed write lost, and no second writer. The last {next}: {counts:?}",
            done + next
        );
    }
}
