//! Creating, starting, stopping and destroying.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use takeback_proto::SandboxId;
use takeback_sandbox::{Error, Level, LocalBackend, diagnose};

use crate::support::*;

#[tokio::test]
async fn a_stop_keeps_the_disk_and_leaves_no_process() {
    let machine = Machine::new();
    let (id, guest) = machine.boot(None).await;
    let daemon = Sleeper::new();
    sh(&guest, &format!("touch /app/a ~/b /data/c /tmp/d; chmod 0 /app; {}", daemon.detach())).await;
    machine.backend.stop(&id).await.unwrap();
    assert!(!daemon.exists());
    machine.backend.stop(&id).await.unwrap();

    let guest = machine.start(&id, None).await;
    assert_eq!(sh(&guest, "find /app ~ /data /tmp -type f").await, "/app/a\n/home/app/b\n/data/c");
    assert!(matches!(machine.backend.create(&id, None).await, Err(Error::Exists(_))));
    assert_eq!(machine.backend.list().await.unwrap(), [id]);
}

#[tokio::test]
async fn destroy_copes_with_whatever_an_app_leaves() {
    let machine = Machine::new();
    let (id, guest) = machine.boot(None).await;
    let (daemon, outside) = (Sleeper::new(), machine.folder().join("outside"));
    fs::create_dir(&outside).and(fs::write(outside.join("kept"), "")).unwrap();
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let (disk, outside_mode) = (machine.disk(&id), mode(&outside));
    assert_eq!(mode(&disk), 0o700);
    let litter = "mkdir -p shut/in $(printf 'deep/%.0s' {1..2000}); chmod 0 shut/in shut /data";
    sh(&guest, &format!("ln -s {} link; {litter}; {}", outside.display(), daemon.detach())).await;

    machine.backend.destroy(&id).await.unwrap();
    assert!(!daemon.exists() && !disk.exists() && outside.join("kept").exists());
    assert_eq!(mode(&outside), outside_mode);
    assert_eq!(fs::read_dir(machine.config.sandboxes_dir.join(".trash")).unwrap().count(), 0);
    machine.backend.destroy(&id).await.and(machine.backend.stop(&id).await).unwrap();
    assert!(matches!(machine.backend.start(&id, None, Box::new(drop)).await, Err(Error::Lost)));
}

#[tokio::test]
async fn a_second_start_ends_the_first_guest() {
    let machine = Machine::new();
    let (id, first) = machine.boot(None).await;
    let daemon = Sleeper::new();
    sh(&first, &daemon.detach()).await;
    let second = machine.start(&id, None).await;
    assert!(!daemon.exists());
    soon(first.closed()).await;

    sh(&second, &daemon.detach()).await;
    drop(second);
    eventually(async || !daemon.exists()).await;
}

#[tokio::test]
async fn a_frozen_sandbox_dies_with_a_killed_server() {
    let machine = Machine::new();
    let (id, daemon) = (machine.create(None).await, Sleeper::new());
    let mut server = until_frozen(machine.server(&id, &daemon.detach())).await;
    assert!(daemon.exists());
    server.kill().await.unwrap();
    eventually(async || !daemon.exists()).await;
    assert!(!machine.backend.lost_power(&id).await.unwrap());
}

#[test]
fn a_sandbox_outlives_the_thread_that_started_it() {
    let machine = Machine::new();
    let id = tokio::runtime::Runtime::new().unwrap().block_on(machine.create(None));
    let mut brief = tokio::runtime::Builder::new_current_thread();
    let stopped = std::sync::Arc::new(tokio::sync::Notify::new());
    let on_stop = stopped.clone();
    brief.thread_keep_alive(std::time::Duration::ZERO).on_thread_stop(move || on_stop.notify_one());
    brief.enable_all().build().unwrap().block_on(async {
        let guest = machine.start(&id, None).await;
        soon(stopped.notified()).await;
        assert_eq!(sh(&guest, "sleep 0.1; echo alive").await, "alive");
    });
}

#[tokio::test]
async fn only_a_reboot_under_a_running_sandbox_is_reported() {
    let machine = Machine::new();
    let id = machine.create(None).await;
    let reboot = || {
        let record = machine.disk(&id).join("run.json");
        if let Ok(text) = fs::read_to_string(&record) {
            fs::write(record, text.replace(r#""boot":""#, r#""boot":"earlier-"#)).unwrap();
        }
    };
    machine.backend.start(&id, None, Box::new(drop)).await.unwrap();
    reboot();
    machine.backend.stop(&id).await.unwrap();
    assert!(machine.backend.lost_power(&id).await.unwrap());
    machine.backend.start(&id, None, Box::new(drop)).await.unwrap();
    machine.backend.stop(&id).await.unwrap();
    reboot();
    assert!(!machine.backend.lost_power(&id).await.unwrap());
}

#[tokio::test]
async fn sandboxes_start_after_the_binary_is_replaced_and_their_folder_deleted() {
    let machine = Machine::with(LocalBackend::new, |config| {
        config.binary = config.cache_dir.with_file_name("takeback");
        fs::copy(GUEST, &config.binary).unwrap();
    });
    let (id, _) = machine.boot(None).await;
    machine.backend.stop(&id).await.unwrap();
    fs::remove_file(&machine.config.binary).and(fs::write(&machine.config.binary, "half built")).unwrap();
    sh(&machine.start(&id, None).await, "true").await;

    fs::remove_dir_all(&machine.config.sandboxes_dir).unwrap();
    assert_eq!(machine.backend.list().await.unwrap(), []);
    assert!(matches!(machine.backend.start(&id, None, Box::new(drop)).await, Err(Error::Lost)));
    sh(&machine.boot(None).await.1, "true").await;
}

#[tokio::test]
async fn a_guest_that_cannot_start_says_why() {
    let machine = Machine::with(LocalBackend::new, |config| config.binary = "/bin/sh".into());
    let id = SandboxId::random();
    machine.backend.create(&id, None).await.unwrap();
    let failure = machine.backend.start(&id, None, Box::new(drop)).await.err();
    assert!(
        matches!(&failure, Some(Error::Start(why)) if why.contains("guest: No such file")),
        "{failure:?}"
    );
}

#[test]
fn the_guest_refuses_to_run_outside_a_sandbox() {
    let output = std::process::Command::new(GUEST).arg("guest").output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("first process"));
}

#[tokio::test]
async fn a_missing_bubblewrap_is_named_with_its_fix() {
    let machine = Machine::new();
    let findings = diagnose(&machine.config);
    assert!(findings.iter().all(|finding| finding.level != Level::Missing), "{findings:#?}");

    let output = machine.server(&SandboxId::random(), "true").env("PATH", "").output().await.unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("apt install bubblewrap"), "{output:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn fifty_sandboxes_live_side_by_side() {
    let machine = Machine::new();
    let sandboxes = futures::future::join_all((0..50).map(|_| machine.boot(None))).await;
    let lives = sandboxes.iter().map(async |(id, guest)| {
        sh(guest, &format!("echo {id} > name")).await;
        guest.freeze().await.and(guest.thaw().await).unwrap();
        assert_eq!(sh(&machine.start(id, None).await, "cat name").await, id.as_str());
        machine.backend.destroy(id).await.unwrap();
    });
    futures::future::join_all(lives).await;
    assert_eq!(machine.backend.list().await.unwrap(), []);
}
