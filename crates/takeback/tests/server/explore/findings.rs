use http::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, Server},
    model::Reply,
};

use crate::{assert_contains, check_of, checking_server};

/// It has what might pass for faults: a 404 for a row, "NaN" in its words, a picture that does not load, and
/// writes to another site from its server and its page.
async fn shop(server: &Server) -> App {
    let app = server.new_app().await;
    app.write_files(&[
        ("server/api.ts", include_str!("shop/api.ts")),
        ("src/App.tsx", include_str!("shop/App.tsx")),
    ])
    .await;
    server.model.otherwise(Reply::text("Done."));
    app
}

fn summaries(turn: &Value) -> Vec<&str> {
    let findings = check_of(turn, "explore")["findings"].as_array().into_iter().flatten();
    let mut summaries: Vec<_> = findings.map(|finding| finding["summary"].as_str().unwrap()).collect();
    summaries.sort();
    summaries
}

#[tokio::test]
async fn a_form_behind_a_press_that_fails_goes_back_with_its_steps_picture_and_stack() {
    let server = checking_server().await;
    let app = shop(&server).await;
    let broken = app
        .turn(&server.model, "tidy up", "sed -i 's/orders.push(1)/orders[9]!.toFixed()/' server/api.ts")
        .await;
    assert_eq!((&broken["status"], &broken["repairs"]), (&json!("accepted"), &json!(1)), "{broken:#}");
    assert_eq!(
        summaries(&broken),
        ["Pressing “Order” on /cart makes the app's server fail, at POST /api/orders."]
    );
    assert_eq!(check_of(&broken, "explore")["note"], "Tried 8 controls on 3 pages.");
    let request = server.model.last_request();
    assert_contains(request.user_texts().last().unwrap(), "server/api.ts:6");

    let evidence = &check_of(&broken, "explore")["findings"][0]["evidence"];
    let steps = evidence["steps"].as_array().unwrap();
    assert_eq!(steps[..2], [json!({ "open": "/cart" }), json!({ "press": "Check out" })]);
    assert_eq!((&steps[2]["fill"], &steps[3..]), (&json!("Email"), &[json!({ "press": "Order" })][..]));
    let fork = server.app(&app.post("/fork", json!({})).await);
    let path = fork.path(&format!("/pictures/{}", evidence["picture"].as_str().unwrap()));
    let picture = app.client.request(Method::GET, &path).send().await.unwrap().bytes().await.unwrap();
    assert!(picture.starts_with(b"RIFF"));
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn each_kind_of_fault_is_found_once_blamed_on_its_turn_and_traced_back() {
    let server = checking_server().await;
    let app = shop(&server).await;
    let edit = |edits: &[&str]| format!("sed -i -e '{}' src/App.tsx", edits.join("' -e '"));
    let late = r#"s/navigator.clipboard.writeText("shop")/setTimeout(() => JSON.parse("x"), 9000)/"#;
    let first = edit(&[
        late,
        "s|api/orders/7|api/order/7|",
        "s/total = 3/total = Number(location.href)/",
        "s/ onClick={tell}/ title={tell.name}/",
    ]);
    let first = app.turn(&server.model, "tidy up", &first).await;
    let expected = [
        "On /help, “Tell us” does nothing when it is pressed.",
        "Pressing “Copy” on /help causes an error in src/App.tsx.",
        "Pressing “Track” on /help asks for GET /api/order/:id, which does not exist.",
        "The page /cart shows “Total: NaN” in place of a value.",
    ];
    assert_eq!(summaries(&first), expected);

    let later = app.turn(&server.model, "a note", "touch notes.txt").await;
    assert_eq!((&later["repairs"], summaries(&later)), (&json!(0), expected.into()));
    let findings = check_of(&later, "explore")["findings"].as_array().unwrap();
    let evidence = &findings.iter().find(|finding| finding["summary"] == expected[0]).unwrap()["evidence"];
    let body = json!({ "steps": evidence["steps"], "symptom": evidence["symptom"] });
    assert_eq!(app.post("/bisect?wait=true", body).await["broken_by"], first["sha"]);

    app.act("/undo").await;
    app.act("/undo").await;
    let second = edit(&[
        r#"s|<a href="/help">Help</a>|& <a href="/about">About</a> <a href="/deals">Deals</a>|"#,
        r#"s|"/help": <Help />|&, "/deals": ""|"#,
        "s|<h1>Help</h1>|<h1 style={{ width: 700 }}>Help</h1>|",
        r#"s| aria-label="Email"||"#,
    ]);
    let expected = [
        "On a phone, /help scrolls sideways.",
        "Some people can't use part of /cart. Form elements must have labels.",
        "The page /deals is blank.",
        "“About” leads to /about, which does not exist.",
    ];
    assert_eq!(summaries(&app.turn(&server.model, "restyle it", &second).await), expected);
}
