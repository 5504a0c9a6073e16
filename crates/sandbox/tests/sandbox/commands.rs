//! Commands, attached processes and freezing.

use std::time::Duration;

use takeback_sandbox::{Closed, Command, Error, Process};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::*;

#[tokio::test]
async fn a_command_gets_its_arguments_and_reports_as_a_shell_would() {
    let machine = Machine::new();
    let (_, guest) = machine.boot(None).await;
    let script = r#"echo "$0 $GREETING $PWD"; echo oops >&2; exit 3"#;
    let command = Command::new(["sh", "-c", script, "$(页面)"]).env("GREETING", "a b").cwd("/data");
    let output = guest.exec(command, PATIENCE, 100).await.unwrap();
    assert_eq!((output.exit_code, &*output.stdout, &*output.stderr), (3, "$(页面) a b /data\n", "oops\n"));
    assert!(!output.timed_out && !output.truncated);

    for (command, code, complaint) in [
        (Command::shell("kill -9 $$"), 137, ""),
        (Command::new(["no-such-program"]), 127, "no-such-program"),
        (Command::new(["true"]).cwd("/nowhere"), 126, "/nowhere"),
        (Command::new(["a\0b"]), 126, "nul"),
        (Command::new([""; 0]), 126, "empty"),
    ] {
        let output = guest.exec(command, PATIENCE, 100).await.unwrap();
        assert!(output.exit_code == code && output.stderr.contains(complaint), "{output:?}");
    }
}

#[tokio::test]
async fn long_output_keeps_its_start_and_end() {
    let machine = Machine::new();
    let (_, guest) = machine.boot(None).await;
    let output = guest.exec(Command::shell("seq 200000"), PATIENCE, 1000).await.unwrap();
    assert!(output.truncated && output.stdout.len() <= 1000);
    assert!(output.stdout.starts_with("1\n2\n") && output.stdout.ends_with("\n200000\n"));
}

#[tokio::test]
async fn a_time_out_kills_the_process_group_of_an_endless_printer() {
    let machine = Machine::new();
    let (_, guest) = machine.boot(None).await;
    let sleeper = Sleeper::new();
    let command = Command::shell(format!("{} & yes", sleeper.script()));
    let output = soon(guest.exec(command, Duration::from_millis(500), 100)).await.unwrap();
    assert!(output.timed_out && output.exit_code == 124 && output.stdout.len() <= 100, "{output:?}");
    eventually(async || !sleeper.exists()).await;
}

#[tokio::test]
async fn giving_up_on_a_command_kills_it() {
    let machine = Machine::new();
    let (_, guest) = machine.boot(None).await;
    let sleeper = Sleeper::new();
    tokio::select! {
        output = guest.exec(Command::shell(sleeper.script()), Duration::MAX, 0) => panic!("{output:?}"),
        () = eventually(async || sleeper.exists()) => {}
    }
    eventually(async || !sleeper.exists()).await;
}

#[tokio::test]
async fn a_detached_child_holds_nothing_up_keeps_printing_and_is_reaped() {
    let machine = Machine::new();
    let (_, guest) = machine.boot(None).await;
    let script = "(until [ -e go ]; do sleep 0.01; done; seq 100000 && touch printed) & echo $!";
    let pid = sh(&guest, script).await;
    sh(&guest, &format!("touch go; while [ -e /proc/{pid} ]; do sleep 0.01; done; test -e printed")).await;
}

#[tokio::test]
async fn a_process_talks_over_its_pipes_until_stdin_is_dropped() {
    let machine = Machine::new();
    let (_, guest) = machine.boot(None).await;
    let process = guest.spawn(Command::shell("cat; seq 100000 >&2; exit 7")).await.unwrap();
    let Process { mut stdin, mut stdout, handle } = process;
    let sent: Vec<u8> = (0..3_000_000_u32).map(|n| (n % 251) as u8).collect();
    let mut received = Vec::new();
    let write = async {
        stdin.write_all(&sent).await.unwrap();
        drop(stdin);
    };
    soon(async { tokio::join!(write, stdout.read_to_end(&mut received)) }).await.1.unwrap();
    assert!(received == sent);
    assert_eq!(handle.wait().await.unwrap(), 7);
    let tail = handle.stderr_tail();
    assert!(tail.ends_with("\n100000\n") && tail.len() < 10_000);

    let missing = guest.spawn(Command::new(["no-such-agent"])).await.err();
    assert!(matches!(missing, Some(Error::Refused(why)) if why.contains("no-such-agent")));
}

#[tokio::test]
async fn killing_or_dropping_a_process_ends_its_descendants_and_no_others() {
    let machine = Machine::new();
    let (_, guest) = machine.boot(None).await;
    let bystander = Sleeper::new();
    sh(&guest, &bystander.detach()).await;
    for by_drop in [true, false] {
        let (daemon, disguised) = (Sleeper::new(), Sleeper::new());
        let script = format!("{}; env -i setsid {} & wait", daemon.detach(), disguised.script());
        let process = guest.spawn(Command::shell(script)).await.unwrap();
        eventually(async || daemon.exists() && disguised.exists()).await;
        if by_drop {
            drop(process);
            eventually(async || !daemon.exists() && !disguised.exists()).await;
        } else {
            guest.freeze().await.unwrap();
            soon(process.handle.kill()).await;
            assert!(!daemon.exists() && !disguised.exists());
            assert_eq!(process.handle.wait().await.unwrap(), 137);
        }
    }
    assert!(bystander.exists());
}

#[tokio::test]
async fn freezes_are_counted_and_hold_back_new_commands_and_time_outs() {
    let machine = Machine::new();
    let (id, guest) = machine.boot(None).await;
    let (daemon, app) = (Sleeper::new(), machine.disk(&id).join("app"));
    sh(&guest, &daemon.detach()).await;
    let timeout = Duration::from_secs(4);
    let waiting =
        guest.exec(Command::shell("touch began; until [ -e late ]; do sleep 0.01; done"), timeout, 0);
    let freeze_past_the_time_out = async {
        eventually(async || app.join("began").exists()).await;
        guest.freeze().await.unwrap();
        guest.freeze().await.unwrap();
        eventually(async || daemon.state() == Some('T')).await;
        let thaw = async {
            guest.thaw().await.unwrap();
            // Here the passing of time is the thing under test.
            tokio::time::sleep(timeout).await;
            assert!(daemon.state() == Some('T') && !app.join("late").exists());
            guest.thaw().await.unwrap();
        };
        tokio::join!(sh(&guest, "touch late"), thaw);
    };
    assert_eq!(tokio::join!(waiting, freeze_past_the_time_out).0.unwrap().exit_code, 0);
    eventually(async || daemon.state() == Some('S')).await;
}

#[tokio::test]
async fn all_that_waits_on_a_sandbox_fails_when_it_ends() {
    let machine = Machine::new();
    let (id, guest) = machine.boot(None).await;
    let mut process = guest.spawn(Command::new(["cat"])).await.unwrap();
    let waiting = guest.exec(Command::new(["sleep", "1000"]), Duration::MAX, 0);
    let (output, stopped) = soon(async { tokio::join!(waiting, machine.backend.stop(&id)) }).await;
    stopped.unwrap();
    assert!(matches!(output, Err(Error::Closed(Closed::ConnectionLost))), "{output:?}");
    assert!(process.stdout.read(&mut [0]).await.is_err());
    assert!(process.handle.wait().await.is_err() && guest.freeze().await.is_err() && guest.is_closed());
    soon(process.handle.kill()).await;
}
