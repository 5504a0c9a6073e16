//! Journeys and bisecting, on an app with sign-in, a timer and rows.

mod bisect;
mod replay;

use serde_json::{Value, json};
use takeback_testkit::harness::{App, Server};

/// Each class has one seat.
async fn studio(server: &Server) -> App {
    let app = server.new_app().await;
    app.post("/database", json!({ "scaffold": true })).await;
    app.sql(
        "create table members (name text primary key, token text); create table beats (at timestamptz default now());
         create table classes (title text primary key, booked_by text); insert into classes values ('Judo'), ('Yoga')",
    )
    .await;
    let sign_in = json!({ "name": "Join", "steps": [{ "fill": "your name", "with": "Ada" }, { "press": "Join" }, { "see": "Hello Ada" }] });
    app.write_files(&[
        ("server/api.ts", include_str!("studio/api.ts")),
        ("src/App.tsx", include_str!("studio/App.tsx")),
        ("journeys/as-member.json", &sign_in.to_string()),
    ])
    .await;
    app
}

fn book_yoga() -> Value {
    json!([
        { "as": "member" }, { "press": "Book", "in": "Yoga" }, { "see": "Yoga is booked by Ada" }, { "reload": true },
        { "not_see": "Judo is booked" }, { "as": "visitor" }, { "not_see": "Hello" }, { "as": "member" }, { "see": "Hello Ada" },
    ])
}

const BREAK_BOOKING: &str = "sed -i 's/set booked_by/set bookd_by/' server/api.ts";
