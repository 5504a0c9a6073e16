//! The files that an app gets with email.

use takeback_app::Scaffold;

use crate::{server::scaffold::SERVER_FILES, web::template_files};

pub const EMAIL_FILES: &[Scaffold] =
    &[SERVER_FILES, Scaffold { packages: &[], files: template_files!("mail": "server/mail.ts") }];
