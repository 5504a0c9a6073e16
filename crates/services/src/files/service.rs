//! What the files service declares.

use takeback_api::Routes;
use takeback_app::{Offer, Scaffold, Service};

use super::routes::api_routes;
use crate::{
    server::scaffold::ACCESS_FILES,
    web::{Context, WebService, template_files},
};

const UPLOAD_FILES: Scaffold = Scaffold {
    packages: &[],
    files: template_files!("files":
        "package.json", "server/services/files/routes.ts", "server/services/files/store.ts",
        "server/services/files/upload.ts"),
};

pub struct FilesService;

impl Service for FilesService {
    fn offer(&self) -> Option<&'static Offer> {
        Some(&Offer {
            name: "files",
            title: "Add uploads",
            description: "People send photos and documents, which are private or public.",
            tool: "provision_files",
            tool_description: "Give the app uploads, with limits, private or public files and resized pictures. Never write upload code by hand.",
            needs: &["server"],
            files: &[ACCESS_FILES, UPLOAD_FILES],
            sign: "server/services/files/routes.ts",
            recipe: include_str!("instructions.md"),
        })
    }
}

impl WebService for FilesService {
    fn routes(&self) -> Routes<Context> {
        api_routes()
    }
}
