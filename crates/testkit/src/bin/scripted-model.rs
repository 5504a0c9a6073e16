//! The scripted model as a program, for tests that are not written in Rust.
//!
//! It prints its URL on the first line and is controlled over HTTP: see `model/control.rs`.

use takeback_testkit::model::ScriptedModel;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let model = ScriptedModel::start().await;
    println!("{}", model.url());
    std::future::pending::<()>().await;
}
