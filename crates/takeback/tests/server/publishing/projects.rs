//! Projects that are laid out, built or routed otherwise than the template.

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::{App, Server};

use super::{Visitor, header};
use crate::{shared_server, shared_server_without_vite};

const AS_PAGE: [(&str, &str); 1] = [("accept", "text/html")];

/// Publishes a new app whose only files are these.
async fn publish(server: &Server, files: &[(&str, &str)]) -> (Visitor, String) {
    let app = server.new_app().await;
    app.sh("find . -mindepth 1 -maxdepth 1 ! -name node_modules ! -name .git -exec rm -r {} +").await;
    app.write_files(files).await;
    publish_head(&app).await
}

/// Also gives the notes for the maker.
async fn publish_head(app: &App) -> (Visitor, String) {
    app.save().await;
    let published = app.post("/publish", json!({ "name": format!("site-{}", app.id) })).await;
    (Visitor::of(app, &published), published["notes"].to_string())
}

async fn open(visitor: &Visitor, path: &str) -> (u16, String) {
    let response = visitor.get(path, &AS_PAGE).await;
    (response.status().as_u16(), response.text().await.unwrap())
}

#[tokio::test]
async fn plain_pages_are_published_without_stray_files() {
    let server = shared_server_without_vite().await;
    let files = [
        ("index.html", "<!doctype html><a href=menu.html>Menu</a><script src=site.js></script>"),
        ("menu.html", "<!doctype html><a href='files/wine%20list.pdf'>Soup</a>"),
        ("site.js", "fetch(`days/${day}.json`)"),
        ("days/monday.json", "[]"),
        ("files/wine list.pdf", "wine"),
        ("assets/logo-original.svg", "<svg/>"),
        (".env", "KEY=1"),
        (".vscode/settings.json", "{}"),
        ("README.md", "notes"),
        ("deploy.js", "upload()"),
        ("files/wages.pdf", "wages"),
    ];
    let (visitor, notes) = publish(&server, &files).await;
    for (index, (path, text)) in files.into_iter().enumerate() {
        let (status, body) = open(&visitor, &format!("/{path}")).await;
        assert_eq!(
            (status, body.trim() == text),
            if index < 6 { (200, true) } else { (404, false) },
            "{path}"
        );
    }
    assert!(notes.contains("README.md") && notes.contains("files/wages.pdf"), "{notes}");
    assert!(visitor.text("/menu").await.contains("Soup"));
    assert_eq!(header(&visitor.get("/menu/", &[]).await, "location"), "/menu");
    assert_eq!(header(&visitor.get("/assets/logo-original.svg", &[]).await, "cache-control"), "no-cache");
    assert_eq!(open(&visitor, "/no/such/page").await.0, 404);
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_base_and_a_404_page_are_honoured() {
    let server = shared_server().await;
    let app = server.new_app().await;
    app.sh(r#"mkdir public; echo '<h1>Lost?</h1>' >public/404.html
        sed -i 's|  plugins:|  base: "/shop/", build: { outDir: "site" },\n&|' vite.config.ts"#)
        .await;
    let (visitor, _) = publish_head(&app).await;
    for (path, location) in [("/", "/shop/"), ("/shop", "/shop/"), ("/orders/7?a=b", "/shop/orders/7?a=b")] {
        assert_eq!(header(&visitor.get(path, &AS_PAGE).await, "location"), location);
    }
    let page = visitor.text("/shop/").await;
    let linked: Vec<_> = page.split('"').filter(|part| part.starts_with('/') && part.contains('.')).collect();
    assert!(linked.iter().any(|path| path.ends_with(".js")), "{page}");
    for path in linked {
        assert_eq!(visitor.status(path).await, 200, "{path}");
    }
    assert_eq!(open(&visitor, "/shop/orders/7").await, (404, "<h1>Lost?</h1>\n".into()));

    // With a router, a path that has no file may be one of its routes.
    app.sh(r#"echo 'onclick = () => history.pushState(0, "", "orders/7");' >>src/main.tsx
        echo 'export const count: number = "one";' >src/count.ts
        sed -i 's/"vite build"/"tsc \&\& vite build"/' package.json"#)
        .await;
    let (visitor, notes) = publish_head(&app).await;
    assert!(notes.contains("type errors"), "{notes}");
    assert_eq!(open(&visitor, "/shop/orders/7").await, (200, visitor.text("/shop/").await));
    assert_eq!(open(&visitor, "/shop/gone.png").await, (404, "<h1>Lost?</h1>\n".into()));
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_page_in_a_subfolder_is_published_with_its_back_end_if_that_starts() {
    let server = shared_server().await;
    let page = r#"{ "scripts": { "dev": "vite", "build": "mkdir dist && cp index.html dist" } }"#;
    let package = r#"{ "scripts": { "start": "node main.js" }, "dependencies": { "express": "5.1.0" } }"#;
    let back_end =
        "require('express')().get('/api/soup', (_, response) => response.end('leek')).listen(5000)";
    let files = |back_end| {
        [
            ("README.md", "A shop"),
            ("frontend/package.json", page),
            ("frontend/index.html", "<body>Shop"),
            ("backend/package.json", package),
            ("backend/main.js", back_end),
        ]
    };
    let (visitor, _) = publish(&server, &files(back_end)).await;
    assert_eq!(visitor.text("/api/soup").await, "leek");
    assert_eq!(open(&visitor, "/orders/7").await, (200, visitor.text("/").await));
    assert_eq!((visitor.status("/api/none").await, visitor.status("/backend/main.js").await), (404, 404));

    let (visitor, notes) = publish(&server, &files("throw new Error('MONGO_URL is not set')")).await;
    assert!(notes.contains("Only the page") && notes.contains("MONGO_URL is not set"), "{notes}");
    assert!(open(&visitor, "/orders/7").await.1.contains("Shop"));
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_worker_that_was_built_for_another_host_runs_here() {
    let server = shared_server().await;
    let worker = r#"import { env } from "cloudflare:workers";
        import word from "traced";
        const script = "/shop/assets/main-12345678.js";
        export default {
          fetch: async (request) =>
            Response.json([request.url, await request.text(), word, env.NODE_ENV, script.length > 0]),
        };"#;
    let build = "mkdir -p dist/{client/assets,server/node_modules/traced}
        cp worker.js dist/server/server.js; echo 'module.exports = 7' >dist/server/node_modules/traced/index.js
        echo hello >dist/client/assets/main-12345678.js; echo about >dist/client/about.html";
    let package = r#"{ "type": "module", "scripts": { "dev": "vite dev", "build": "bash build.sh" } }"#;
    let (visitor, _) =
        publish(&server, &[("package.json", package), ("worker.js", worker), ("build.sh", build)]).await;
    let answer = visitor.request(Method::POST, "/shop/orders?a=b").body("soup").send().await.unwrap();
    let url = format!("http://{}/shop/orders?a=b", visitor.host);
    assert_eq!(answer.json::<Value>().await.unwrap(), json!([url, "soup", 7, "production", true]));
    assert_eq!(visitor.text("/shop/assets/main-12345678.js").await, "hello\n");
    assert_eq!(visitor.text("/shop/about").await, "about\n");
    assert_eq!(header(&visitor.get("/", &[]).await, "location"), "/shop/");
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn svelte_kit_renders_on_the_server_whatever_its_adapter() {
    let server = shared_server().await;
    let package = json!({
        "type": "module",
        "scripts": { "dev": "vite dev", "build": "vite build" },
        "devDependencies": {
            "@sveltejs/adapter-vercel": "5.5.0",
            "@sveltejs/kit": "2.20.0",
            "@sveltejs/vite-plugin-svelte": "5.0.3",
            "svelte": "5.25.0",
            "vite": "6.2.0",
        },
    });
    let actions = "export const load = ({ params }) => params;
        export const actions = { default: async ({ request }) => Object.fromEntries(await request.formData()) };";
    let files = [
        ("package.json", &*package.to_string()),
        (
            "vite.config.js",
            "import { sveltekit } from '@sveltejs/kit/vite'; export default { plugins: [sveltekit()] };",
        ),
        (
            "svelte.config.js",
            "import adapter from '@sveltejs/adapter-vercel'; export default { kit: { adapter: adapter() } };",
        ),
        (
            "src/app.html",
            "<html><head>%sveltekit.head%</head><body><div>%sveltekit.body%</div></body></html>",
        ),
        ("src/routes/orders/[id]/+page.server.js", actions),
        (
            "src/routes/orders/[id]/+page.svelte",
            "<script>let { data, form } = $props();</script>Order {data.id} {form?.dish}",
        ),
        ("static/robots.txt", "welcome"),
    ];
    let (visitor, _) = publish(&server, &files).await;
    assert!(visitor.text("/orders/7").await.contains("Order 7"));
    assert_eq!(visitor.text("/robots.txt").await, "welcome\n");
    let form =
        (visitor.request(Method::POST, "/orders/8").header("origin", format!("http://{}", visitor.host)))
            .header("accept", "text/html")
            .header("content-type", "application/x-www-form-urlencoded");
    let page = form.body("dish=soup").send().await.unwrap().text().await.unwrap();
    assert!(page.contains("Order 8 soup"), "{page}");
}
