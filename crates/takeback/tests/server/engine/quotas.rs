//! The quota of running sandboxes.

use takeback_accounts::{create_user, get_account, set_quota};
use takeback_proto::{
    ErrorCode, RelPath,
    api::{AppState, Quota},
};
use takeback_workbench::{WriteOptions, write_file};

use super::with_engine;

#[test]
fn an_idle_app_makes_room_and_a_busy_one_blocks_only_commands() {
    with_engine(async |rig| {
        let engine = &rig.parts.engine;
        let user = create_user(engine, "Member").await.unwrap().0.id;
        set_quota(engine, user.clone(), Some(Quota { sandboxes: Some(1), ..Quota::default() }))
            .await
            .unwrap();
        let (first, second) = (rig.new_app_of(user.clone()).await, rig.new_app_of(user.clone()).await);
        let states = || [&first, &second].map(|maker| maker.app.describe().unwrap().state);
        first.edit("echo kept >draft.txt").await;
        second.sh("true").await;
        assert_eq!(states(), [AppState::Stopped, AppState::Running]);

        let turn = second.begin_and_hold("true").await;
        let refusal = first.try_sh("true").await.unwrap_err().for_user();
        assert_eq!(refusal.code, ErrorCode::OverQuota);
        assert!(refusal.message.contains("live sandboxes is 1"), "{refusal}");
        let path = RelPath::new(b"lent.txt").unwrap();
        write_file(&first.app, path, 5, &b"saved"[..], WriteOptions::default()).await.unwrap();
        first.undo().await;
        assert_eq!(states(), [AppState::Stopped, AppState::Running]);
        rig.new_app().await.sh("true").await;

        rig.model().release();
        second.finished(&turn).await;
        assert_eq!(first.sh("test ! -e lent.txt; cat draft.txt").await, "kept");
        assert_eq!(get_account(engine, user).await.unwrap().used.sandboxes, 1);
    });
}
