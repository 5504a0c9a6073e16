//! The files that an app gets with its server, and those that the other services' files import.

use takeback_app::Scaffold;

use crate::web::template_files;

pub const SERVER_FILES: Scaffold = Scaffold {
    packages: &["hono", "@hono/node-server", "@types/node"],
    files: template_files!("server": "package.json", "server/api.ts", "server/main.ts", "server/vite.config.ts", "server/with-services.ts"),
};

pub const ACCESS_FILES: Scaffold =
    Scaffold { packages: &[], files: template_files!("access": "server/services/access.ts") };

/// The template has these, but an older one had not.
pub const KIT_FILES: Scaffold = Scaffold {
    packages: &["@tanstack/react-query", "lucide-react", "radix-ui", "sonner", "tailwindcss"],
    files: template_files!("react":
        "src/kit/api.ts", "src/kit/Button.tsx", "src/kit/Dialog.tsx", "src/kit/fields.tsx", "src/kit/Form.tsx",
        "src/kit/kit.css", "src/kit/Menu.tsx", "src/kit/notices.tsx", "src/kit/Table.tsx", "src/kit/Tabs.tsx",
        "src/kit/toast.tsx"),
};
