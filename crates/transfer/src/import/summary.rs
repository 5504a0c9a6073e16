//! The message that ends an import: what was found, what was mended, and what the app still needs.

use takeback_sandbox::{Recipe, SourceTree, program, split};

use super::{
    imported::name_first_few,
    placeholders,
    usage::{Usage, is_public},
};

/// Each builder's name, a text that its exports have in package.json or README.md, and a file that they have.
const BUILDERS: [(&str, &str, &str); 7] = [
    ("Bolt", "", ".bolt/config.json"),
    ("Lovable", "lovable", ".lovable/project.json"),
    ("Dyad", "@dyad-sh/", "AI_RULES.md"),
    ("Replit", "@replit/", ".replit"),
    ("Figma Make", "figma.com/design", "src/components/figma/ImageWithFallback.tsx"),
    ("Google AI Studio", "ai.studio", ""),
    ("v0", "v0-project", ""),
];

/// A package is described by the first of these that it depends on.
const FRAMEWORKS: [(&str, &str); 14] = [
    ("next", "Next.js"),
    ("@tanstack/react-start", "TanStack Start"),
    ("astro", "Astro"),
    ("@sveltejs/kit", "SvelteKit"),
    ("nuxt", "Nuxt"),
    ("@angular/core", "Angular"),
    ("expo", "Expo"),
    ("express", "Express"),
    ("svelte", "Svelte"),
    ("vue", "Vue"),
    ("react", "React"),
    ("hono", "Hono"),
    ("fastify", "Fastify"),
    ("vite", "Vite"),
];

const GEMINI: &[&str] = &["@google/genai", "@google/generative-ai", "@ai-sdk/google"];
/// Each outside service, with the packages through which an app uses it.
const SERVICES: [(&str, &[&str]); 16] = [
    ("Supabase", &["@supabase", "@jsr/supabase__supabase-js"]),
    ("Firebase", &["firebase", "firebase-admin"]),
    ("Gemini", GEMINI),
    ("OpenAI", &["openai", "@ai-sdk/openai"]),
    ("Anthropic", &["@anthropic-ai/sdk", "@ai-sdk/anthropic"]),
    ("Stripe", &["stripe", "@stripe"]),
    ("Clerk", &["@clerk"]),
    ("Convex", &["convex"]),
    ("MongoDB", &["mongodb", "mongoose"]),
    ("MySQL", &["mysql", "mysql2"]),
    ("Redis", &["redis", "ioredis", "@upstash/redis"]),
    ("Vercel's storage", &["@vercel/blob", "@vercel/kv", "@vercel/postgres"]),
    ("Google Cloud Storage", &["@google-cloud/storage"]),
    ("SendGrid", &["@sendgrid/mail"]),
    ("Resend", &["resend"]),
    ("Twilio", &["twilio"]),
];

const OTHER_LANGUAGES: [(&str, &str); 6] = [
    ("requirements.txt", "Python"),
    ("pyproject.toml", "Python"),
    ("go.mod", "Go"),
    ("composer.json", "PHP"),
    ("pom.xml", "Java"),
    ("Gemfile", "Ruby"),
];

pub(crate) struct Summary<'a> {
    pub files: &'a SourceTree<'a>,
    pub recipe: &'a Recipe,
    pub usage: &'a Usage,
    pub has_database: bool,
    /// Each is a sentence without its full stop.
    pub mended: Vec<&'a str>,
    /// Whatever did not come along as it was.
    pub notices: Vec<String>,
}

