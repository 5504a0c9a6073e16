//! What a move does with work that was never saved.

use takeback_app::Move;
use takeback_proto::api::DataChoice;

use super::with_engine;

#[test]
fn hand_edits_never_block_a_move_and_are_never_lost() {
    with_engine(async |rig| {
        let maker = rig.new_app().await;
        let tree = async || {
            let find = "find . -name node_modules -prune -o -name .git -prune -o";
            maker.sh(&format!("{find} -printf '%y %m %p\\n' -type f -exec sha1sum {{}} + | sort")).await
        };
        let (one, two) = (maker.edit("echo 1 >f").await, maker.edit("echo 2 >f").await);
        maker.sh("echo mine >f; echo new >g").await;
        let mine = tree().await;
        let undone = maker.undo().await;
        assert_eq!((undone.head, maker.sh("cat f; test ! -e g").await), (one, "1".into()));

        maker.sh("echo stray >s").await;
        assert_eq!(maker.redo().await.head, two);
        maker.go(Move::Revert(undone.saved.unwrap()), DataChoice::Auto).await;
        assert_eq!(tree().await, mine);

        maker.sh("echo before >h").await;
        maker.turn("echo after >h").await;
        maker.undo().await;
        assert_eq!(maker.sh("cat h").await, "before");
        assert!(!maker.app.save_version(None).await.unwrap().created);
    });
}
