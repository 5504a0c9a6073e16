//! Kills a server at random moments while it commits and moves, and checks what is left each time.

use std::{collections::HashMap, time::Duration};

use fastrand::Rng;
use reqwest::Method;
use serde_json::{Value, json};

use super::{App, Server};

const FILES: usize = 400;

#[derive(Debug, Default)]
pub struct KillCounts {
    pub confirmed_versions: usize,
    pub confirmed_moves: usize,
    /// How many kills interrupted a commit or a move.
    pub cut_short: usize,
}

/// What the server has confirmed so far, and so must still have after a kill.
struct Expected {
    /// The number that every file holds in each confirmed version.
    generations: HashMap<String, u64>,
    confirmed: Vec<String>,
    head: String,
    /// The last generation to be written. A version's message is its generation.
    latest: u64,
    counts: KillCounts,
}

/// Panics if a confirmed version is lost, a tree is mixed, or head disagrees with the files.
pub async fn kill_at_random(server: &mut Server, kills: usize, seed: u64) -> KillCounts {
    let app = server.new_app().await;
    let mut rng = Rng::with_seed(seed);
    let (generations, confirmed) = Default::default();
    let mut expected =
        Expected { generations, confirmed, head: String::new(), latest: 0, counts: KillCounts::default() };
    expected.commit(&app, &mut |_| {}).await.unwrap();

    for kill in 0..kills {
        // The clock starts with a commit or a move, so that most kills land inside one.
        let (started, start) = tokio::sync::oneshot::channel();
        let (mut started, mut steps_to_go) = (Some(started), rng.usize(..4));
        let delay = Duration::from_micros(rng.u64(..40_000));
        let mut under_way = None;
        let mut on_step = |target: Option<Step>| {
            if target.is_some() && steps_to_go == 0 {
                started.take().map(|started| started.send(()));
            }
            steps_to_go = steps_to_go.saturating_sub(target.is_some().into());
            under_way = target;
        };
        let work = async { while expected.step(&app, &mut rng, &mut on_step).await.is_some() {} };
        tokio::join!(work, async {
            start.await.unwrap();
            tokio::time::sleep(delay).await;
            server.kill().await;
        });

        server.start().await;
        expected.counts.cut_short += usize::from(under_way.is_some());
        expected.check_after_kill(&app, under_way, kill).await;
    }
    for sha in expected.confirmed.clone() {
        app.revert(&sha).await;
        assert_eq!(generation_on_disk(&app).await, expected.generations[&sha]);
    }
    server.assert_fsck_passes().await;
    expected.counts
}

enum Step {
    Commit,
    MoveTo(String),
}

impl Expected {
    /// `None` once the server has stopped answering.
    async fn step(&mut self, app: &App, rng: &mut Rng, on_step: &mut impl FnMut(Option<Step>)) -> Option<()> {
        if rng.u8(..3) == 0 {
            return self.commit(app, on_step).await;
        }
        let target = rng.choice(&self.confirmed)?.clone();
        on_step(Some(Step::MoveTo(target.clone())));
        let moved = post(app, "/revert", json!({ "sha": target })).await?;
        on_step(None);
        assert_eq!(moved["saved"], Value::Null, "a half-made tree was taken for edits");
        self.head = target;
        self.counts.confirmed_moves += 1;
        Some(())
    }

    async fn commit(&mut self, app: &App, on_step: &mut impl FnMut(Option<Step>)) -> Option<()> {
        self.latest += 1;
        // The names shift with the generation, so that a move also adds and deletes files.
        let (generation, shift) = (self.latest, self.latest as usize % 20);
        let write = format!(
            "rm -rf f; mkdir f; for i in {{{shift}..{}}}; do echo {generation} $i >f/$i; done",
            shift + FILES - 1
        );
        post(app, "/exec", json!({ "command": write })).await?;
        on_step(Some(Step::Commit));
        let saved = post(app, "/versions", json!({ "message": generation.to_string() })).await?;
        on_step(None);
        self.confirm(saved["sha"].as_str().unwrap(), generation);
        self.counts.confirmed_versions += 1;
        Some(())
    }

    fn confirm(&mut self, sha: &str, generation: u64) {
        self.generations.insert(sha.into(), generation);
        self.confirmed.push(sha.into());
        self.head = sha.into();
    }

    async fn check_after_kill(&mut self, app: &App, under_way: Option<Step>, kill: usize) {
        let head = app.head().await;
        match under_way {
            Some(Step::MoveTo(target)) => {
                assert!(head == self.head || head == target, "kill {kill}: head is a third version")
            }
            Some(Step::Commit) => {
                assert_eq!(generation_on_disk(app).await, self.latest, "kill {kill}: unsaved work was lost");
                let saved = app.act("/versions").await;
                assert_eq!(saved["created"], head == self.head, "kill {kill}");
                self.confirm(saved["sha"].as_str().unwrap(), self.latest);
            }
            // The test's own half-written files are unsaved changes like any other.
            None => assert_eq!(app.revert(&self.head).await["head"], head, "kill {kill}"),
        }
        self.head = app.head().await;
        assert_eq!(generation_on_disk(app).await, self.generations[&self.head], "kill {kill}");
        let history = app.get("/history?limit=10000").await;
        assert_eq!(history["stack"][history["active_index"].as_u64().unwrap() as usize], self.head);
        let listed: Vec<_> = history["versions"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|version| version["sha"].as_str())
            .collect();
        assert!(
            self.confirmed.iter().all(|sha| listed.contains(&&**sha)),
            "kill {kill}: a confirmed version is gone"
        );
    }
}

async fn post(app: &App, path: &str, body: Value) -> Option<Value> {
    Some(app.client.try_call(Method::POST, &app.path(path), body).await.ok()?.ok())
}

/// Panics unless the tree is wholly one generation.
async fn generation_on_disk(app: &App) -> u64 {
    let counts =
        app.sh("ls -A | grep -E 'stage|set-aside' || true; cut -d' ' -f1 f/* | sort | uniq -c").await;
    match counts.split_whitespace().collect::<Vec<_>>()[..] {
        [count, generation] if count.parse() == Ok(FILES) => generation.parse().unwrap(),
        _ => panic!("a mixed tree:\n{counts}"),
    }
}
