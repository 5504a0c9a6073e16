//! A private network, in which each server has a namespace of its own and links that a test can cut.
//!
//! The test first runs itself again in new user, network, mount and pid namespaces. So it needs no root, it changes
//! nothing in the machine's network, and everything that it started ends with it.

use std::{
    env,
    net::{IpAddr, Ipv4Addr},
    path::{Path, PathBuf},
    process::Command,
};

use super::Server;

/// Set in the second run. It names a folder that the first run deletes afterwards.
const SCRATCH_VARIABLE: &str = "TEST_PRIVATE_NETWORK";

/// How many namespaces there are for servers.
pub const HOSTS: usize = 3;

/// The test's own address, as the servers see it. The scripted model listens there.
pub const TEST_HOST: IpAddr = IpAddr::V4(Ipv4Addr::new(10, Link::Clients as u8, 0, 254));
pub const STORE_HOST: IpAddr = IpAddr::V4(Ipv4Addr::new(10, Link::Store as u8, 0, 254));

/// Each server has one link to each of three bridges. The number is the second byte of the addresses there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    /// To the test's clients and the model.
    Clients = 1,
    /// To PostgreSQL and S3.
    Store = 2,
    /// To the other servers.
    Peers = 3,
}

impl Link {
    pub const ALL: [Self; 3] = [Self::Clients, Self::Store, Self::Peers];
}

/// `None` unless this process is in a private network.
pub(super) fn scratch_folder() -> Option<PathBuf> {
    env::var_os(SCRATCH_VARIABLE).map(PathBuf::from)
}

/// Proof that this process is in a private network, whose bridges are up.
pub struct Network(());

impl Network {
    /// For a test: see [`Self::enter`].
    pub async fn enter_in_test(binary: &str) -> Option<Self> {
        let name = std::thread::current().name().expect("a test's thread has its name").to_owned();
        Self::enter(binary, [&name, "--exact", "--include-ignored", "--nocapture"].map(String::from).into())
            .await
    }

    /// Runs this program again in a private network, with these arguments. There it returns the network. Here it
    /// returns `None` once that run has succeeded, and panics if that run failed.
    pub async fn enter(binary: &str, args: Vec<String>) -> Option<Self> {
        if scratch_folder().is_some() {
            return Some(Self::create());
        }
        // The private network has no way out, so the cache is filled first.
        Server::embedded(binary).await.without_vite().await;
        let scratch = tempfile::tempdir_in(super::scratch_folder(Path::new(binary))).unwrap();
        let status = Command::new("setpriv")
            .args(["--pdeathsig", "KILL", "unshare", "--user", "--map-root-user", "--net", "--pid"])
            // The shell is pid 1, and reaps what a killed server leaves.
            .args(["--mount-proc", "--kill-child", "sh", "-c", r#""$@"; exit $?"#, "sh"])
            .arg(env::current_exe().unwrap())
            .args(args)
            .env(SCRATCH_VARIABLE, scratch.path())
            .status()
            .unwrap();
        assert!(status.success(), "the run in a private network failed. Its output is above");
        None
    }

    fn create() -> Self {
        // `ip netns` keeps its names in /run.
        run("mount -t tmpfs tmpfs /run; ip link set dev lo up");
        for link in Link::ALL.map(|link| link as u8) {
            run(&format!("ip link add name bridge{link} up type bridge"));
        }
        run(&format!("ip address add {TEST_HOST}/24 dev bridge{}", Link::Clients as u8));
        run(&format!("ip address add {STORE_HOST}/24 dev bridge{}", Link::Store as u8));
        (0..HOSTS).for_each(add_host);
        Self(())
    }

    /// Has the server start in the namespace with this index.
    pub fn place(&self, index: usize, server: &mut Server) {
        server.set("TAKEBACK_LISTEN", format!("{}:8000", address(index, Link::Peers)));
        server.wrapper = vec!["nsenter".into(), format!("--net=/run/netns/server{index}")];
    }

    /// Takes a link down at the bridge's end. Packets are lost, and no connection is told.
    pub fn cut(&self, index: usize, link: Link) {
        run(&format!("ip link set dev server{index}-{} down", link as u8));
    }

    pub fn mend(&self, index: usize, link: Link) {
        run(&format!("ip link set dev server{index}-{} up", link as u8));
    }
}

fn add_host(index: usize) {
    let name = format!("server{index}");
    run(&format!("ip netns add {name}; ip -n {name} link set dev lo up"));
    for link in Link::ALL {
        let (address, link) = (address(index, link), link as u8);
        run(&format!(
            "ip link add name {name}-{link} up master bridge{link} type veth peer name eth{link} netns {name}
             ip -n {name} address add {address}/24 dev eth{link}
             ip -n {name} link set dev eth{link} up"
        ));
    }
    // A server listens on one address, which the clients reach by their own link.
    run(&format!("ip route add {} via {}", address(index, Link::Peers), address(index, Link::Clients)));
}

fn address(index: usize, link: Link) -> Ipv4Addr {
    Ipv4Addr::new(10, link as u8, 0, index as u8 + 1)
}

fn run(script: &str) {
    // Debian leaves sbin, where `ip` is, off a user's PATH.
    let path = format!("{}:/usr/sbin:/sbin", env::var("PATH").unwrap());
    let output = Command::new("sh").args(["-ec", script]).env("PATH", path).output().unwrap();
    assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
}
