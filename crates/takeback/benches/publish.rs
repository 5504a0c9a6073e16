//! A published static app beside nginx on the same files, and publishing under load. It needs nginx and wrk.

use std::{env, fs, net::TcpListener, path::Path, process::Stdio};

use reqwest::Method;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use takeback_testkit::{
    harness::{App, Server, eventually},
    measure::{is_wanted, report},
};
use tokio::process::{Child, Command};

/// nginx's config, which matches how Takeback serves: gzip from the disk, the single-page fall-back, and no log of requests.
const NGINX_CONFIG: &str = "daemon off; worker_processes auto; pid nginx.pid; error_log stderr;
    events { worker_connections 1024; }
    http {
        types { text/html html; text/javascript js; text/css css; }
        access_log off; sendfile on; tcp_nopush on; gzip_static on; keepalive_requests 100000000;
        open_file_cache max=1000; open_file_cache_errors on;
        client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
        server { listen ADDRESS; root site; location / { try_files $uri /index.html; } }
    }";

/// What wrk counted.
struct Load {
    requests: u64,
    per_second: f64,
    failures: u64,
}

#[tokio::main]
async fn main() {
    let mut server = Server::new(env!("CARGO_BIN_EXE_takeback")).await;
    server.start().await;
    let app = server.new_app().await;
    let host = publish(&app).await;
    if is_wanted("rate") {
        beside_nginx(&app, &host).await;
    }
    if is_wanted("switch") {
        under_load(&app, &host, "a static app", "/").await;
        app.post("/database", json!({ "scaffold": true })).await;
        publish(&app).await;
        under_load(&app, &host, "an app with a server", "/api/health").await;
    }
}

/// Returns the published site's host.
async fn publish(app: &App) -> String {
    app.act("/publish").await["url"].as_str().unwrap().split('/').nth(2).unwrap().into()
}

async fn beside_nginx(app: &App, host: &str) {
    let folder = tempfile::tempdir().unwrap();
    let zip = app.client.request(Method::GET, &app.path("/releases/1/zip")).send().await.unwrap();
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(zip.bytes().await.unwrap())).unwrap();
    zip.extract(folder.path().join("site")).unwrap();
    let script = fs::read_to_string(folder.path().join("site/index.html")).unwrap();
    let script = script.split('"').find(|part| part.ends_with(".js")).unwrap();
    let (mut nginx, address) = start_nginx(folder.path()).await;

    let (seconds, rounds) = if env::var_os("QUICK").is_some() { (1, 1) } else { (5, 3) };
    for (what, path) in [("its page", "/index.html"), ("a route", "/orders/7"), ("its script", script)] {
        let mut rates = [Vec::new(), Vec::new()];
        for _ in 0..rounds {
            for (address, rates) in [&app.client.address, &address].into_iter().zip(&mut rates) {
                let load = finish(start_wrk(address, host, path, seconds)).await;
                assert_eq!(load.failures, 0, "{address}{path}");
                rates.push(load.per_second);
            }
        }
        let [ours, theirs] = rates.map(|mut rates| {
            rates.sort_by(f64::total_cmp);
            rates[rates.len() / 2]
        });
        let result = format!("{ours:.0} a second against nginx's {theirs:.0}, {:.2} times", ours / theirs);
        report(&format!("a published app: {what}"), &result, "0.5 times", ours >= theirs / 2.0);
    }
    signal(&nginx, Signal::TERM);
    nginx.wait().await.unwrap();
}

async fn under_load(app: &App, host: &str, what: &str, path: &str) {
    app.sh("echo '<!-- again -->' >>index.html").await;
    app.save().await;
    let before = app.get("/site").await["live"].take();
    let wrk = start_wrk(&app.client.address, host, path, 3_600);
    publish(app).await;
    app.act(&format!("/releases/{before}/activate")).await;
    signal(&wrk, Signal::INT);
    let Load { requests, failures, .. } = finish(wrk).await;
    let result = format!("{failures} of {requests} requests failed");
    report(
        &format!("publishing {what} under load, and going back"),
        &result,
        "none",
        failures == 0 && requests > 0,
    );
}

async fn start_nginx(folder: &Path) -> (Child, String) {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    fs::write(folder.join("nginx.conf"), NGINX_CONFIG.replace("ADDRESS", &address)).unwrap();
    // Under root, its workers run as nobody.
    let prepare =
        Command::new("sh").args(["-c", "gzip -9kr site && chmod -R a+rX ."]).current_dir(folder).status();
    assert!(prepare.await.unwrap().success());
    let nginx =
        Command::new("nginx").arg("-p").arg(folder).args(["-c", "nginx.conf", "-e", "stderr"]).spawn();
    let nginx = nginx.expect("nginx is on the PATH: apt install nginx-light");
    eventually("nginx listens", async || tokio::net::TcpStream::connect(&address).await.ok()).await;
    (nginx, address)
}

fn start_wrk(address: &str, host: &str, path: &str, seconds: u32) -> Child {
    Command::new("wrk")
        .args([
            "--threads",
            "1",
            "--connections",
            "32",
            "--timeout",
            "60s",
            "--duration",
            &format!("{seconds}s"),
        ])
        .args(["--header", &format!("Host: {host}"), "--header", "Accept-Encoding: gzip"])
        .arg(format!("http://{address}{path}"))
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .expect("wrk is on the PATH: apt install wrk")
}

async fn finish(wrk: Child) -> Load {
    let printed = String::from_utf8(wrk.wait_with_output().await.unwrap().stdout).unwrap();
    let numbers = |mark: &str| -> Vec<f64> {
        let lines = printed.lines().filter(|line| line.contains(mark));
        lines.flat_map(|line| line.split([' ', ','])).filter_map(|word| word.parse().ok()).collect()
    };
    let failures: f64 = [numbers("Socket errors"), numbers("Non-2xx")].concat().iter().sum();
    Load {
        requests: numbers("requests in")[0] as u64,
        per_second: numbers("Requests/sec")[0],
        failures: failures as u64,
    }
}

fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_raw(child.id().unwrap() as i32).unwrap(), signal).unwrap();
}
