//! When a move restores a data store, and when it keeps it.

use takeback_app::Move;
use takeback_proto::{
    RelPath,
    api::{DataChoice, DataStore, PreviewStatus},
};
use takeback_workbench::{Expected, delete_file};

use super::{outcome, with_engine};

#[test]
fn a_change_by_hand_goes_back_only_if_the_old_code_could_not_read_it() {
    with_engine(async |rig| {
        let maker = rig.new_app().await;
        maker.app.provision_database().await.unwrap();
        let create = "CREATE TABLE todos (id serial PRIMARY KEY, text text NOT NULL); INSERT INTO todos (text) VALUES ('milk')";
        maker.turn(&format!("psql -c \"{create}\"")).await;
        let todos = async || maker.sh("psql -A -c 'SELECT * FROM todos ORDER BY id'").await;
        for (change, loss) in [
            ("INSERT INTO todos (text) VALUES ('eggs')", None),
            ("ALTER TABLE todos ADD note text DEFAULT 'soon'; CREATE TABLE tags ()", None),
            ("DELETE FROM todos WHERE id = 2", None),
            ("ALTER TABLE todos RENAME text TO title", Some("`todos.text` is gone")),
            ("UPDATE todos SET note = NULL", None),
            ("ALTER TABLE todos ALTER id TYPE bigint", Some("`todos.id` went from integer to bigint")),
            ("DROP TABLE tags", Some("`tags` is gone")),
        ] {
            let before = todos().await;
            maker.edit(&format!("date +%N >edited; psql -c \"{change}\"")).await;
            let after = todos().await;
            let undone = maker.undo().await;
            let database = outcome(&undone, DataStore::Database);
            assert_eq!(database.restored, loss.is_some(), "{change}");
            assert!(database.reason.contains(loss.unwrap_or_default()), "{database:?}");
            assert_eq!(todos().await, if loss.is_some() { before } else { after }, "{change}");
        }
    });
}

#[test]
fn the_data_folder_follows_the_rule() {
    with_engine(async |rig| {
        let maker = rig.new_app().await;
        let listing = async || maker.sh("cd /data; grep -r . | sort").await;
        maker.turn("touch code; mkdir /data/up; echo one >/data/up/a").await;
        maker.turn("echo red >colour").await;
        maker.sh("echo two >/data/up/b").await;
        assert!(!outcome(&maker.undo().await, DataStore::Files).restored);

        maker.turn("mv /data/up /data/uploads").await;
        assert!(outcome(&maker.undo().await, DataStore::Files).restored);
        assert_eq!(listing().await, "up/a:one up/b:two");
        maker.redo().await;
        maker.app.rebuild(None).await.unwrap();
        assert_eq!(listing().await, "uploads/a:one uploads/b:two");
        assert_eq!(maker.app.dev_server_settled().await, PreviewStatus::Ready);
    });
}

#[test]
fn env_files_follow_the_rule_and_stay_out_of_git() {
    with_engine(async |rig| {
        let maker = rig.new_app().await;
        let env = async || maker.sh("cat .env").await;
        maker.sh("echo typed >.env").await;
        maker.turn("echo red >colour").await;
        maker.sh("echo retyped >.env").await;
        assert!(!outcome(&maker.undo().await, DataStore::Env).restored);
        assert_eq!(env().await, "retyped");

        maker.turn("echo rewritten >.env").await;
        assert!(outcome(&maker.undo().await, DataStore::Env).restored);
        assert_eq!(env().await, "retyped");
        maker.redo().await;
        assert_eq!(env().await, "rewritten");
        maker.go(Move::Undo, DataChoice::Keep).await;
        assert_eq!(env().await, "rewritten");
        delete_file(&maker.app, RelPath::new(b".env").unwrap(), Expected::Whatever).await.unwrap();
        maker.undo().await;
        assert_eq!(env().await, "rewritten");

        let every_object = ["cat-file", "--batch", "--batch-all-objects", "--unordered"];
        let objects = crate::versions::git_of(&rig.setting, &maker.app.id.to_string(), &every_object);
        assert!(objects.contains("red") && !objects.contains("rewritten"));
    });
}
