//! Shared packages, through an overlay and as a copy.

use takeback_proto::SandboxId;
use takeback_sandbox::{Error, LocalBackend};

use crate::support::*;

fn machines() -> [Machine; 2] {
    [true, false].map(|overlay| Machine::with(LocalBackend::new, |config| config.overlay = overlay))
}

async fn make_base(machine: &Machine, key: &str, version: &str) {
    let (id, guest) = machine.boot(None).await;
    let files = "node_modules/left/version node_modules/right/version ~/.npm/cached source";
    sh(&guest, &format!("mkdir -p node_modules/{{left,right}} ~/.npm; echo {version} | tee {files}")).await;
    machine.backend.make_base(&id, key).await.unwrap();
    assert!(machine.backend.has_base(key).await && !machine.backend.list().await.unwrap().contains(&id));
}

async fn restart(machine: &Machine, id: &SandboxId, base: Option<&str>) -> (bool, String) {
    let started = machine.backend.start(id, base, Box::new(drop)).await.unwrap();
    let guest = started.guest;
    (started.base_changed, run(&guest, "cat mine node_modules/*/version | xargs").await.stdout.trim().into())
}

#[tokio::test]
async fn each_app_changes_only_its_own_view_of_a_base() {
    for machine in machines() {
        make_base(&machine, "base", "1").await;
        let ((id, first), (_, second)) = (machine.boot(Some("base")).await, machine.boot(Some("base")).await);
        assert_eq!(sh(&first, "ls; cat /opt/takeback/npm-cache/cached").await, "node_modules\n1");
        assert!(!succeeds(&first, "test -w /opt/takeback/npm-cache -o -w /opt/takeback/upper").await);
        sh(&first, "echo 9 > node_modules/left/version; rm -r node_modules/right").await;
        assert_eq!(sh(&second, "cat node_modules/*/version").await, "1\n1");
        sh(
            &second,
            "rm -rf node_modules && ln -s /data node_modules && rm node_modules && mkdir node_modules",
        )
        .await;
        assert_eq!(sh(&second, "ls node_modules").await, "");
        assert_eq!(restart(&machine, &id, Some("base")).await, (false, "9".into()));
    }
}

#[tokio::test]
async fn another_base_or_a_lost_one_resets_the_packages_and_nothing_else() {
    for machine in machines() {
        make_base(&machine, "base", "1").await;
        make_base(&machine, "newer", "2").await;
        let (id, guest) = machine.boot(Some("base")).await;
        sh(&guest, "echo mine > mine; rm -r node_modules/right").await;
        assert_eq!(restart(&machine, &id, Some("newer")).await, (true, "mine 2 2".into()));

        std::fs::remove_dir_all(&machine.config.cache_dir).unwrap();
        make_base(&machine, "newer", "3").await;
        assert_eq!(restart(&machine, &id, Some("newer")).await, (true, "mine 3 3".into()));
        assert_eq!(restart(&machine, &id, Some("base")).await, (true, "mine".into()));
        assert_eq!(restart(&machine, &id, None).await, (false, "mine".into()));
    }
}

#[tokio::test]
async fn servers_that_share_a_cache_agree_on_one_base() {
    let first = Machine::new();
    let second = Machine::with(LocalBackend::new, |config| config.cache_dir = first.config.cache_dir.clone());
    tokio::join!(make_base(&first, "base", "1"), make_base(&second, "base", "2"));
    let id = first.create(Some("base")).await;
    make_base(&second, "base", "3").await;
    let (changed, versions) = restart(&first, &id, Some("base")).await;
    assert!(!changed && ["1 1", "2 2"].contains(&versions.as_str()), "{versions}");
}

#[tokio::test]
async fn a_base_needs_a_plain_key_and_a_real_folder() {
    let machine = Machine::new();
    let (id, guest) = machine.boot(None).await;
    sh(&guest, &format!("ln -s {} node_modules", machine.folder().display())).await;
    for key in ["linked", "../out", ""] {
        assert!(matches!(machine.backend.make_base(&id, key).await, Err(Error::Base { .. })), "{key}");
        assert!(matches!(
            machine.backend.create(&SandboxId::random(), Some(key)).await,
            Err(Error::Base { .. })
        ));
    }
}
