//! Servers that one test after another borrows, which saves starting one for each.

use std::{ops::Deref, sync::LazyLock};

use parking_lot::Mutex;
use reqwest::Method;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

use super::{Client, Server};

/// What serves the apps' pages. See [`Server::without_vite`].
#[derive(Clone, Copy, PartialEq)]
pub enum DevServer {
    Vite,
    Static,
}

static IDLE: Mutex<Vec<(DevServer, Server)>> = Mutex::new(Vec::new());

/// A test's own runtime ends with the test, and would take the scripted model with it.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    extern "C" fn stop_idle_servers() {
        IDLE.lock().clear();
    }
    // SAFETY: the function takes no arguments, and uses no thread's local data.
    unsafe { libc::atexit(stop_idle_servers) };
    Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap()
});

/// A running server with no apps and a fresh script. It is for tests that change nothing but their own apps.
pub struct SharedServer(Option<(DevServer, Server)>);

impl SharedServer {
    pub async fn borrow(binary: &'static str, dev_server: DevServer) -> Self {
        let idle = IDLE.lock().extract_if(.., |(kind, _)| *kind == dev_server).next();
        let start = async move {
            let mut server = Server::new(binary).await;
            if dev_server == DevServer::Static {
                server = server.without_vite().await;
            }
            server.start().await;
            server
        };
        let mut server = match idle {
            Some((_, server)) => server,
            None => RUNTIME.spawn(start).await.unwrap(),
        };
        // The last client's connections belong to another runtime.
        server.client = Client::new(&server.client.address);
        for app in server.client.get("/apps").await["apps"].as_array().unwrap() {
            server.app(app).call(Method::DELETE, "", Value::Null).await.ok();
        }
        server.model.reset();
        Self(Some((dev_server, server)))
    }
}

impl Deref for SharedServer {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.0.as_ref().expect("it is taken only on drop").1
    }
}

impl Drop for SharedServer {
    /// After a failure the server is not trusted again, and dropping it prints its log.
    fn drop(&mut self) {
        if !std::thread::panicking() {
            IDLE.lock().extend(self.0.take());
        }
    }
}
