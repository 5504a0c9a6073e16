//! The checks that use an app, on five apps: the faults that they find, their false alarms, and their time.
//!
//! Each case in `cases/` is one turn on the working app in `apps/`. The model makes its edits, and repairs nothing.
//! `CASES="dialog|link"` runs only the cases with one of those words in their names.

use std::{fs, path::Path};

use serde::Deserialize;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, Server},
    measure::{Samples, is_wanted, report},
    model::Reply,
};

const APPS: [&str; 5] = ["studio", "notes", "shop", "timer", "recipes"];
const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/faults");
const ROUNDS: usize = 3;

#[derive(Deserialize)]
struct Cases {
    fault: Vec<Case>,
    harmless: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    edits: Vec<Edit>,
}

#[derive(Deserialize)]
struct Edit {
    file: String,
    old: String,
    new: String,
}

#[tokio::main]
async fn main() {
    let mut server = Server::new(env!("CARGO_BIN_EXE_takeback")).await;
    server.set("TAKEBACK_CHECKS", "on").start().await;
    server.model.otherwise(Reply::text("Done."));
    let only = std::env::var("CASES").ok();
    let (mut found, mut alarms) = (Vec::new(), Vec::new());
    for name in APPS.into_iter().filter(|name| is_wanted(name)) {
        let app = working_app(&server, name).await;
        let Cases { fault, harmless } = toml::from_str(&read(&format!("cases/{name}.toml"))).unwrap();
        for (cases, results, kind) in [(fault, &mut found, "fault"), (harmless, &mut alarms, "harmless")] {
            for case in cases.into_iter().filter(|case| {
                only.as_ref().is_none_or(|only| only.split('|').any(|it| case.name.contains(it)))
            }) {
                let findings = findings_after(&server, &app, name, &case).await;
                println!("{name}, {kind}: {}\n    {findings:?}", case.name);
                results.push(!findings.is_empty());
            }
        }
        app.act("/stop").await;
    }
    if !found.is_empty() {
        let [hits, false_alarms] = [&found, &alarms].map(|results| results.iter().filter(|&&it| it).count());
        report("faults found", &format!("{hits} of {}", found.len()), "90%", hits * 10 >= found.len() * 9);
        report("false alarms", &format!("{false_alarms} of {}", alarms.len()), "none", false_alarms == 0);
    }
    if is_wanted("time") {
        time_checks(&server).await;
    }
    if is_wanted("bisect") {
        time_bisect(&server).await;
    }
}

fn read(file: &str) -> String {
    fs::read_to_string(Path::new(FOLDER).join(file)).unwrap_or_default()
}

fn files_in(folder: &Path) -> Vec<std::path::PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// Built in a turn, whose findings are false alarms too.
async fn working_app(server: &Server, name: &str) -> App {
    let (app, folder) = (server.new_app().await, Path::new(FOLDER).join("apps").join(name));
    let mut script = String::new();
    if folder.join("src/db").exists() {
        app.post("/database", json!({ "scaffold": true })).await;
        script += "npm run db:migrate";
    }
    for path in files_in(&folder) {
        let file = path.strip_prefix(&folder).unwrap().to_str().unwrap();
        script = write(file, &fs::read_to_string(&path).unwrap()) + &script;
    }
    let turn = app.turn(&server.model, "build it", &script).await;
    println!(
        "{name}: {:?} {}",
        new_findings(&turn),
        turn["checks"].as_array().unwrap().iter().filter_map(|it| it["note"].as_str()).collect::<String>()
    );
    assert!(turn["checks"].as_array().unwrap().iter().all(|check| check["status"] == "pass"), "{turn:#}");
    app
}

fn write(file: &str, text: &str) -> String {
    format!("mkdir -p \"$(dirname {file})\"; cat >{file} <<'END_OF_FILE'\n{text}\nEND_OF_FILE\n")
}

