//! What an app can see and do.

use takeback_proto::guest::layout;

use crate::support::*;

#[tokio::test]
async fn an_app_sees_neither_the_host_nor_another_app() {
    let machine = Machine::new();
    let ((_, neighbour), (_, guest)) = (machine.boot(None).await, machine.boot(None).await);
    let daemon = Sleeper::new();
    sh(&neighbour, &format!("touch /app/theirs /tmp/theirs /dev/shm/theirs; {}", daemon.detach())).await;

    assert_eq!(sh(&guest, "find /app /tmp /dev/shm -mindepth 1; ls /home").await, "app");
    assert_eq!(sh(&guest, "cat /proc/[0-9]*/comm; :").await, "takeback\nbash");
    for hidden in
        [machine.folder().to_str().unwrap(), env!("CARGO_MANIFEST_PATH"), "/etc/shadow", "/root", "/sys"]
    {
        assert!(!succeeds(&guest, &format!("test -e '{hidden}'")).await, "{hidden} is there");
    }
    for fixed in ["/", "/dev", "/etc/passwd", "/usr/bin", layout::BINARY] {
        assert!(!succeeds(&guest, &format!("test -w {fixed}")).await, "{fixed} can be written");
    }
    // Cargo gives this test variables of its own.
    let environment = sh(&guest, "env").await;
    assert!(!environment.contains("CARGO") && !environment.contains("GUEST_"), "{environment}");
}

#[tokio::test]
async fn a_node_in_a_home_folder_comes_without_the_rest_of_it() {
    let machine = Machine::new();
    let (id, home) = (machine.create(None).await, machine.folder().join("a home"));
    let install = r#"mkdir -p "$0/bin" && cp "$(node -p process.execPath)" "$0/bin" &&
        cp -RL "$(dirname "$(realpath "$(command -v npm)")")/.." "$0/npm" &&
        ln -s ../npm/bin/npm-cli.js "$0/bin/npm" && touch "$0/bin/private" "$0/private" &&
        echo registry=https://me:secret@mirror.example/ > "$0/.npmrc""#;
    assert!(std::process::Command::new("sh").args(["-c", install]).arg(&home).status().unwrap().success());

    let script = "(node -p process.execPath; npm config get registry; find /opt -name private) > seen";
    let mut server = machine.server(&id, script);
    server.env_clear().env("HOME", &home).env("PATH", format!("{}/bin:/usr/bin:/bin", home.display()));
    let _server = until_frozen(server).await;
    let seen = std::fs::read_to_string(machine.disk(&id).join("app/seen")).unwrap();
    assert_eq!(seen, "/opt/takeback/node/bin/node\nhttps://mirror.example/\n");
}

#[tokio::test]
async fn children_start_plain_and_only_the_guest_is_privileged() {
    let machine = Machine::new();
    let (_, guest) = machine.boot(None).await;
    assert_eq!(
        sh(&guest, "whoami; id -u; echo $HOME; node -p 1 && npx -v >&2").await,
        "app\n1000\n/home/app\n1"
    );
    let status = async |pid, field| {
        let status = sh(&guest, &format!("exec cat /proc/{pid}/status")).await;
        u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix(field)).unwrap().trim(), 16)
            .unwrap()
    };
    for field in ["CapEff:", "CapPrm:", "CapAmb:", "SigBlk:"] {
        assert_eq!(status("self", field).await, 0, "{field}");
    }
    // glibc keeps signals 32 and 33 to itself: its posix_spawn ignores them, and no program may set them.
    assert_eq!(status("self", "SigIgn:").await & !(0b11 << 31), 0);
    let (dac_override, sigio) = (1 << 1, 1 << (libc::SIGIO - 1));
    assert_eq!(status("1", "CapEff:").await, dac_override);
    assert_ne!(status("1", "SigIgn:").await & sigio, 0);
    assert_eq!(sh(&guest, "ls /proc/$$/fd; :").await, "0\n1\n2");

    assert!(!succeeds(&guest, "readlink /proc/1/fd/0 || : < /proc/1/mem").await);
    run(&guest, "for signal in TERM INT STOP KILL; do kill -$signal 1; done").await;
    assert_eq!(soon(sh(&guest, "echo alive")).await, "alive");
}

#[tokio::test]
async fn the_filter_allows_a_nested_sandbox_but_no_mount_in_it() {
    let machine = Machine::new();
    let (_, guest) = machine.boot(None).await;
    let nested = "unshare --user --pid --net --fork --mount --propagation unchanged --keep-caps";
    sh(&guest, &format!("{nested} /usr/sbin/chroot / true")).await;
    let output = run(&guest, &nested.replace("unchanged", "private true #")).await;
    assert!(output.stderr.contains("propagation: Operation not permitted"), "{output:?}");
    assert_eq!(sh(&guest, "node -p 'Object.keys(os.networkInterfaces())[0]'").await, "lo");
}
