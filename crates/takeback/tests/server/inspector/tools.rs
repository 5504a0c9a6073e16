use serde_json::{Value, json};
use takeback_proto::inspect::{SCREEN_CONTENT_TYPE, SCREEN_PATH, STATUS_PATH};
use takeback_testkit::harness::{App, eventually};

use super::inspected_app;
use crate::assert_contains;

const NOTES: &str = "import { useState } from 'react';
export default function App() {
  const [note, setNote] = useState(localStorage.note ?? 'none');
  const [mood, setMood] = useState('Calm');
  const explode = () => {
    throw new Error('boom');
  };
  return (
    <form action={(data) => setNote((localStorage.note = data.get('note')))}>
      <h1>{`Saved: ${note}`}</h1>
      <label>Note <input name='note' defaultValue='old' /></label>
      <select aria-label='Mood' onChange={(event) => setMood(event.target.value)}>
        <option>Calm</option><option>Wild</option>
      </select>
      <p className='w-[500px]'>{`Feeling ${mood}`}</p>
      <button type='button' disabled>Locked</button>
      <button type='button' onClick={explode}>Explode</button>
      <button type='button' onClick={() => { for (;;); }}>Spin</button>
    </form>
  );
}
console.log('%d apples', 3, { ripe: true });";

/// A tool's text, which begins with `failed: ` if it failed.
async fn call(app: &App, tool: &str, arguments: Value) -> String {
    let result = app.mcp("tools/call", json!({ "name": tool, "arguments": arguments })).await;
    let blocks = result["content"].as_array().unwrap().iter();
    let texts: Vec<_> =
        blocks.map(|block| block["text"].as_str().or(block["mimeType"].as_str()).unwrap()).collect();
    format!("{}{}", if result["isError"] == true { "failed: " } else { "" }, texts.join("\n"))
}

