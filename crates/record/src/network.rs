//! Waiting for the network from blocking code.

use std::sync::LazyLock;

use tokio::{
    runtime::{Builder, Runtime},
    task::unconstrained,
};

/// It drives only sockets and timers, so it makes progress however busy or blocked the server's own runtime is.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().worker_threads(1).thread_name("store").enable_all().build();
    runtime.expect("the system gives a thread")
});

/// Runs the future on this thread, which may or may not belong to a runtime.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let _in_runtime = RUNTIME.enter();
    // Otherwise the budget of the calling task would run out, and nothing would refill it.
    futures::executor::block_on(unconstrained(future))
}
