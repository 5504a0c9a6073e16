//! Variables belong to the whole process, so each case runs in a copy of the test binary.

use tokio::{io::AsyncWriteExt, process::Command};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{ServerConfig, crypto::aws_lc_rs, pki_types::PrivatePkcs8KeyDer},
};

use super::*;

const URL_VARIABLE: &str = "GATEWAY_TEST_MODEL_URL";

/// A model behind a self-signed certificate: its URL, and that certificate.
async fn start_tls_model() -> (String, String) {
    let made = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
    let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config.with_single_cert(vec![made.cert.der().clone()], key.into()).unwrap();
    let acceptor = TlsAcceptor::from(Arc::new(config));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://localhost:{}", listener.local_addr().unwrap().port());
    tokio::spawn(async move {
        loop {
            let Ok(mut stream) = acceptor.accept(listener.accept().await.unwrap().0).await else { continue };
            read_head(&mut stream).await;
            stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}").await.unwrap();
            stream.flush().await.unwrap();
            let _ = stream.read_to_end(&mut Vec::new()).await;
        }
    });
    (url, made.cert.pem())
}

#[tokio::test]
async fn certificate_variables_count_and_proxy_variables_do_not() {
    if let Ok(url) = std::env::var(URL_VARIABLE) {
        return println!("answered {}", Sandbox::new(EgressConfig::default()).ask_model_at(&url).await);
    }
    let (url, certificate) = start_tls_model().await;
    let folder = tempfile::tempdir().unwrap();
    let [ours, another, missing] = ["ours", "another", "missing"].map(|name| folder.path().join(name));
    std::fs::write(&ours, certificate).unwrap();
    std::fs::write(&another, start_tls_model().await.1).unwrap();
    let (_socket, dead_proxy) = closed_port();

    for (system, extra, expected) in [
        (&ours, &missing, "answered {}"),
        (&another, &ours, "answered {}"),
        (&another, &missing, "NODE_EXTRA_CA_CERTS"),
    ] {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--nocapture", "certificate_variables_count"])
            .env_clear()
            .envs([(URL_VARIABLE, &url), ("HTTPS_PROXY", &dead_proxy), ("ALL_PROXY", &dead_proxy)])
            .envs([("SSL_CERT_FILE", system), ("NODE_EXTRA_CA_CERTS", extra)])
            .output();
        let printed = String::from_utf8(output.await.unwrap().stdout).unwrap();
        assert!(printed.contains(expected), "{printed}");
    }
}
