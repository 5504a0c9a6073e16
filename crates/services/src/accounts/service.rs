//! What the accounts service declares.

use takeback_api::Routes;
use takeback_app::{Offer, Scaffold, Service, Stored, Variable};
use takeback_error::Result;

use super::routes::api_routes;
use crate::{
    server::scaffold::{ACCESS_FILES, KIT_FILES},
    web::{Context, WebService, template_files},
};

const ACCOUNTS_FILES: Scaffold = Scaffold {
    packages: &["better-auth", "zod", "drizzle-kit"],
    files: template_files!("accounts":
        "journeys/as-admin.json", "journeys/as-member.json",
        "server/services/accounts/auth.ts", "server/services/accounts/routes.ts", "server/services/accounts/tickets.ts",
        "src/db/accounts.ts", "src/db/migrations/0000_accounts.sql",
        "src/kit/accounts/AccountMenu.tsx", "src/kit/accounts/SignedIn.tsx", "src/kit/accounts/SignIn.tsx",
        "src/kit/accounts/user.ts"),
};

pub struct AccountsService;

impl Service for AccountsService {
    fn offer(&self) -> Option<&'static Offer> {
        Some(&Offer {
            name: "accounts",
            title: "Add accounts",
            description: "People sign up and in, and each has their own data. You are the admin.",
            tool: "provision_accounts",
            tool_description: "Give the app sign-up, sign-in, password reset, roles and an admin, with ready forms. Never write sign-in by hand.",
            needs: &["server", "database", "email"],
            files: &[ACCESS_FILES, KIT_FILES, ACCOUNTS_FILES],
            sign: "server/services/accounts/routes.ts",
            recipe: include_str!("instructions.md"),
        })
    }

    /// A fork and a published copy each have a secret of their own, so no sign-in passes from one to another.
    fn environment(&self, stored: &Stored) -> Result<Vec<Variable>> {
        Ok(Vec::from_iter(self.is_set_up(stored)?.then(|| stored.key("TAKEBACK_AUTH_SECRET"))))
    }
}

impl WebService for AccountsService {
    fn routes(&self) -> Routes<Context> {
        api_routes()
    }
}
