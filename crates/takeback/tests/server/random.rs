//! Random file operations, turns and moves, against a model that is too simple to be wrong.

use std::collections::HashMap;

use fastrand::Rng;
use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::{App, Server, Tree};

use crate::{exact::MANY_FILES, server, server_without_vite};

/// Few names, so that files, folders and links keep taking each other's places.
const NAMES: [&str; 5] = ["a", "b", "a.b", "a0", "é -"];

struct Model {
    /// Each version's parent and files.
    versions: HashMap<String, (Option<String>, Tree)>,
    /// In the order that they were made.
    order: Vec<String>,
    stack: Vec<String>,
    cursor: usize,
}

impl Model {
    fn head(&self) -> String {
        self.stack[self.cursor].clone()
    }

    fn add(&mut self, sha: &Value, tree: Tree) -> String {
        let sha = sha.as_str().unwrap().to_owned();
        assert!(self.versions.insert(sha.clone(), (Some(self.head()), tree)).is_none());
        self.order.push(sha.clone());
        sha
    }

    /// `sha` must be new just if the files differ from head's.
    fn push(&mut self, sha: &Value, tree: Tree) {
        if tree == self.versions[&self.head()].1 {
            return assert!(sha.is_null() || *sha == self.head(), "a version with no change");
        }
        let sha = self.add(sha, tree);
        self.cursor += 1;
        self.stack.splice(self.cursor.., [sha]);
    }

    fn line_to(&self, sha: &str) -> Vec<String> {
        let mut line: Vec<_> =
            std::iter::successors(Some(sha.to_owned()), |sha| self.versions[sha].0.clone()).collect();
        line.reverse();
        line
    }
}

fn file_operations(rng: &mut Rng) -> String {
    let mut script = String::from("mkdir -p play; cd play\n");
    for _ in 0..rng.usize(1..5) {
        let mut path = || {
            format!(
                "'{}'",
                (0..rng.usize(1..4)).map(|_| NAMES[rng.usize(..NAMES.len())]).collect::<Vec<_>>().join("/")
            )
        };
        let (p, q, n) = (path(), path(), rng.u8(..4));
        let operation = match rng.u8(..11) {
            0..=2 => format!("mkdir -p \"$(dirname {p})\"; echo {n} >{p}"),
            3 => format!("rm -rf {p}; mkdir -p {p}"),
            4 => format!("rm -rf {p}; echo {n} >{p}"),
            5 => format!("rm -rf {p}"),
            6 => format!("mv -T {p} {q}"),
            7 => format!("rm -rf {p}; ln -sT {q} {p}"),
            8 => format!("test -f {p} && chmod {} {p}", ["+x", "-x"][usize::from(n % 2)]),
            9 => format!("ln -T {p} {q}"),
            _ => format!("cp -aT {p} {q}"),
        };
        // Many of them make no sense where they land, and that is fine.
        script += &format!("( {operation} ) 2>/dev/null || true\n");
    }
    script
}

async fn step(server: &mut Server, app: &App, model: &mut Model, rng: &mut Rng) {
    if rng.u8(..3) > 0 {
        app.sh(&file_operations(rng)).await;
    }
    let found = app.walk().await;
    let (path, target) = match rng.u8(..20) {
        0..=3 => return model.push(&app.act("/versions").await["sha"], found),
        4..=7 => {
            let turn = app.turn(&server.model, "change something", &file_operations(rng)).await;
            model.push(&turn["base"], found);
            return model.push(&turn["sha"], app.walk().await);
        }
        8 => {
            server.kill().await;
            server.start().await;
            return assert_eq!(app.walk().await, found);
        }
        9 => {
            app.act("/rebuild").await;
            return assert_eq!(app.walk().await, found);
        }
        10..=13 => ("/undo", model.cursor.checked_sub(1).map(|index| model.stack[index].clone())),
        14..=16 => ("/redo", model.stack.get(model.cursor + 1).cloned()),
        _ => ("/revert", rng.choice(&model.order).cloned()),
    };
    let answer = app.call(Method::POST, path, json!({ "sha": target })).await;
    let Some(target) = target else { return assert_eq!((answer.status, app.walk().await), (409, found)) };

    let saved = &answer.ok()["saved"];
    assert_eq!(saved.is_null(), found == model.versions[&model.head()].1, "{path} saved {saved}");
    if !saved.is_null() {
        model.add(saved, found);
    }
    if !model.stack.contains(&target) {
        // How far the line goes on past the target is the server's choice. That it is a line is checked.
        let history = app.get("/history").await;
        model.stack = model.line_to(history["stack"].as_array().unwrap().last().unwrap().as_str().unwrap());
    }
    model.cursor =
        model.stack.iter().position(|sha| *sha == target).expect("the stack goes through the target");
    assert_eq!(app.walk().await, model.versions[&target].1, "{path}");
}

async fn play(mut server: Server, seed: u64, setup: &str) {
    let app = server.new_app().await;
    let first = app.head().await;
    let versions = HashMap::from([(first.clone(), (None, app.walk().await))]);
    let mut model = Model { versions, order: vec![first.clone()], stack: vec![first], cursor: 0 };
    app.sh(setup).await;

    let mut rng = Rng::with_seed(seed);
    for number in 0..if crate::is_full_run() { 600 } else { 80 } {
        println!("seed {seed}, step {number}");
        step(&mut server, &app, &mut model, &mut rng).await;
        let history = app.get("/history").await;
        assert_eq!(
            (&history["stack"], &history["active_index"]),
            (&json!(model.stack), &json!(model.cursor))
        );
    }
    for sha in &model.order {
        app.revert(sha).await;
        assert_eq!(app.walk().await, model.versions[sha].1);
    }
    server.assert_fsck_passes().await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn history_agrees_with_the_model_in_a_tree_that_is_walked() {
    play(server_without_vite().await, 1, "").await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn history_agrees_with_the_model_in_a_tree_that_is_watched() {
    play(server().await, 2, MANY_FILES).await;
}