#[track_caller]
fn reference(outline: &str, node: &str) -> u64 {
    let line = outline.lines().find(|line| line.contains(node)).unwrap_or_else(|| panic!("{outline}"));
    line.rsplit('[').next().unwrap().trim_end_matches(']').parse().unwrap()
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn an_agent_uses_the_app_while_the_maker_watches() {
    let (_server, app) = inspected_app().await;
    app.write_files(&[("src/App.tsx", NOTES)]).await;
    let status = async || app.ask_inspector(STATUS_PATH, json!({})).await;
    let watch = format!("const screen = await fetch(inspector + '{SCREEN_PATH}');");
    let kind =
        app.node(&format!("{watch} console.log(screen.headers.get('content-type')); process.exit()")).await;
    assert_eq!((kind.trim(), status().await), (SCREEN_CONTENT_TYPE, json!({ "open": false, "url": null })));

    let from_a_page =
        format!("fetch(inspector + '{STATUS_PATH}', {{ headers: {{ origin: 'http://127.0.0.1:5173' }} }})");
    assert_eq!(app.node(&format!("console.log(`${{(await {from_a_page}).status}}`)")).await, "403\n");

    let page = call(&app, "navigate", json!({ "url": "/notes?a=1" })).await;
    assert_contains(&page, "heading \"Saved: none\"");
    assert_eq!(status().await["url"], "http://127.0.0.1:5173/notes?a=1");
    let typed =
        json!({ "ref": reference(&page, "textbox \"Note\" = \"old\""), "text": "café 🍰", "submit": true });
    assert_contains(&call(&app, "type", typed).await, "Saved: café 🍰");
    assert_contains(&call(&app, "press_key", json!({ "key": "Tab" })).await, "\"Mood\" = \"Calm\" focused");
    let mood = reference(&page, "Mood");
    assert_contains(&call(&app, "type", json!({ "ref": mood, "text": "Wild" })).await, "Feeling Wild");
    let clicked = call(&app, "click", json!({ "ref": reference(&page, "Explode").to_string() })).await;
    assert_contains(&clicked, "uncaught: Error: boom\n  at src/App.tsx:6 explode");
    assert_contains(
        &call(&app, "read_console", json!({})).await,
        "log: 3 apples {ripe: true}\nuncaught: Error: boom",
    );
    assert_contains(&call(&app, "resize", json!({ "width": 390, "height": 844 })).await, "scrolls sideways");
    assert_eq!(call(&app, "screenshot", json!({})).await, "image/jpeg");
    app.node(&format!(
        "{watch} let seen = '';
         for await (const chunk of screen.body) {{
           seen += Buffer.from(chunk).toString('latin1');
           if (/^--frame\\r\\n.*\\r\\n\\r\\n\\xff\\xd8[^]*\\xff\\xd9\\r\\n--frame/.test(seen)) process.exit();
         }}
         process.exit(1);"
    ))
    .await;

    for (tool, arguments, why) in [
        ("click", json!({ "ref": reference(&page, "Locked") }), "is disabled"),
        ("click", json!({ "ref": 999_999 }), "is not on the page"),
        ("click", json!({}), "missing field `ref`"),
        ("type", json!({ "ref": mood, "text": "Sad" }), "offers only: Calm, Wild"),
        ("type", json!({ "ref": reference(&page, "Saved"), "text": "x" }), "takes no text"),
        ("press_key", json!({ "key": "Return" }), "one of Enter"),
        ("resize", json!({ "width": 0, "height": 800 }), "from 200 to 2560"),
        ("navigate", json!({ "url": "file:///app/index.html" }), "neither a path"),
        ("fly", json!({}), "no tool"),
        ("click", json!({ "ref": reference(&page, "Spin") }), "endless loop"),
    ] {
        let answer = call(&app, tool, arguments).await;
        assert!(answer.starts_with("failed: ") && answer.contains(why), "{tool}: {answer}");
    }
    // The hung page is replaced, with its storage.
    assert_contains(&call(&app, "read_page", json!({})).await, "Saved: café 🍰");

    // The profile's lock ends in the pid of the browser that holds it.
    app.sh("lock=$(readlink ~/.browser/SingletonLock); kill -9 ${lock##*-}").await;
    eventually("the browser is gone", async || (status().await["open"] == false).then_some(())).await;
    assert_contains(&call(&app, "navigate", json!({})).await, "heading \"Saved: ");
}

#[tokio::test]
async fn an_agent_reads_the_history() {
    let (_server, app) = inspected_app().await;
    let tools = app.mcp("tools/list", json!({})).await;
    let input_of = |name: &str| {
        &tools["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name).expect(name)["inputSchema"]
    };
    for name in ["navigate", "read_old_file", "read_server_log", "request_secret"] {
        assert_eq!(input_of(name)["type"], "object");
    }
    assert_eq!(input_of("run_steps")["properties"]["steps"]["items"]["properties"]["in"]["type"], "string");
    let schema =
        json!({ "type": "object", "properties": { "key": { "type": "string" } }, "required": ["key"] });
    assert_eq!(input_of("press_key"), &schema);

    app.sh("rm -rf .git").await;
    assert_contains(&call(&app, "list_versions", json!({})).await, "failed: /app/.git is missing");
    app.sh("git init -qb main; git config user.name app; git config user.email app@sandbox
            echo red >'my colour.txt'; seq 9000 >long.txt; git add -A; git commit -qm 'Make it red'
            echo blue >'my colour.txt'; git commit -qam 'Make it blue'")
        .await;
    let versions = call(&app, "list_versions", json!({})).await;
    let [blue, red] = versions.lines().collect::<Vec<_>>()[..] else { panic!("{versions}") };
    assert!(blue.ends_with("Make it blue") && red.ends_with("Make it red"), "{versions}");
    let red = red.split(' ').next().unwrap();

    for (tool, arguments, said) in [
        ("diff_versions", json!({ "from": red }), "-red\n+blue"),
        ("diff_versions", json!({ "from": red, "path": "src" }), "no difference"),
        ("diff_versions", json!({ "from": "--stat" }), "failed: There is no version"),
        ("read_old_file", json!({ "version": red, "path": "/app/my colour.txt" }), "red\n"),
        ("read_old_file", json!({ "version": red, "path": "long.txt" }), "Read on with from_line"),
        ("read_old_file", json!({ "version": red, "path": "long.txt", "from_line": 8999 }), "8999\n9000\n"),
        ("read_old_file", json!({ "version": red, "path": "src" }), "has no file src"),
    ] {
        assert_contains(&call(&app, tool, arguments).await, said);
    }
}
