//! The variables that an app's own programs run with.

use super::App;
use crate::data::database;

impl App {
    pub(crate) fn environment(&self) -> Vec<(String, String)> {
        let database = if self.record().data.has_database { database::variables() } else { Vec::new() };
        [self.vault.variables(), self.mailroom.variables(), database].concat()
    }
}