fn script_for(app: &str, case: &Case) -> String {
    let mut files = std::collections::BTreeMap::new();
    for Edit { file, old, new } in &case.edits {
        let text = files.entry(file).or_insert_with(|| read(&format!("apps/{app}/{file}")));
        assert_eq!(text.matches(old.as_str()).count(), 1, "{}", case.name);
        *text = text.replace(old, new);
    }
    files.iter().map(|(file, text)| write(file, text)).collect()
}

async fn findings_after(server: &Server, app: &App, name: &str, case: &Case) -> Vec<String> {
    let turn = app.turn(&server.model, "change it", &script_for(name, case)).await;
    assert_eq!(turn["status"], "accepted", "{turn:#}");
    app.act("/undo").await;
    new_findings(&turn)
}

fn new_findings(turn: &Value) -> Vec<String> {
    let findings = turn["checks"].as_array().unwrap().iter().flat_map(|check| {
        let new = check["findings"].as_array().into_iter().flatten().filter(|finding| finding["new"] == true);
        new.map(|finding| {
            format!("{}: {}", check["name"].as_str().unwrap(), finding["summary"].as_str().unwrap())
        })
    });
    findings.collect()
}

/// A turn's round of checks, from its first event to its last. The baseline is the four checks of the code, as the
/// inspector runs them within a turn, with their scratch copy.
async fn time_checks(server: &Server) {
    let app = working_app(server, "studio").await;
    let (mut all, mut four) = (Samples::default(), Vec::new());
    let four_checks = "node -e 'const start = Date.now(); fetch(`http://127.0.0.1:3129/check`, { method: `POST` })
        .then((reply) => reply.json()).then(() => fs.writeFileSync(`/tmp/took`, String(Date.now() - start)))'";
    for round in 0..ROUNDS {
        let mut events = app.events(0).await;
        server.model.queue([Reply::shell(&format!(
            "echo '// {round}' >>src/App.tsx; {four_checks}; echo >>src/App.tsx"
        ))]);
        let turn = app.post("/turns", json!({ "prompt": "change it" })).await;
        events.until(|event| event["type"] == "checks" && event["turn_id"] == turn["id"]).await;
        all.time(events.until(|event| event["type"] == "checks")).await;
        events.until(|event| event["turn"]["status"] == "accepted").await;
        four.push(app.sh("cat /tmp/took").await.parse::<f64>().unwrap());
    }
    four.sort_by(f64::total_cmp);
    let (all, four) = (all.median(), four[ROUNDS / 2]);
    let result = format!("{all:.0} ms, {:.1} times the four checks ({four:.0} ms)", all / four);
    report("all checks, with 5 pages, 2 roles and 5 journeys", &result, "at most 4 times", all <= 4.0 * four);
}

/// A cold start runs one version in a new sandbox, until a browser shows its first page.
async fn time_bisect(server: &Server) {
    let app = working_app(server, "recipes").await;
    let mut culprit = String::new();
    for version in 2..100 {
        let label = if version < 61 { "Probe" } else { "Gone" };
        app.sh(&format!("sed -i '/<p>/d; s|<div id=\"root\">|<p>{label} {version}</p>\\n&|' index.html"))
            .await;
        let sha = app.save().await;
        culprit = if version == 61 { sha } else { culprit };
    }
    let bisect = async |text| app.post("/bisect?wait=true", json!({ "steps": [{ "see": text }] })).await;
    let (mut cold, mut search, mut runs) = (Samples::default(), Samples::default(), 0);
    for _ in 0..ROUNDS {
        assert_eq!(cold.time(bisect("Gone")).await["runs"].as_array().unwrap().len(), 1);
        let found = search.time(bisect("Probe")).await;
        assert_eq!(found["broken_by"], culprit);
        runs = found["runs"].as_array().unwrap().len();
    }
    let (search, cold) = (search.median(), cold.median());
    let result =
        format!("{runs} runs in {search:.0} ms, {:.1} times a cold start ({cold:.0} ms)", search / cold);
    report("bisecting 100 versions", &result, "8 runs; 10 times", runs <= 8 && search <= 10.0 * cold);
}
