//! Kills, freezes, cuts off and stops three servers while clients write through them, and checks what is left.

mod checker;
mod clients;
mod fault;
mod read_back;

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use fastrand::Rng;
use futures::future::join_all;

use self::{clients::Clients, fault::Fault};
use super::{
    Cluster, SharedStore,
    network::{HOSTS, Network, TEST_HOST},
};
use crate::model::ScriptedModel;

const APPS: usize = 3;
const LEASE_TIMEOUT: Duration = Duration::from_secs(3);
/// The promise: an app answers again this soon after its server is lost.
const RECOVERY_LIMIT: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub struct FaultCounts {
    /// How many requests ended in each way, such as `undo` or `app_moving`.
    pub outcomes: BTreeMap<String, usize>,
    /// How often an app was written by another server than before.
    pub takeovers: usize,
    /// The longest time from a fault, or from its end, until every app had taken a write.
    pub slowest_recovery: Duration,
}

/// Panics if a confirmed write is lost, if an app has two writers, or if an app is away for too long.
/// The seed fixes the faults and each client's choices, but not their timing.
pub async fn inject_faults(network: &Network, binary: &str, faults: usize, seed: u64) -> FaultCounts {
    let mut rng = Rng::with_seed(seed);
    let mut cluster = start_cluster(network, binary).await;
    cluster.store.sql(include_str!("audit.sql")).await;
    let clients = Clients::start(&cluster, APPS, &mut rng).await;

    let mut counts = FaultCounts::default();
    for (number, fault) in Fault::schedule(faults, &mut rng).into_iter().enumerate() {
        tokio::time::sleep(Duration::from_millis(rng.u64(200..800))).await;
        let app = &clients.apps[rng.usize(..APPS)];
        let victim = cluster.holder_of(app).await.unwrap_or_default();
        let what = format!("fault {number} of seed {seed}, {fault:?} on server {victim}");
        let recover = async |servers: &[usize], since: Instant| {
            let silent = clients.until_all_write(servers, since, since + RECOVERY_LIMIT).await;
            assert!(
                silent.is_empty(),
                "{what}: {silent:?} took no write through {servers:?}\n{}",
                clients.recent()
            );
            since.elapsed()
        };

        let began = Instant::now();
        fault.begin(&mut cluster.servers[victim], victim, network).await;
        let during = match fault.servers_that_must_answer(victim) {
            servers if servers.is_empty() => Duration::ZERO,
            servers => recover(&servers, began).await,
        };
        tokio::time::sleep_until((began + fault.least_duration()).into()).await;
        fault.end(&mut cluster.servers[victim], victim, network).await;
        let after = recover(&[victim], Instant::now()).await;
        println!("{what}: apps answered in {during:.1?}, and through it {after:.1?} after the fault ended");
        counts.slowest_recovery = counts.slowest_recovery.max(during).max(after);
    }

    // All that is checked below must come from the shared store.
    join_all(cluster.servers.iter_mut().map(|server| server.kill())).await;
    let (apps, journal) = clients.stop().await;
    join_all(cluster.servers.iter().map(|server| server.lose_disk())).await;
    cluster.start().await;

    let mut problems = journal.unexpected;
    for (index, app) in apps.iter().enumerate() {
        let confirmed: Vec<_> = journal.confirmed.iter().filter(|write| write.app == index).collect();
        let (operations, rows) =
            (read_back::operations(app).await, read_back::written_rows(&cluster.store, app).await);
        let mut found = checker::check_writers(&rows);
        found.extend(checker::check_chain(&operations));
        found.extend(checker::check_order(&confirmed, &operations));
        found.extend(read_back::check_content(app, &confirmed).await);
        problems.extend(found.into_iter().map(|problem| format!("app {}: {problem}", app.id)));
        counts.takeovers += rows.windows(2).filter(|pair| pair[0].writer != pair[1].writer).count();
    }
    assert!(problems.is_empty(), "seed {seed}:\n{}", problems.join("\n"));
    cluster.store.sql("DROP SCHEMA audit CASCADE").await;
    cluster.servers[0].assert_fsck_passes().await;
    FaultCounts { outcomes: journal.outcomes, ..counts }
}

async fn start_cluster(network: &Network, binary: &str) -> Cluster {
    let (store, model) = (SharedStore::new(binary).await, ScriptedModel::start_on(TEST_HOST).await);
    let mut cluster = Cluster::with_model(binary, HOSTS, store, model).await.without_vite().await;
    for (index, server) in cluster.servers.iter_mut().enumerate() {
        network.place(index, server);
    }
    cluster.set("TAKEBACK_LEASE_TIMEOUT", format!("{}s", LEASE_TIMEOUT.as_secs())).start().await;
    cluster
}
