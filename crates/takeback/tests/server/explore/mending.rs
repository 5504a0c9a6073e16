use serde_json::json;
use takeback_testkit::model::Reply;

use crate::{assert_contains, check_of, checking_server};

fn page(imports: &str, body: &str) -> String {
    format!("cat >src/App.tsx <<'END'\n{imports}\nexport default () => {body};\nEND")
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_missing_package_and_a_wrong_icon_need_no_model_where_the_fix_is_certain() {
    let server = checking_server().await;
    let app = server.new_app().await;
    server.model.otherwise(Reply::text("Done."));
    let imports = "import clsx from 'clsx';\nimport { Sun, IconCalendar, Trash9 } from 'lucide-react';";
    let body = "<h1 className={clsx('a')}><Sun /><IconCalendar /><Trash9 />Hi</h1>";
    let mended = app.turn(&server.model, "a page", &page(imports, body)).await;
    assert_eq!((&mended["status"], &mended["repairs"]), (&json!("accepted"), &json!(0)), "{mended:#}");
    assert_eq!(check_of(&mended, "types")["status"], "pass");
    assert_contains(&app.sh("cat src/App.tsx").await, "{ Sun, Calendar as IconCalendar, Trash as Trash9 }");
    assert_contains(&app.get("/chat").await.to_string(), "installed the package clsx");
    assert_contains(
        &app.get(&format!(
            "/diff?from={}&to={}",
            mended["base"].as_str().unwrap(),
            mended["sha"].as_str().unwrap()
        ))
        .await
        .to_string(),
        "package.json",
    );

    // The registry has a package called `components`.
    let unsure = "import Card from 'components/Card';\nimport { Walrus } from 'lucide-react';";
    let script = format!("mkdir src/components; {}", page(unsure, "<Card><Walrus /></Card>"));
    let left = app.turn(&server.model, "a card", &script).await;
    assert_eq!((&left["status"], &left["repairs"]), (&json!("rejected"), &json!(1)), "{left:#}");
    assert_eq!(app.get("/chat").await.to_string().matches("With no model").count(), 1);
}
