//! One app with every service, in each place where an app can end up.

use serde_json::json;
use takeback_testkit::{harness::App, model::Reply};

use super::{
    carriers::{API_KEY, Resend},
    person::Person,
    set_secret,
    stripe::{LIVE_KEY, Stripe},
};
use crate::{
    assert_contains,
    backup::{export, import},
    unstarted,
};

async fn use_in_preview(app: &App, name: &str) {
    assert_eq!(Person::in_preview(app).await.get("/api/tick").await.status(), 401);
    assert_contains(&app.sh(&format!("node use.mjs 5173 {name}")).await, "/api/payments/");
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn every_service_works_in_a_fork_after_a_backup_and_in_a_clone() {
    let (mut server, stripe, (resend_url, resend)) =
        (unstarted().await, Stripe::start().await, Resend::start().await);
    let (stripe_url, model_url) = (format!("http://{}", stripe.address), server.model.url().to_owned());
    let hosts = [&stripe_url, &resend_url, &model_url].map(|url| url.trim_start_matches("http://"));
    server.set("TAKEBACK_EGRESS_ALLOW", hosts.join(",")).start().await;
    let app = server.new_app().await;
    for name in ["accounts", "files", "schedules", "ai", "realtime", "payments"] {
        app.act(&format!("/services/{name}")).await;
    }
    let tick = json!([{ "name": "tick", "cron": "0 9 * * *", "time_zone": "UTC", "path": "/api/tick" }]);
    app.write_files(&[
        ("server/api.ts", include_str!("everything/api.ts")),
        ("use.mjs", include_str!("everything/use.mjs")),
        ("schedules.json", &tick.to_string()),
    ])
    .await;
    app.save().await;
    for name in ["GITHUB_CLIENT_ID", "GITHUB_CLIENT_SECRET"] {
        set_secret(&app, name, "dummy").await.ok();
    }
    app.preview("/").await;
    let tick = "curl -s -X POST localhost:5173/api/tick -H 'Authorization: Bearer test' >answer";
    app.turn(&server.model, "try the schedule", tick).await;
    assert_eq!(app.sh("cat answer").await, "ticked");
    server.model.queue([(); 5].map(|()| Reply::text("Stoneware")));
    use_in_preview(&app, "ada").await;

    let fork = server.app(&app.act("/fork").await);
    let restored = server.app(&import(&server, export(&app, "?secrets=true").await).await.ok());
    for copy in [fork, restored] {
        use_in_preview(&copy, "bo").await;
        assert_eq!(copy.get("/accounts").await["total"], 2);
        assert_eq!(copy.get("/uploads").await["total"], 2);
        assert_eq!(copy.get("/payments").await["payments"].as_array().unwrap().len(), 2);
        copy.act("/stop").await;
    }

    // The clone has the documented variables and no other of ours. Its proxy stands in for the internet.
    let clone = format!(
        r#"set -e; mkdir /tmp/clone; tar c --exclude node_modules . | tar x -C /tmp/clone; ln -s $PWD/node_modules /tmp/clone
        cd /tmp/clone; psql -qc 'create database clone'
        alone() {{ env -i PATH=$PATH HOME=/tmp HTTP_PROXY=$HTTP_PROXY NO_PROXY=localhost NODE_USE_ENV_PROXY=1 \
          DATABASE_URL=${{DATABASE_URL%/*}}/clone PORT=3000 APP_URL=http://localhost:$port SCHEDULE_KEY=dummy \
          BETTER_AUTH_SECRET=a-dummy-secret-that-is-long-enough GITHUB_CLIENT_ID=dummy GITHUB_CLIENT_SECRET=dummy \
          RESEND_API_KEY={API_KEY} RESEND_BASE_URL={resend_url} MAIL_FROM=studio@example.com \
          AI_BASE_URL={model_url}/v1 AI_API_KEY=dummy AI_MODEL=scripted \
          STRIPE_SECRET_KEY={LIVE_KEY} STRIPE_API_URL={stripe_url} "$@"; }}
        use() {{ until curl -so /dev/null localhost:$port/api/health; do sleep 0.2; done; alone node use.mjs $port $1; }}
        alone npm run db:migrate >&2; alone npm run build >&2
        port=3000; alone npm start &>/tmp/start.log & use cy
        port=3001; alone npm run dev -- --port $port &>/tmp/dev.log & use di"#
    );
    assert_contains(&app.sh(&clone).await, "https://checkout.example.com/");
    assert_eq!((stripe.all("checkout.session").len(), resend.lock().emails.len()), (2, 2));
}
