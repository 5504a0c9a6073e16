//! Builds the page, so that the binary never embeds a stale one or none.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, exit},
};

fn main() {
    let root = Path::new(&env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it")).join("../..");
    let web = root.join("web");
    for source in ["src", "public", "index.html", "package-lock.json", "vite.config.ts", "../templates"] {
        println!("cargo::rerun-if-changed={}", web.join(source).display());
    }

    let modified = |file: &str| fs::metadata(web.join(file)).and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        npm(&root, &["ci", "--include=dev", "--no-audit", "--no-fund"]);
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("web");
    npm(&root, &["run", "build", "--", "--emptyOutDir", "--outDir", &out.to_string_lossy()]);
}

fn npm(root: &Path, args: &[&str]) {
    // `./run` puts a Node there when the system's is too old.
    let own_node = root.join(".tools/node/bin");
    let path = env::join_paths(
        [own_node].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap_or_default())),
    );
    let mut npm = Command::new("npm");
    npm.args(args).current_dir(root.join("web")).env("PATH", path.unwrap_or_default()).env_remove("NODE_ENV");
    if !npm.status().is_ok_and(|status| status.success()) {
        eprintln!(
            "`npm {}` failed in web/. The page needs Node 20.19 or later; ./run installs it.",
            args.join(" ")
        );
        exit(1);
    }
}
