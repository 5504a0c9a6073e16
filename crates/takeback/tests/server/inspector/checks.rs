use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use takeback_proto::inspect::CheckKind::{Build, Imports, Render, Types};
use takeback_proto::inspect::{Finding, Outcome, Report};
use takeback_testkit::harness::App;

use super::inspected_app;
use crate::assert_contains;

#[track_caller]
fn findings(outcome: &Outcome) -> &[Finding] {
    match outcome {
        Outcome::Ran { findings } => findings,
        Outcome::Skipped { reason } => panic!("skipped: {reason}"),
    }
}

/// Asserts that there is one finding, at `place`, whose detail contains `said`.
#[track_caller]
fn assert_finds(outcome: &Outcome, place: Option<(&str, u32)>, said: &str) {
    let [finding] = findings(outcome) else { panic!("{outcome:#?}") };
    assert_eq!(finding.file.as_deref().zip(finding.line), place, "{finding:#?}");
    assert_contains(&finding.detail, said);
}

#[track_caller]
fn assert_skipped(outcome: &Outcome, why: &str) {
    assert!(matches!(outcome, Outcome::Skipped { reason } if reason.contains(why)), "{outcome:#?}");
}

#[track_caller]
fn assert_clean(report: &Report) {
    for (name, outcome) in &report.checks {
        assert_eq!(findings(outcome), [], "{name:?}");
    }
    assert!(BASE64_STANDARD.decode(report.thumbnail.as_ref().unwrap()).unwrap().starts_with(b"RIFF"));
}

