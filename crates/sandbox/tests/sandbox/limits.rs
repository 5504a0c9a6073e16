//! Runaway apps, with cgroups where this machine has them, and without.

use std::path::Path;

use takeback_sandbox::{Closed, Command, Limits, LocalBackend, Runaway};

use crate::support::*;

const LIMITS: Limits = Limits { memory_bytes: 128 << 20, processes: 40, disk_bytes: 16 << 20 };

/// Each script goes a bounded way past its limit, and then waits.
async fn is_stopped_alone(script: &str, runaway: Runaway) {
    for backend in [LocalBackend::new, LocalBackend::without_cgroups] {
        let machine = Machine::with(backend, |config| config.limits = LIMITS);
        let ((id, guest), (_, neighbour)) = (machine.boot(None).await, machine.boot(None).await);
        sh(&guest, "echo work > kept").await;
        let outcome = guest.exec(Command::shell(format!("{script}; sleep 1000")), PATIENCE, 1000).await;
        assert_eq!(outcome.unwrap_err().to_string(), runaway.to_string());
        assert_eq!(guest.closed().await, Closed::Runaway(runaway));
        assert_eq!(sh(&neighbour, "echo fine").await, "fine");
        assert_eq!(sh(&machine.start(&id, None).await, "cat kept").await, "work");
    }
}

#[tokio::test]
async fn too_much_memory() {
    let script = "node -e 'globalThis.hoard = Buffer.alloc(200e6, 1); setInterval(() => {}, 1e6)'";
    is_stopped_alone(script, Runaway::Memory { limit: LIMITS.memory_bytes }).await;
}

#[tokio::test]
async fn too_many_processes() {
    let script = "for _ in {1..60}; do sleep 1000 & done";
    is_stopped_alone(script, Runaway::Processes { limit: LIMITS.processes }).await;
}

#[tokio::test]
async fn too_much_disk() {
    let script = "for file in /app/a /data/b ~/c; do head -c 8M /dev/zero > $file; done";
    is_stopped_alone(script, Runaway::Disk { limit: LIMITS.disk_bytes }).await;
}

#[tokio::test]
async fn an_app_past_its_disk_limit_runs_until_it_grows_again() {
    let machine = Machine::with(LocalBackend::new, |config| config.limits = LIMITS);
    let id = machine.create(None).await;
    std::fs::write(machine.disk(&id).join("data/big"), vec![1; 20 << 20]).unwrap();
    let guest = machine.start(&id, None).await;
    sh(&guest, "echo small > note; sleep 1.5").await;
    assert!(!succeeds(&guest, "fallocate -l 100M /tmp/past-its-size").await);
    let _ = guest.exec(Command::shell("head -c 8M /dev/zero > more"), PATIENCE, 0).await;
    assert!(matches!(soon(guest.closed()).await, Closed::Runaway(Runaway::Disk { .. })));
}

#[tokio::test]
async fn a_cgroup_carries_the_cpu_share_and_goes_with_its_sandbox() {
    let machine = Machine::new();
    let (id, _guest) = machine.boot(None).await;
    let run = std::fs::read(machine.disk(&id).join("run.json")).unwrap();
    let run: serde_json::Value = serde_json::from_slice(&run).unwrap();
    let membership = std::fs::read_to_string(format!("/proc/{}/cgroup", run["guest"]["pid"])).unwrap();
    let ours = membership.lines().filter(|line| line.ends_with(run["cgroup"].as_str().unwrap()));
    let folders: Vec<_> = ours
        .map(|line| {
            Path::new("/sys/fs/cgroup")
                .join(line.split_once(':').unwrap().1.replace(':', "").trim_start_matches('/'))
        })
        .collect();
    let findings = takeback_sandbox::diagnose(&machine.config);
    assert_eq!(!folders.is_empty(), findings.iter().any(|finding| finding.detail.contains("by cgroup")));

    let files = folders.iter().flat_map(|folder| [folder.join("cpu.shares"), folder.join("cpu.weight")]);
    for file in files.filter(|file| file.exists()) {
        let share = || std::fs::read_to_string(&file).unwrap().trim().parse::<u32>().unwrap();
        let normal = share();
        machine.backend.set_background(&id, true).await;
        assert!(share() < normal);
        machine.backend.set_background(&id, false).await;
        assert_eq!(share(), normal);
    }
    assert!(folders.iter().all(|folder| folder.exists()));
    machine.backend.stop(&id).await.unwrap();
    eventually(async || !folders.iter().any(|folder| folder.exists())).await;
}
