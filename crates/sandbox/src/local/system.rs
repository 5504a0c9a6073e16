//! The read-only part of every sandbox: our binary, Node, Chromium, certificates and a small `/etc`.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use takeback_proto::guest::layout::{self, USER_ID};
use url::Url;

use super::bwrap::{Invocation, is_system};
use super::chromium::Chromium;
use super::node::Node;
use super::{LocalConfig, folders, postgres};
use crate::error::Context;
use crate::host::{CERTIFICATES, npm_registry};
use crate::{Error, Result};

/// What programs need of the host's `/etc`. None of it is secret.
const HOST_ETC: [&str; 15] = [
    "/etc/alternatives",
    "/etc/ca-certificates/extracted",
    "/etc/chromium/chromium.conf",
    "/etc/chromium.d",
    "/etc/fonts",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/os-release",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
    "/etc/protocols",
    "/etc/services",
    "/etc/ssl/cert.pem",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
];

const BINARY: &str = "takeback";

pub struct System {
    /// Holds the binary and the files that we write for sandboxes.
    folder: PathBuf,
    binary_path: PathBuf,
    node: Node,
    chromium: Option<Chromium>,
    registry: Option<Url>,
    files: Mutex<Files>,
}

struct Files {
    /// Kept open, so that a rebuild or an upgrade can't change what this server's sandboxes run.
    binary: File,
    written: bool,
}

impl System {
    pub fn new(config: &LocalConfig, node: Node) -> Result<Self> {
        if is_system(&config.sandboxes_dir) {
            return Err(Error::Unavailable {
                problem: format!("Every app could read {}.", config.sandboxes_dir.display()),
                fix: "Choose a data folder outside /usr.".into(),
            });
        }
        let binary = File::open(&config.binary).context("open", &config.binary)?;
        Ok(Self {
            folder: config.sandboxes_dir.join(".system"),
            binary_path: config.binary.clone(),
            node,
            chromium: Chromium::find().ok(),
            registry: npm_registry(),
            files: Mutex::new(Files { binary, written: false }),
        })
    }

    pub fn mount(&self, bwrap: &mut Invocation) -> Result<()> {
        self.write_files()?;
        bwrap.path("--ro-bind", self.folder.join(BINARY), layout::BINARY);
        for path in HOST_ETC {
            bwrap.path("--ro-bind-try", path, path);
        }
        for (name, _) in own_etc() {
            bwrap.path("--ro-bind", self.folder.join(name), format!("/etc/{name}"));
        }
        for (name, variables) in CERTIFICATES.iter().filter(|(name, _)| self.folder.join(name).exists()) {
            let place = format!("/opt/takeback/certificates/{name}.pem");
            bwrap.path("--ro-bind", self.folder.join(name), &place);
            for variable in *variables {
                bwrap.env(variable, &place);
            }
        }
        if let Some(registry) = &self.registry {
            bwrap.env("npm_config_registry", registry.as_str());
        }
        self.node.mount(bwrap, postgres::programs().ok().as_deref());
        if let Some(chromium) = &self.chromium {
            chromium.mount(bwrap);
        }
        Ok(())
    }

    /// Writes the files once, and again if somebody has deleted them.
    fn write_files(&self) -> Result<()> {
        let mut files = self.files.lock();
        let binary = self.folder.join(BINARY);
        if files.written && binary.exists() {
            return Ok(());
        }
        files.written = false;
        folders::remove(&self.folder)?;
        folders::private(&self.folder)?;
        let certificates = CERTIFICATES
            .into_iter()
            .filter_map(|(name, _)| Some((name, fs::read(std::env::var_os(name)?).ok()?)));
        for (name, contents) in
            own_etc().map(|(name, text)| (name, text.into())).into_iter().chain(certificates)
        {
            let path = self.folder.join(name);
            fs::write(&path, contents).context("write", &path)?;
        }
        link_or_copy(&mut files.binary, &self.binary_path, &binary)
            .context("copy the program to", &binary)?;
        files.written = true;
        Ok(())
    }
}

fn own_etc() -> [(&'static str, String); 4] {
    let passwd = format!(
        "app:x:{USER_ID}:{USER_ID}::{}:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n",
        layout::HOME
    );
    [
        ("passwd", passwd),
        ("group", format!("app:x:{USER_ID}:\nnogroup:x:65534:\n")),
        ("hosts", "127.0.0.1 localhost sandbox\n::1 ip6-localhost\n".into()),
        ("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n".into()),
    ]
}

/// Hard-links or copies an open file to `name`, because only a file with a path can be bind-mounted.
fn link_or_copy(file: &mut File, opened_at: &Path, name: &Path) -> io::Result<()> {
    let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
    if fs::hard_link(opened_at, name).is_ok() {
        if identity(name.symlink_metadata()?) == identity(file.metadata()?) {
            return Ok(());
        }
        fs::remove_file(name)?;
    }
    let mut copy = File::create_new(name)?;
    file.rewind()?;
    io::copy(file, &mut copy)?;
    copy.set_permissions(file.metadata()?.permissions())
}
