//! Three servers in network namespaces, which are killed, frozen and cut off. `benches/soak.rs` does it for longer.

use takeback_testkit::harness::{inject_faults, network::Network};

use super::BINARY;

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn no_confirmed_write_is_lost_and_no_app_has_two_writers() {
    let Some(network) = Network::enter_in_test(BINARY).await else { return };
    let counts = inject_faults(&network, BINARY, 18, 1).await;
    println!("{counts:?}");
    assert!(counts.takeovers > 0, "{counts:?}");
    for kind in ["save", "turn", "undo", "redo", "publish", "secret"] {
        assert!(counts.outcomes.contains_key(kind), "no {kind} was confirmed: {counts:?}");
    }
}
