use reqwest::Method;
use serde_json::{Value, json};

use super::person::Person;
use crate::{assert_contains, publishing::header, server};

const ROUTES: &str = r#"import { Hono } from "hono";
import { receiveFile } from "./services/files/upload";
export default new Hono().basePath("/api").post("/send", async (c) => {
  const file = await receiveFile(c, { types: ["text/*", "image/*"], maxMb: 1, isPublic: "public" in c.req.query() });
  return c.json(file);
});"#;

async fn upload(person: &Person, query: &str, media_type: &str, content: &[u8]) -> (u16, Value) {
    let head = format!(
        "--x\r\nContent-Disposition: form-data; name=\"file\"; filename=\"Zoë's\"\r\nContent-Type: {media_type}\r\n\r\n"
    );
    let request = person.request(Method::POST, &format!("/api/send{query}"));
    let request = request.header("content-type", "multipart/form-data; boundary=x");
    let reply = request.body([head.as_bytes(), content, b"\r\n--x--\r\n"].concat()).send().await.unwrap();
    (reply.status().as_u16(), reply.json().await.unwrap())
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn an_upload_is_checked_kept_private_and_never_runs() {
    let server = server().await;
    let app = server.new_app().await;
    for name in ["files", "accounts"] {
        app.act(&format!("/services/{name}")).await;
    }
    app.write_files(&[("server/api.ts", ROUTES)]).await;
    let (mut ada, mut bo) = (Person::in_preview(&app).await, Person::in_preview(&app).await);
    ada.sign_up("ada").await;
    let broken_png =
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x02\0\0\0\x90wS\xde\0\0\0\x01IDAT\0\0\0\0\0";
    for (content, status, why) in [
        (&vec![b'a'; 1_000_001][..], 413, "larger than 1 MB"),
        (b"", 400, "not empty"),
        (b"%PDF-1.7\n", 415, "application/pdf"),
        (broken_png, 415, "damaged"),
    ] {
        let (answered, refusal) = upload(&ada, "", "image/png", content).await;
        assert_eq!(answered, status, "{refusal}");
        assert_contains(refusal["error"].as_str().unwrap(), why);
    }

    let (_, page) = upload(&ada, "?public", "text/html", b"<script>alert(1)</script>").await;
    let served = bo.get(page["url"].as_str().unwrap()).await;
    assert_eq!(header(&served, "content-security-policy"), "sandbox");
    assert_eq!(header(&served, "content-disposition"), "attachment; filename*=UTF-8''Zo%C3%AB%27s");
    app.turn(&server.model, "a note", "touch note").await;
    let (_, private) = upload(&ada, "", "text/csv", b"\xff\xfea\0,\0b\0").await;
    app.act("/undo").await;
    bo.sign_up("bo").await;
    let url = private["url"].as_str().unwrap();
    assert_eq!((ada.get(url).await.status().as_u16(), bo.get(url).await.status().as_u16()), (200, 404));

    let listed = app.get("/uploads").await;
    assert_eq!((&listed["total"], &listed["uploads"][0]["media_type"]), (&json!(2), &json!("text/csv")));
    let path = format!("/uploads/{}", private["id"].as_str().unwrap());
    let download = app.client.request(Method::GET, &app.path(&path)).send().await.unwrap();
    assert_eq!(&download.bytes().await.unwrap()[..], b"\xff\xfea\0,\0b\0");
    assert_eq!(app.call(Method::DELETE, &path, Value::Null).await.ok()["total"], 1);
    assert_eq!(ada.get(url).await.status(), 404);
}
