//! A baseline: Vite on the template, outside any sandbox.

use std::{
    net::{SocketAddr, TcpListener},
    process::{Command, Stdio},
    time::Duration,
};

use takeback_testkit::harness::Server;
use tokio::time::sleep;

/// Copies the template and its packages to `bare`, in the server's scratch folder.
pub fn lay_out(server: &Server) {
    let template = concat!(env!("CARGO_MANIFEST_DIR"), "/../../templates/react");
    let (_, cache) = server.env.iter().find(|(name, _)| name == "TAKEBACK_CACHE_DIR").unwrap();
    let script = format!(
        "cp -r '{template}' bare; rm -rf bare/node_modules
         bundled=$(ls -dt '{cache}'/bases/*/app/node_modules/.vite | head -1)
         cp -a \"${{bundled%/.vite}}\" bare; rm -r bare/node_modules/.vite"
    );
    assert!(
        Command::new("bash").args(["-ec", &script]).current_dir(server.dir()).status().unwrap().success()
    );
}

/// Starts Vite, and returns once it has served the page.
pub async fn start(server: &Server) -> (tokio::process::Child, SocketAddr) {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let folder = server.dir().join("bare");
    let vite = tokio::process::Command::new(folder.join("node_modules/.bin/vite"))
        .args(["--host", "127.0.0.1", "--port", &address.port().to_string(), "--strictPort"])
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let answers = async {
        loop {
            match http.get(format!("http://{address}/")).send().await {
                Ok(page) => break page.error_for_status().unwrap().text().await.unwrap(),
                Err(_) => sleep(Duration::from_millis(3)).await,
            }
        }
    };
    tokio::time::timeout(Duration::from_secs(60), answers).await.expect("Vite starts");
    (vite, address)
}
