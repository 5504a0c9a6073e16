//! The one PostgreSQL and the one SeaweedFS of a test process.

use std::{
    env, fs,
    net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::Duration,
};

use object_store::ObjectStoreExt;
use serde_json::json;
use tokio::{sync::OnceCell, time::Instant};

use super::{
    bucket::{self, ACCESS_KEY, BUCKET, SECRET_KEY},
    try_connect,
};
use crate::harness::{PATIENCE, network};

pub const ADMIN: &str = "postgres";
/// The servers' user, who owns each database and is no superuser.
pub const USER: &str = "takeback";
/// How many ports in a row `daemons.sh` takes.
const PORTS: u16 = 9;

/// PostgreSQL refuses to run as root, so both run as `nobody` in a user namespace. SeaweedFS puts sockets in `/tmp`.
const CONTAIN: &str = r#"folder=$1 weed=$2; shift
    bwrap --unshare-user --uid 65534 --gid 65534 --unshare-pid --as-pid-1 --unshare-ipc --bind / / --dev /dev \
        --tmpfs /tmp --bind "$folder" "$folder" --ro-bind "$weed" "$weed" --chdir "$folder" sh daemons.sh "$@"
    rm -rf "$folder""#;

pub struct Daemons {
    pub postgres: SocketAddr,
    pub s3: SocketAddr,
    /// They run until its stdin closes, which happens however this process ends.
    process: Child,
}

impl Daemons {
    pub async fn of_this_process(binary: &Path) -> &'static Self {
        static DAEMONS: OnceCell<Daemons> = OnceCell::const_new();
        DAEMONS.get_or_init(|| Self::start(binary)).await
    }

    async fn start(binary: &Path) -> Self {
        let (host, parent) = match network::scratch_folder() {
            Some(folder) => (network::STORE_HOST, folder),
            None => (Ipv4Addr::LOCALHOST.into(), crate::harness::scratch_folder(binary)),
        };
        let folder = tempfile::Builder::new().prefix("store").tempdir_in(parent).unwrap().keep();
        let identity = json!({
            "name": USER,
            "credentials": [{ "accessKey": ACCESS_KEY, "secretKey": SECRET_KEY }],
            "actions": (["Read", "Write", "List"].map(|action| format!("{action}:{BUCKET}"))),
        });
        fs::write(folder.join("s3.json"), json!({ "identities": [identity] }).to_string()).unwrap();
        fs::write(folder.join("daemons.sh"), include_str!("daemons.sh")).unwrap();

        let (port, log) = (free_ports(host), fs::File::create(folder.join("log")).unwrap());
        // Kept open, since the folder is deleted if they fail to start.
        let log_to_read = fs::File::open(folder.join("log")).unwrap();
        let process = Command::new("sh")
            .args(["-c", CONTAIN, "sh"])
            .args([&folder, &find_weed()])
            .args([host.to_string(), port.to_string()])
            .env_clear()
            .env("PATH", path_with_postgres())
            .stdin(Stdio::piped())
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            // Out of Ctrl-C's reach, so that it goes on to delete the folder.
            .process_group(0)
            .spawn()
            .unwrap();

        let mut daemons = Self { postgres: (host, port).into(), s3: (host, port + 1).into(), process };
        let deadline = Instant::now() + PATIENCE;
        while daemons.set_up((host, port + 2).into()).await.is_none() {
            if Instant::now() > deadline || daemons.process.try_wait().unwrap().is_some() {
                panic!(
                    "PostgreSQL and SeaweedFS did not start:\n{}",
                    std::io::read_to_string(log_to_read).unwrap()
                );
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        daemons
    }

    /// Makes the bucket and the user. `None` while either server is still starting.
    async fn set_up(&self, filer: SocketAddr) -> Option<()> {
        // The keys may not make a bucket, so that a server's wrong bucket name is an error, as it is on AWS.
        bucket::http_client().post(format!("http://{filer}/buckets/{BUCKET}/")).send().await.ok()?;
        // SeaweedFS takes one object at once, and the next only when it has been up for 15 seconds.
        for key in ["first", "second"] {
            bucket::open(self.s3).put(&key.into(), "ready".into()).await.ok()?;
        }
        let admin = try_connect(self.postgres, ADMIN, "postgres").await?;
        admin.batch_execute(&format!("CREATE USER {USER}")).await.ok()
    }
}

/// The first of a run of free ports. They lie below those that the kernel hands out, so that nothing takes one
/// before the daemons do.
fn free_ports(host: IpAddr) -> u16 {
    let are_free = |first: &u16| (*first..first + PORTS).all(|port| TcpListener::bind((host, port)).is_ok());
    (0..100).map(|_| fastrand::u16(1_200..3_200) * 10).find(are_free).expect("some ports are free")
}

fn find_weed() -> PathBuf {
    let tools = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools/seaweedfs/bin");
    let path = env::var_os("PATH").unwrap_or_default();
    let mut folders = [tools].into_iter().chain(env::split_paths(&path));
    let found = folders.find_map(|folder| folder.join("weed").canonicalize().ok());
    found.expect("SeaweedFS's `weed` is missing. Run ./check, which installs it")
}

/// Debian keeps PostgreSQL's server programs off the `PATH`.
fn path_with_postgres() -> String {
    let installed = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten().map(|it| it.path());
    format!("{}/bin:{}", installed.max().unwrap_or_default().display(), env::var("PATH").unwrap())
}
