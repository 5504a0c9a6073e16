use serde_json::{Value, json};
use takeback_testkit::model::Reply;

use super::{BREAK_BOOKING, book_yoga, studio};
use crate::{assert_contains, check_of, checking_server, shared_server};

fn tool(name: &str, arguments: Value) -> Reply {
    Reply::tool(&format!("mcp__takeback__{name}"), arguments)
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_journey_that_people_have_spoilt_is_not_blamed_on_the_next_turn() {
    let server = checking_server().await;
    let app = studio(&server).await;
    app.write_files(&[("journeys/book.json", &json!({ "steps": book_yoga() }).to_string())]).await;
    assert_eq!(check_of(&app.turn(&server.model, "a note", "touch one").await, "journeys")["status"], "pass");
    app.sql("update classes set booked_by = 'Bo'").await;
    let turn = app.turn(&server.model, "a note", "touch two").await;
    assert_eq!(
        (&turn["repairs"], &check_of(&turn, "journeys")["findings"][0]["new"]),
        (&json!(0), &json!(false)),
        "{turn:#}"
    );
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn the_agent_saves_journeys_and_a_turn_that_breaks_one_goes_back_for_repair() {
    let server = checking_server().await;
    let (app, model) = (studio(&server).await, &server.model);
    let other_controls = json!([
        { "open": "/#/a" }, { "reload": true }, { "open": "/#/b" }, { "see": "at #/b" }, { "choose": "Level", "with": "Hard" }, { "see": "Level is Hard" },
        { "upload": "Photo", "with": "index.html" }, { "see": "Got index.html" },
    ]);
    let join = json!([{ "as": "visitor" }, { "fill": "your name", "with": "Ada" }, { "press": "Join" }, { "see": "Hello Ada" }]);
    app.sh("rm journeys/as-member.json").await;
    model.queue([
        tool("navigate", json!({})),
        // Ada can join only once, so the next journey must not sign her up again.
        tool("run_steps", json!({ "steps": join, "save_as": "As member" })),
        tool("run_steps", json!({ "steps": book_yoga(), "save_as": "Book a class" })),
        tool("run_steps", json!({ "steps": other_controls, "save_as": "Set a level" })),
        tool("run_steps", json!({ "steps": [{ "open": "/" }, { "press": "Book", "in": "Yoga" }, { "see": "x" }], "save_as": "Twice" })),
        tool("query_test_database", json!({ "sql": "select booked_by from classes where title = 'Yoga'" })),
        Reply::text("Done."),
    ]);
    let first = app.prompt("try it").await;
    let request = model.last_request();
    let [opened, _, booked, changed, failed, queried] = request.tool_results()[..] else {
        panic!("{}", request.text())
    };
    assert_contains(opened, "\"Yoga\"");
    assert_contains(booked, "saved as journeys/book-a-class.json");
    assert!(changed.contains("+ \"Got index.html\"") && !changed.contains("Judo"), "{changed}");
    assert_contains(failed, "Step 2, press “Book” beside “Yoga”: It is disabled.");
    assert_contains(queried, "Ada");
    // Two journeys join as Ada, which only works if each has the same data to begin with.
    assert_eq!(
        (&check_of(&first, "journeys")["status"], &first["repairs"]),
        (&json!("pass"), &json!(0)),
        "{first:#}"
    );
    assert_eq!(app.sql("select count(*) from members").await, json!([[0]]));

    model.queue([
        Reply::shell(&format!("{BREAK_BOOKING}; rm journeys/set-a-level.json; echo '{{' >journeys/bad.json")),
        Reply::text("Done."),
        tool("run_steps", json!({ "steps": [{ "open": "/" }, { "press": "Book" }, { "no_errors": true }] })),
        tool("read_server_log", json!({})),
        Reply::text("I can't mend it."),
    ]);
    let second = app.prompt("tidy up").await;
    let request = model.last_request();
    let findings = *request.user_texts().last().unwrap();
    assert_contains(findings, "journeys/bad.json is not a journey");
    assert_contains(findings, "“Book a class” does not work. Step 3, see “Yoga is booked by Ada”");
    assert_contains(findings, "bookd_by");
    let [.., failed, log] = request.tool_results()[..] else { panic!("{}", request.text()) };
    assert_contains(failed, "/api/book/Judo did not load: status 500");
    assert_contains(log, "server/api.ts:22");
    assert_eq!(
        (&second["status"], &check_of(&second, "journeys")["status"]),
        (&json!("accepted"), &json!("warn"))
    );
    assert_contains(&app.get("/chat").await.to_string(), "this turn removed “Set a level”");

    let listed = app.get("/journeys").await["journeys"].take();
    assert_eq!(listed[2]["name"], "Book a class");
    let marks = json!([{ "sha": first["sha"], "passed": true }, { "sha": second["sha"], "passed": false }]);
    assert_eq!(listed[2]["marks"], marks);

    // A journey that was broken before is not the next turn's to repair.
    model.queue([
        tool("find_breaking_version", json!({ "journey": "book-a-class.json" })),
        Reply::shell("rm journeys/bad.json"),
        Reply::text("Done."),
    ]);
    let third = app.prompt("when did it break?").await;
    assert_eq!(
        (&third["repairs"], &check_of(&third, "journeys")["findings"][0]["new"]),
        (&json!(0), &json!(false))
    );
    let found = format!("from {} to {}", first["sha"].as_str().unwrap(), second["sha"].as_str().unwrap());
    assert_contains(&model.last_request().tool_results().concat(), &found);
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_role_signs_in_again_once_the_agents_copy_of_the_data_is_replaced() {
    let server = shared_server().await;
    let app = studio(&server).await;
    let greet = || tool("run_steps", json!({ "steps": [{ "as": "member" }, { "see": "Hello Ada" }] }));
    server.model.queue([
        greet(),
        Reply::shell("psql -c 'create table rooms (name text)'"),
        greet(),
        Reply::text("Done."),
    ]);
    app.prompt("add rooms").await;
    assert_contains(server.model.last_request().tool_results()[2], "All steps passed.");
}
