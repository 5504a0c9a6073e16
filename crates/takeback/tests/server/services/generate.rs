use serde_json::json;

use crate::{assert_contains, shared_server};

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_migration_is_written_from_the_schema_and_never_drops_anything() {
    let server = shared_server().await;
    let app = server.new_app().await;
    app.act("/services/database").await;
    let by_hand = "create table tags (id serial primary key); insert into tags default values;
        create table notes (id serial primary key, title text unique, tag int references tags); insert into notes values (1, 'a', 1)";
    app.write_files(&[("src/db/migrations/0007_by_hand.sql", by_hand)]).await;
    app.sh("npm run db:migrate").await;
    let generate = async |columns: &str| {
        let schema = format!(
            r#"import {{ index, integer, pgEnum, pgTable, serial, text }} from "drizzle-orm/pg-core";
            export const mood = pgEnum("mood", ["glad", "sad"]);
            export const tags = pgTable("tags", {{ id: serial("id").primaryKey() }});
            export const notes = pgTable("notes", {{ id: serial("id").primaryKey(), tag: integer("tag").references(() => tags.id), {columns} }},
              (table) => [index().on(table.tag)]);"#
        );
        app.write_files(&[("src/db/schema.ts", &schema)]).await;
        app.sh("npm run --silent db:generate -- 'a mood' 2>&1 && npm run --silent db:migrate; true").await
    };
    assert_contains(
        &generate(r#"heading: text("heading")"#).await,
        "has notes.title, and schema.ts has heading",
    );
    let columns = r#"title: text("title").unique(), mood: mood("mood").notNull().default("glad")"#;
    let printed = generate(columns).await;
    assert_contains(&printed, "Applied 0008_a_mood.sql");
    assert!(!printed.contains("CONSTRAINT"), "{printed}");
    assert_eq!(app.sql("select title, mood::text from notes").await, json!([["a", "glad"]]));
    assert_contains(&generate(columns).await, "has every table and column");
    assert_contains(&generate(r#"title: text("title")"#).await, "has every table and column");
}