impl Summary<'_> {
    pub fn text(&self) -> String {
        let section = |heading: &str, lines: Vec<String>| {
            let items: String = lines.iter().map(|line| format!("\n• {line}")).collect();
            (!lines.is_empty()).then(|| format!("{heading}{items}"))
        };
        let mended = self.mended.iter().map(|message| format!("{message}.")).collect();
        let needs = section("Still needs:", self.needs())
            .unwrap_or("No need of a key or an outside service was found.".into());
        let parts = [
            Some(self.findings()),
            section("Mended:", mended),
            Some(needs),
            section("Also:", self.notices.clone()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }

    fn findings(&self) -> String {
        let (files, layout) = (self.files, &self.recipe.layout);
        let place = |folder: &str| if folder.is_empty() { String::new() } else { format!(" in {folder}/") };
        if layout.is_plain {
            return format!("Found: plain HTML{}, which needs no build.", place(&layout.app));
        } else if !files.has(&layout.in_app("package.json")) {
            return "Found: no package.json and no HTML page, so there is nothing to preview yet.".into();
        }
        let framework = |folder: &str| {
            let package = files.package(folder);
            FRAMEWORKS.iter().find(|(name, _)| package.depends_on(&[name])).map_or("Node.js", |found| found.1)
        };
        let about = [layout.in_app("package.json"), "README.md".into()]
            .map(|path| files.text(&path).unwrap_or_default());
        let builder = BUILDERS.iter().find(|(_, sign, file)| {
            files.has(&layout.in_app(file))
                || !sign.is_empty() && about.iter().any(|text| text.contains(sign))
        });
        let mut found = format!("Found: an app made with {}{}", framework(&layout.app), place(&layout.app));
        found.extend(builder.map(|(name, ..)| format!(", from {name}")));
        found.extend(
            layout
                .server
                .as_ref()
                .map(|folder| format!(", and a server made with {}{}", framework(folder), place(folder))),
        );
        found += &format!(". Its packages are installed with {}.", program(self.recipe.manager));
        if self.has_database {
            found += " It uses PostgreSQL, so it has a new, empty database here.";
        }
        found
    }

    fn needs(&self) -> Vec<String> {
        let (usage, mut needs) = (self.usage, Vec::new());
        let services: Vec<_> = SERVICES.iter().filter(|it| usage.imports_any(it.1)).map(|it| it.0).collect();
        if !services.is_empty() {
            needs.push(format!(
                "Outside services: {}. Undo does not reach what they store.",
                services.join(", ")
            ));
        }
        if !usage.replit_sign_in.is_empty() {
            needs.push(
                "Another way to sign in: Replit's works only on Replit. Ask the agent to replace it.".into(),
            );
        }
        let mut unset: Vec<_> = usage.unset.iter().map(String::as_str).collect();
        unset.retain(|name| {
            !name.starts_with("REPLIT_")
                && !(self.has_database && (*name == "DATABASE_URL" || name.starts_with("PG")))
        });
        if placeholders::gemini_key_is_in_page(self.files, &self.recipe.layout) && usage.imports_any(GEMINI) {
            unset.retain(|name| !["API_KEY", "GEMINI_API_KEY"].contains(name));
            if usage.env.get("GEMINI_API_KEY").is_none_or(|key| key == placeholders::KEY) {
                needs.push("A Gemini key, as GEMINI_API_KEY in its .env file. The page holds it, so visitors can read it.".into());
            }
        }
        let (public, private): (Vec<_>, Vec<_>) = unset.into_iter().partition(|name| is_public(name));
        for (names, place) in [(public, "in its .env file"), (private, "as secrets")] {
            if !names.is_empty() {
                needs.push(format!(
                    "Variables that are not set: {}. Add them {place}.",
                    name_first_few(&names)
                ));
            }
        }
        let only_in_env: Vec<_> = usage
            .required
            .iter()
            .filter(|name| usage.env.contains_key(*name) && !name.starts_with("REPLIT_"))
            .collect();
        if !only_in_env.is_empty() {
            needs.push(format!(
                "Secrets for its published server, which gets no .env file: {}.",
                name_first_few(&only_in_env)
            ));
        }
        if self.has_database && self.recipe.schema.is_none() && !self.files.has("src/db/migrate.js") {
            needs.push(
                "Its tables, unless it makes them as it starts: no schema was found. Ask the agent for one."
                    .into(),
            );
        }
        if self.has_database && usage.env.contains_key("DATABASE_URL") {
            needs.push(
                "Its rows: the DATABASE_URL in its .env file is not used, and nothing was copied from there."
                    .into(),
            );
        }

        let mut assets: Vec<_> = usage.asset_hosts.iter().map(String::as_str).collect();
        assets.extend(usage.imports_any(&["next/font/google"]).then_some("Google Fonts"));
        let is_local = |host: &&String| host.starts_with("localhost") || host.starts_with("127.0.0.1");
        let (local, remote): (Vec<_>, Vec<_>) = usage.api_hosts.iter().partition(is_local);
        if !assets.is_empty() {
            needs.push(format!(
                "The internet, for scripts, styles or fonts from {}.",
                name_first_few(&assets)
            ));
        }
        if !remote.is_empty() {
            needs.push(format!("The internet, for requests to {}.", name_first_few(&remote)));
        }
        if !local.is_empty() {
            needs.push(format!(
                "Another address for {}: in a browser, that is the visitor's own computer. Ask the agent to send those \
                 requests to the app's own address.",
                name_first_few(&local)
            ));
        }
        let language = |path: &str| {
            OTHER_LANGUAGES.iter().find(|it| it.0 == split(path).1).map(|it| (it.1, path.to_owned()))
        };
        if let Some((language, path)) =
            self.files.paths().filter(|path| path.matches('/').count() <= 1).find_map(language)
        {
            needs.push(format!("Somewhere to run its {language} part ({path}): only JavaScript runs here."));
        }
        needs
    }
}