async fn check_app(app: &App, source: &str) -> Report {
    app.write_files(&[("src/App.tsx", source)]).await;
    app.check().await
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn each_fault_is_found_at_its_line() {
    let (_server, app) = inspected_app().await;

    let faulty = "const list: string[] | undefined = JSON.parse('{}').list;
        export const count: number = 'one';
        export default function App() {
          return <p>{list!.join()}</p>;
        }";
    app.write_files(&[("src/Lost.tsx", "export const Lost = () => <p>Lost</p>;")]).await;
    let report = check_app(&app, &format!("// import './Lost';\n{faulty}")).await;
    assert_finds(&report.checks[&Types], Some(("src/App.tsx", 3)), "TS2322");
    assert_finds(&report.checks[&Render], Some(("src/App.tsx", 5)), "reading 'join'");
    assert_finds(&report.checks[&Imports], None, "Import and use it");
    assert_eq!(findings(&report.checks[&Imports])[0].file.as_deref(), Some("src/Lost.tsx"));
    assert_eq!((findings(&report.checks[&Build]), &report.thumbnail), (&[][..], &None));

    // The same faults lower down keep their keys, and one more of a kind gets its own.
    let moved = check_app(&app, &format!("\n\n\n{faulty}\nexport const more: number = 'two';")).await;
    let keys = |report: &Report| -> Vec<String> {
        report.checks.values().flat_map(findings).map(|it| it.key.clone()).collect()
    };
    let (before, mut after) = (keys(&report), keys(&moved));
    assert!(!before.contains(&after.remove(1)));
    assert_eq!(before, after);

    let report = check_app(&app, "export default function App() {\n  return <p>Hello</div>;\n}").await;
    assert_finds(&report.checks[&Build], Some(("src/App.tsx", 2)), "closing tag");
    assert_finds(&report.checks[&Render], Some(("src/App.tsx", 2)), "closing tag");
    assert_skipped(&report.checks[&Imports], "does not build");

    for missing in ["./Missing", "not-installed"] {
        let report =
            check_app(&app, &format!("\n\nimport Page from '{missing}';\nexport default Page;")).await;
        assert_finds(&report.checks[&Build], Some(("src/App.tsx", 3)), missing);
        assert_finds(&report.checks[&Render], Some(("src/App.tsx", 3)), missing);
    }

    let report = check_app(&app, "\nimport { Found } from './Lost';\nexport default Found;").await;
    assert_finds(&report.checks[&Build], Some(("src/App.tsx", 2)), "not exported");
    assert_finds(&report.checks[&Render], Some(("src/App.tsx", 2)), "does not provide an export");

    let rejects = "Promise.resolve().then(() => {\n  throw new Error('late ' + '😀'[0]);\n});\nexport default () => <p>Hi</p>;";
    assert_finds(&check_app(&app, rejects).await.checks[&Render], Some(("src/App.tsx", 2)), "late");

    let blank = "export default () => <main className='min-h-dvh bg-accent'><p hidden>Hi</p></main>;";
    assert_finds(&check_app(&app, blank).await.checks[&Render], None, "shows no text");

    let endless = "export default function App() {\n  for (;;);\n}";
    assert_finds(&check_app(&app, endless).await.checks[&Render], None, "endless loop");

    app.sh("rm tsconfig.json src/Lost.tsx").await;
    let report = check_app(&app, "export default () => <p>Mended</p>;").await;
    assert_skipped(&report.checks[&Types], "no tsconfig.json");
    assert_eq!((findings(&report.checks[&Build]), findings(&report.checks[&Render])), (&[][..], &[][..]));
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn sound_apps_raise_no_alarm_and_are_left_as_they_were() {
    let (_server, app) = inspected_app().await;
    let before = app.walk().await;
    assert_clean(&app.check().await);
    assert_eq!(app.walk().await, before);

    // This app draws late and only on a canvas, opens an alert, imports a new package, and needs empty storage.
    let unusual = "import { useEffect, useState } from 'react';
        import { renderToString } from 'react-dom/server';
        import type { Shape } from './types';
        import Named from './named.ts?worker';
        if (localStorage.visited) throw new Error('storage was kept');
        alert(renderToString(<p />));
        console.log(new Named(), new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' }));
        console.error(import.meta.glob('./pages/*.tsx'), () => import('./Lazy'));
        fetch('/api/none.json');
        export default function App() {
          const [shape, setShape] = useState<Shape>();
          useEffect(() => void setTimeout(() => setShape({ size: (localStorage.visited = 99) }), 700), []);
          return shape && <canvas width={shape.size} ref={(it) => void it?.getContext('webgl2')!.flush()} />;
        }";
    app.write_files(&[
        ("src/types.ts", "import type { Size } from './size';\nexport type Shape = { size: Size };"),
        ("src/size.ts", "export type Size = number;"),
        ("src/named.ts", "export {};"),
        ("src/worker.ts", "import './work';"),
        ("src/work.ts", "export {};"),
        ("src/Lazy.tsx", "export default 1;"),
        ("src/pages/About.tsx", "export default 1;"),
        ("src/globals.d.ts", "declare const VERSION: string;"),
        ("src/App.test.ts", "import './fixture';"),
        ("src/fixture.ts", "export {};"),
        ("src/print.css", "p { color: black }"),
    ])
    .await;
    assert_clean(&check_app(&app, unusual).await);
    assert_clean(&app.check().await);
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn the_apps_of_the_tour_pass() {
    let server = crate::server().await;
    let app = server.app(&server.client.post("/apps", json!({ "tour": true })).await);
    app.events(0).await.until(|event| event["turn"]["finished_at"].is_string()).await;
    app.start_inspector().await;
    assert_clean(&app.check().await);
    for _ in 2..=3 {
        assert_eq!(app.act("/tour?wait=true").await["status"], "accepted");
        assert_clean(&app.check().await);
    }
}

#[tokio::test]
async fn without_chromium_the_doctor_says_so() {
    let mut server = crate::unstarted().await;
    let output = server.set("CHROMIUM", "/no/such/chrome").run(&["doctor"]).await;
    assert_contains(&String::from_utf8_lossy(&output.stdout), "CHROMIUM is /no/such/chrome");
}
