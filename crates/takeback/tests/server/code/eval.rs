use std::fs;

use serde_json::{Value, json};
use takeback_testkit::model::Reply;

use crate::{assert_contains, unstarted};

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn eval_starts_a_server_builds_each_prompt_and_reports_what_the_tester_saw() {
    let mut server = unstarted().await;
    server.set("TAKEBACK_CHECKS", "on").set("TAKEBACK_PRICE", "scripted=1/2");
    let case = |task| json!({ "task": task, "expected_result": "It | shows" });
    let lines = [
        json!({ "id": "../hi", "instruction": "A greeting", "ui_instruct": [case("Open it"), case("Wave")] }),
        json!({ "instruction": "A quiz", "ui_instruct": [case("Answer")] }),
    ];
    fs::write(server.dir().join("prompts"), format!("{}\r\n{}\r\n", lines[0], lines[1])).unwrap();
    server.model.queue([
        Reply::shell("echo 'export default () => <h1>Hello</h1>' >src/App.tsx"),
        Reply::text("Built."),
        Reply::tool("mcp__takeback__navigate", json!({})),
        Reply::text("It says hello.\n**RESULT: YES**"),
        Reply::text("Result: partly"),
        Reply::text("I would rather not."),
    ]);
    let output = server.run(&["eval", "prompts", "--json"]).await;
    assert!(output.status.success(), "{output:?}");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (&report["pass_rate"], &report["apps"][1]["status"]),
        (&json!(0.5), &json!("unchanged")),
        "{report:#}"
    );
    assert!(report["building"]["cost"].as_f64() > Some(0.0) && report["testing"]["requests"] == 3);
    assert!(!server.model.requests()[4].contains("A greeting"), "the tester knows nothing of the build");

    let folder = server.dir().join("eval-report");
    let picture = fs::read(folder.join("1-1.jpg")).unwrap();
    assert!(
        picture.starts_with(b"\xff\xd8") && picture.ends_with(b"\xff\xd9") && folder.join("1.webp").exists()
    );
    assert_contains(
        &fs::read_to_string(folder.join("report.md")).unwrap(),
        r"| Open it | It \| shows | yes |",
    );
    server.start().await;
    assert_eq!(server.client.get("/apps").await["apps"], json!([]));

    let missing = server.run(&["eval", "none"]).await;
    assert_eq!(missing.status.code(), Some(2));
}
