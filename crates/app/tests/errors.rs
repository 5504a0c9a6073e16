//! No crate's error may tell a user about the host.

use std::io;

use takeback_error::Error;
use takeback_history::Error as HistoryError;
use takeback_proto::guest::files::FileError;
use takeback_record::RecordError;
use takeback_sandbox::Error as SandboxError;

#[test]
fn a_user_is_told_nothing_of_the_host() {
    let denied = || io::Error::from_raw_os_error(13);
    let no_table = rusqlite::Connection::open_in_memory().unwrap().execute("DELETE FROM hidden", ());
    let errors: [Error; 8] = [
        Error::io("/hidden/takeback.db")(denied()),
        RecordError::from(no_table.unwrap_err()).into(),
        HistoryError::Git { command: "fsck".into(), message: "hidden".into() }.into(),
        HistoryError::Corrupt { sha: takeback_proto::Sha([0; 20]), reason: "hidden".into() }.into(),
        SandboxError::Start("bwrap: unknown option --hidden".into()).into(),
        SandboxError::Host { action: "create /hidden".into(), source: denied() }.into(),
        Error::files(io::Error::other("hidden")),
        Error::setup("Choose another folder than /hidden with --data-dir."),
    ];
    for error in errors {
        let told = error.for_user().message;
        assert!(error.to_string().contains("hidden"), "{error}");
        assert!(!told.contains("hidden") && told.contains("under reference"), "{told}");
    }
    let in_app = Error::files(io::Error::other(FileError::Io(format!("notes.txt: {}", denied()))));
    assert!(in_app.for_user().message.ends_with("notes.txt: Permission denied."));
}
