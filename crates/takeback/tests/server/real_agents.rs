//! Claude, Codex, Gemini CLI and OpenCode themselves, installed from npm, against the scripted model.

use http::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, MODEL_KEY, Server},
    model::{Reply, Request},
};

use crate::{
    agents::events_of,
    attachments::upload,
    connectors::tracker::{Tracker, WITH_SESSIONS},
    memory::wishes,
    unstarted,
};

struct Case {
    agent: &'static str,
    provider: &'static str,
    /// What follows the scripted model's address in the base URL.
    path: &'static str,
    /// The agent's own tool for commands, and that tool's argument.
    shell: (&'static str, &'static str),
    state: &'static str,
}

const CLAUDE: Case =
    Case { agent: "claude", provider: "anthropic", path: "", shell: ("Bash", "command"), state: ".claude" };
const CODEX: Case = Case {
    agent: "codex",
    provider: "openai",
    path: "/v1/responses",
    shell: ("exec_command", "cmd"),
    state: ".codex",
};
const GEMINI: Case = Case {
    agent: "gemini",
    provider: "gemini",
    path: "",
    shell: ("run_shell_command", "command"),
    state: ".gemini",
};
const OPENCODE: Case = Case {
    agent: "opencode",
    provider: "openai",
    path: "/v1",
    shell: ("bash", "command"),
    state: ".local/share/opencode",
};

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn gemini_cli_builds_and_forgets() {
    builds_and_forgets(&GEMINI).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn codex_builds_and_forgets() {
    builds_and_forgets(&CODEX).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn claude_builds_and_forgets() {
    builds_and_forgets(&CLAUDE).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn opencode_builds_and_forgets() {
    builds_and_forgets(&OPENCODE).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn opencode_speaks_each_of_its_dialects() {
    let others = [("anthropic", ""), ("gemini", ""), ("openai", "/v1/responses"), ("openrouter", "")];
    for (provider, path) in others {
        let case = Case { provider, path, ..OPENCODE };
        let (server, app) = case.start().await;
        case.build(&server, &app, 'a', "echo a > a.txt").await;
    }
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn each_reads_an_attachment_with_its_own_tool() {
    let readers = [
        (GEMINI, "read_file", "file_path", ""),
        (CODEX, "exec_command", "cmd", "cat "),
        (CLAUDE, "Read", "file_path", ""),
        (OPENCODE, "read", "filePath", ""),
    ];
    for (case, tool, argument, command) in readers {
        let (server, app) = case.start().await;
        case.build(&server, &app, 'a', "touch a.txt").await;
        // The last line is too far in for the prompt to quote it.
        let notes = format!("{}pelican\n", format!("{}\n", "words ".repeat(20)).repeat(105));
        let id = upload(&app, "notes.txt", notes.as_bytes()).await.ok()["id"].take();
        let path = format!("{command}/home/app/attachments/{}/notes.txt.txt", id.as_str().unwrap());
        server.model.queue([Reply::tool(tool, json!({ argument: path })), Reply::text("Read.")]);
        app.post("/turns?wait=true", json!({ "prompt": "read it", "mode": "ask", "attachments": [id] }))
            .await;
        let request = server.model.requests().into_iter().rfind(|request| !request.tools.is_empty()).unwrap();
        let results = request.tool_results();
        assert!(results.last().unwrap().contains("pelican"), "{}: {results:?}", case.agent);
    }
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn each_plans_with_the_shared_tools_and_gets_the_notes() {
    for case in [GEMINI, CODEX, CLAUDE, OPENCODE] {
        let (server, app) = case.start().await;
        let request = case.build(&server, &app, 'a', "touch a.txt").await;
        server.client.call(Method::PUT, "/me/notes", json!({ "text": "We keep pelicans." })).await.ok();
        app.call(Method::PUT, "/notes", json!({ "text": "Use teal." })).await.ok();
        let files = app.walk().await;

        let shell = |command: &str| Reply::tool(case.shell.0, json!({ case.shell.1: command }));
        let plan_with = async |tool: &str, arguments: Value| {
            let call = Reply::tool(&shared_tool(&request, tool), arguments);
            server.model.queue([shell("rm a.txt"), call, Reply::text("Done.")]);
            let turn = app.post("/turns?wait=true", json!({ "prompt": "plan it", "mode": "plan" })).await;
            let plan =
                app.call(Method::GET, &format!("/plans/{}", turn["id"].as_str().unwrap()), Value::Null).await;
            assert_eq!(plan.status, 200, "{}: {turn}\n{:#?}", case.agent, events_of(&app, &turn).await);
            plan.json
        };
        let questions = json!([{ "question": "Who books?", "choices": ["Members", "Anyone"] }]);
        assert_eq!(
            plan_with("ask_questions", json!({ "questions": questions })).await["questions"],
            questions
        );
        let steps = json!([{ "title": "One" }, { "title": "Two", "detail": "All of it." }]);
        let plan = plan_with("write_plan", json!({ "title": "Studio", "steps": steps })).await;
        assert_eq!(app.walk().await, files, "{}", case.agent);

        server.model.queue([
            shell("touch b.txt"),
            Reply::text("Done."),
            shell("touch c.txt"),
            Reply::text("Done."),
        ]);
        let built = app.act(&format!("/plans/{}/build?wait=true", plan["id"].as_str().unwrap())).await;
        assert_eq!(built["status"], "done", "{}: {built}", case.agent);
        assert_eq!(app.sh("echo *.txt").await, "a.txt b.txt c.txt\n");
        let request = server.model.requests().into_iter().rfind(|request| !request.tools.is_empty()).unwrap();
        for text in ["We keep pelicans.", "Use teal.", "1. One (built)"] {
            assert!(request.contains(text), "{} lacks {text}", case.agent);
        }
    }
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn each_calls_a_connectors_tool() {
    let tracker = Tracker::start(WITH_SESSIONS).await;
    for case in [CLAUDE, GEMINI, OPENCODE, CODEX] {
        let (mut server, app) = case.start().await;
        server.stop().await;
        server.set("TAKEBACK_EGRESS_ALLOW", &tracker.address).start().await;
        tracker.add_to(&server).await;
        let app = app.through(&server.client);
        let request = case.build(&server, &app, 'a', "touch a.txt").await;
        assert!(request.body["tools"].to_string().contains("tracker__create_issue"), "{}", case.agent);
        let call = Reply::tool(&shared_tool(&request, "tracker__create_issue"), json!({ "title": "One" }));
        server.model.queue([call, Reply::text("Done.")]);
        app.prompt("file it").await;
        assert_eq!(app.get("/effects").await["entries"][0]["effect"]["count"], 1, "{}", case.agent);
    }
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn each_makes_attempts_and_remembers_only_the_kept_one() {
    for case in [GEMINI, CODEX, CLAUDE, OPENCODE] {
        let (server, app) = case.start().await;
        case.build(&server, &app, 'a', "touch a.txt").await;
        let (tool, argument) = case.shell;
        server.model.respond_with(move |request| {
            let command = match wishes(request).as_str() {
                _ if request.tools.is_empty() => return Some(Reply::text("A title")),
                "ab" => "touch b.txt",
                "ac" => "touch c.txt",
                _ => return None,
            };
            let call = Reply::tool(tool, json!({ argument: command }));
            Some(if request.contains(command) { Reply::text("Done.") } else { call })
        });
        let ways = json!([{ "direction": "wish-b" }, { "direction": "wish-c" }]);
        let turn = app.post("/turns?wait=true", json!({ "prompt": "try it", "ways": ways })).await;
        let kept = turn["attempts"][1]["sha"].as_str().unwrap_or_else(|| panic!("{turn:#}"));
        app.revert(kept).await;

        let request = case.build(&server, &app, 'd', "touch d.txt").await;
        assert_eq!(wishes(&request), "acd", "{}", case.agent);
        assert!(!request.contains("earlier_turns"), "{}'s session did not load", case.agent);
        assert_eq!(app.sh("echo *.txt").await, "a.txt c.txt d.txt\n");
    }
}

/// Each agent has its own prefix for the tools of an MCP server. Codex has a namespace.
fn shared_tool(request: &Request, name: &str) -> String {
    let prefix = request.tools.iter().find_map(|tool| tool.strip_suffix("read_old_file"));
    format!("{}{name}", prefix.unwrap_or("mcp__takeback."))
}

async fn builds_and_forgets(case: &Case) {
    let (server, app) = case.start().await;
    app.sh("echo 'Mind the pelican.' >> AGENTS.md").await;
    let request = case.build(&server, &app, 'a', "env > a.txt").await;
    assert!(request.contains("Mind the pelican."));
    let tools = request.body["tools"].to_string();
    assert!(tools.contains("screenshot") && tools.contains("read_old_file"), "{:?}", request.tools);
    let env = app.sh("cat a.txt").await;
    assert!(env.contains("HOME=/home/app") && !env.contains(MODEL_KEY), "{env}");

    assert_eq!(wishes(&case.build(&server, &app, 'b', "touch b.txt").await), "ab");
    app.act("/undo").await;
    app.act("/rebuild").await;
    let request = case.build(&server, &app, 'c', "touch c.txt").await;
    assert_eq!(wishes(&request), "ac");
    assert!(
        request.contains("env > a.txt") && !request.contains("earlier_turns"),
        "its session did not load"
    );
    assert_eq!(app.sh("ls *.txt").await, "a.txt\nc.txt\n");
    let kilobytes = app.sh(&format!("du -sk --apparent-size ~/{} | cut -f1", case.state)).await;
    assert!(
        kilobytes.trim().parse::<u32>().unwrap() < 600,
        "{}",
        app.sh(&format!("du -ak ~/{}", case.state)).await
    );
    app.sh("! touch /opt/takeback/bases/*/app/node_modules/.bin 2>/dev/null").await;

    server.model.otherwise(Reply::error(400, "The pelican has left."));
    let turn = app.prompt("wish-d").await;
    let shown = format!("{} {}", turn["error"]["message"], json!(events_of(&app, &turn).await));
    assert!(turn["status"] == "failed" && shown.contains("The pelican has left."), "{shown}");
}

impl Case {
    async fn start(&self) -> (Server, App) {
        let mut server = unstarted().await;
        let base_url = format!("{}{}", server.model.url(), self.path);
        server.set("TAKEBACK_EGRESS", "allow-list").set("TAKEBACK_MODEL_BASE_URL", base_url);
        server.set("TAKEBACK_MODEL", format!("{}:scripted", self.provider)).start().await;
        server.model.require_key(MODEL_KEY);
        // Calls on the side, such as for a title, come without tools.
        server.model.respond_with(|request| request.tools.is_empty().then(|| Reply::text("A title")));
        let app = server.app(&server.client.post("/apps", json!({ "agent": self.agent })).await);
        (server, app)
    }

    /// A turn in which the agent runs a command. Gives its last request.
    async fn build(&self, server: &Server, app: &App, letter: char, command: &str) -> Request {
        let (tool, argument) = self.shell;
        server.model.queue([Reply::tool(tool, json!({ argument: command })), Reply::text("Done.")]);
        let turn = app.post("/turns", json!({ "prompt": format!("wish-{letter}") })).await;
        // An install may take longer than the harness waits for one thing, but it reports as it goes.
        let mut chat = app.events(0).await;
        let turn = loop {
            let event: Value = chat.next().await;
            if event["turn"]["id"] == turn["id"] && event["turn"]["finished_at"].is_string() {
                break event["turn"].clone();
            }
        };
        let events = events_of(app, &turn).await;
        assert_eq!(turn["status"], "accepted", "{turn}\n{events:#?}");
        let is_command =
            |event: &Value| event["step"]["kind"] == "execute" && event["step"]["status"] == "done";
        assert!(events.iter().any(is_command), "{events:#?}");
        let said: String = events.iter().filter_map(|event| event["text"].as_str()).collect();
        assert_eq!(said.matches("Done.").count(), 1, "a loaded session is not shown again: {said}");
        server.model.requests().into_iter().rfind(|request| !request.tools.is_empty()).unwrap()
    }
}
