//! Random migrations, writes and moves. No row that a person wrote is ever out of reach, and undo then redo changes
//! nothing.

use std::collections::{BTreeSet, HashSet};

use fastrand::Rng;
use serde_json::{Value, json};
use takeback_testkit::harness::{App, Server};

use super::{app_with, everything, merge, migrate, outcome, sql};
use crate::server_without_vite;

/// A person's row has a token, such as `p17`, in its second column. Migrations may rename that but keep its values.
const TABLES: &str = "CREATE TABLE t0 (id serial PRIMARY KEY, token text, c0 int);
    CREATE TABLE t1 (id serial PRIMARY KEY, token text, c1 text)";
const SCHEMA: &str = "SELECT relname || ':' || string_agg(attname, ',' ORDER BY attnum) FROM pg_class JOIN pg_attribute ON attrelid = oid
    WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND attnum > 1 AND NOT attisdropped GROUP BY relname ORDER BY 1";

struct Run<'s> {
    server: &'s Server,
    app: App,
    rng: Rng,
    versions: Vec<Value>,
    /// Those that people wrote and did not delete.
    tokens: BTreeSet<String>,
    names: usize,
    has_wiped: bool,
}

impl Run<'_> {
    /// A random table, with its token's column and then the others.
    async fn table(&mut self) -> (String, Vec<String>) {
        let schema = sql(&self.app, SCHEMA).await;
        let (table, columns) =
            self.rng.choice(schema.split(' ').collect::<Vec<_>>()).unwrap().split_once(':').unwrap();
        (table.into(), columns.split(',').map(Into::into).collect())
    }

    fn new_name(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    async fn live_tokens(&self) -> HashSet<String> {
        tokens_in(&everything(&self.app).await)
    }

    async fn turn(&mut self, may_wipe: bool) {
        let ((table, columns), n) = (self.table().await, self.new_name());
        let sql = match (self.rng.u8(..10), self.rng.choice(&columns[1..])) {
            (0, _) => format!("ALTER TABLE {table} RENAME TO t{n}"),
            (1, _) => format!("ALTER TABLE {table} RENAME {} TO c{n}", self.rng.choice(&columns).unwrap()),
            (2, _) => format!("CREATE TABLE t{n} (id serial PRIMARY KEY, token text)"),
            (3, _) => format!("INSERT INTO {table} ({}) VALUES ('seed'), ('seed')", columns[0]),
            (4, _) if may_wipe => format!("DELETE FROM {table}"),
            (5, Some(column)) => format!("ALTER TABLE {table} DROP {column}"),
            (6, Some(column)) => {
                format!("ALTER TABLE {table} ALTER {column} DROP DEFAULT, ALTER {column} TYPE text")
            }
            (7, Some(column)) => format!("UPDATE {table} SET {column} = '{n}'"),
            (8, _) => format!(
                "ALTER TABLE {table} ADD c{n} int NOT NULL DEFAULT 0; ALTER TABLE {table} ALTER c{n} DROP DEFAULT"
            ),
            _ => format!("ALTER TABLE {table} ADD c{n} int"),
        };
        self.has_wiped |= sql.starts_with("DELETE");
        self.versions.push(migrate(self.server, &self.app, &sql).await);
    }

    async fn write(&mut self) {
        let ((table, columns), n) = (self.table().await, self.new_name());
        let (token, row) =
            (&columns[0], format!("id = (SELECT max(id) FROM {table} WHERE id % 2 = {})", n % 2));
        match (self.rng.u8(..5), self.rng.choice(&columns[1..])) {
            (0, _) => {
                let deleted =
                    sql(&self.app, &format!("DELETE FROM {table} WHERE {row} RETURNING {token}")).await;
                self.tokens.remove(&deleted);
            }
            // An integer column refuses this, and then a text column's value has no place on the other side.
            (1, Some(column)) => {
                let update = format!("psql -qc \"UPDATE {table} SET {column} = 'word' WHERE {row}\" || true");
                self.app.sh(&update).await;
            }
            (2, Some(column)) => {
                drop(sql(&self.app, &format!("UPDATE {table} SET {column} = '{n}' WHERE {row}")).await)
            }
            _ => {
                let values = format!(", '{n}'").repeat(columns.len() - 1);
                sql(
                    &self.app,
                    &format!("INSERT INTO {table} ({}) VALUES ('p{n}'{values})", columns.join(", ")),
                )
                .await;
                self.tokens.insert(format!("p{n}"));
            }
        }
    }

    /// Every row that leaves the app is named, unless a turn wiped it.
    async fn go_to(&self, version: &Value) {
        let before = self.live_tokens().await;
        let moved = self.app.post("/revert", json!({ "sha": version, "data": "merge" })).await;
        let mut accounted_for = self.live_tokens().await;
        if let Some(id) = outcome(&moved, "database")["left_behind_id"].as_str() {
            accounted_for.extend(tokens_in(
                &self.app.get(&format!("/data/left-behind/{id}/download")).await.to_string(),
            ));
        }
        assert!(
            self.has_wiped || before.is_subset(&accounted_for),
            "{:?}",
            before.difference(&accounted_for)
        );
    }

    async fn undo_and_redo(&self) {
        if self.app.head().await != self.versions[0] {
            let before = everything(&self.app).await;
            merge(&self.app, "/undo").await;
            merge(&self.app, "/redo").await;
            assert_eq!(everything(&self.app).await, before);
        }
    }
}

fn tokens_in(text: &str) -> HashSet<String> {
    let is_token = |word: &&str| word.strip_prefix('p').is_some_and(|number| number.parse::<u32>().is_ok());
    text.split(['\'', '"']).filter(is_token).map(Into::into).collect()
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn no_persons_row_is_ever_out_of_reach() {
    let server = server_without_vite().await;
    for seed in 1..=6 {
        println!("seed {seed}");
        let app = app_with(&server, TABLES).await;
        let (versions, rng) = (vec![json!(app.head().await)], Rng::with_seed(seed));
        let mut run =
            Run { server: &server, app, rng, versions, tokens: BTreeSet::new(), names: 1, has_wiped: false };
        for _ in 0..40 {
            run.write().await;
            match run.rng.u8(..8) {
                0..3 => run.turn(seed % 2 == 0).await,
                3..5 => {
                    let version = run.rng.choice(&run.versions).unwrap();
                    run.go_to(version).await;
                }
                5 => run.undo_and_redo().await,
                _ => {}
            }
        }
        // Within reach means that the app has it again at some version.
        let mut reached = run.live_tokens().await;
        for version in &run.versions {
            run.go_to(version).await;
            reached.extend(run.live_tokens().await);
        }
        assert_eq!(Vec::from_iter(run.tokens.iter().filter(|it| !reached.contains(*it))), [""; 0]);
        run.app.act("/stop").await;
    }
    server.assert_fsck_passes().await;
}
