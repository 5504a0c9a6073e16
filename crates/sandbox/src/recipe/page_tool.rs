//! Recognising the tools that serve pages, such as Vite and Next.js, in a package.json script.

/// If the script's last command is a known tool that serves pages, the flags that make it listen on the
/// preview's port.
pub fn page_tool(script: &str) -> Option<&'static str> {
    // Flags are added at the end, so they reach the script's last command.
    let last = script.rsplit(['&', ';', '|']).next().unwrap_or_default();
    let mut words = last
        .split_whitespace()
        .filter(|word| !word.contains('=') && !["cross-env", "npx", "bunx", "--bun"].contains(word));
    Some(match (words.next()?, words.next()) {
        // A library that rebuilds itself.
        (_, Some("build")) => return None,
        ("vite", _) => "--host 127.0.0.1 --port $PORT --strictPort",
        ("next", _) => "--hostname 127.0.0.1 --port $PORT",
        ("astro" | "ng" | "nuxi" | "nuxt" | "parcel" | "react-router" | "vue-cli-service" | "webpack", _) => {
            "--host 127.0.0.1 --port $PORT"
        }
        // These read `$PORT`, and need no flags.
        ("craco" | "react-scripts" | "remix", _) => "",
        _ => return None,
    })
}
