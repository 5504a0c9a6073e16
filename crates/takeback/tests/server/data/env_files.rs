//! `.env` files as Windows saves them.

use reqwest::Method;

use crate::{
    exchange::zips::{import, zip_of},
    server_without_vite,
};

#[tokio::test]
async fn a_byte_order_mark_loses_no_key_however_the_file_arrives() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    let put = async |path: &str, content: Vec<u8>| {
        let request = app.client.request(Method::PUT, &app.path(&format!("/files/{path}")));
        request.body(content).send().await.unwrap().error_for_status().unwrap();
    };
    put(".env", "\u{feff}VITE_A=one\r\nVITE_B=\"two\"\r\n".into()).await;
    put(".env.local", "\u{feff}VITE_C=três\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect()).await;
    app.turn(&server.model, "add a key", r"printf '\xef\xbb\xbfVITE_D=four' >.env.development").await;
    let read = r#"node -e 'import("vite").then((vite) => console.log(JSON.stringify(vite.loadEnv("development", "."))))'"#;
    let expected =
        serde_json::json!({ "VITE_A": "one", "VITE_B": "two", "VITE_C": "três", "VITE_D": "four" });
    assert_eq!(serde_json::from_str::<serde_json::Value>(&app.sh(read).await).unwrap(), expected);
    app.act("/undo").await;
    assert_eq!(app.sh("ls -A | grep ^.env").await, ".env\n.env.local\n");

    let zip = zip_of([("index.html", &b"page"[..]), ("api/.env", b"\xef\xbb\xbfKEY=1\r\n")]);
    let imported = server.app(&import(&server, zip).await.ok());
    assert_eq!(imported.sh("cat api/.env").await, "KEY=1\r\n");
    imported
        .events(0)
        .await
        .until(|event| event.to_string().contains("api/.env began with a byte order mark"))
        .await;
}
