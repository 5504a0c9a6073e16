//! The files that an app gets with email.

use takeback_app::Scaffold;

use crate::web::template_files;

pub const EMAIL_FILES: Scaffold =
    Scaffold { packages: &[], files: template_files!("mail": "server/mail.ts") };
