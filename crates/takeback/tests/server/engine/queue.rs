//! The prompts that wait behind a running turn.

use takeback_proto::api::{Turn, TurnStatus};
use takeback_testkit::model::Reply;
use takeback_turn::{list_queue, list_turns};

use super::with_engine;

fn described(turns: &[Turn]) -> Vec<String> {
    turns.iter().map(|turn| format!("{}: {:?}", turn.prompt, turn.status)).collect()
}

#[test]
fn queued_prompts_run_in_order_and_are_held_after_a_stop_or_a_failure() {
    with_engine(async |rig| {
        let (maker, model) = (rig.new_app().await, rig.model());
        let queue = async || described(&list_queue(&maker.app).await.unwrap().turns);
        let resume = async || rig.parts.turns.resume_queue(&maker.app).await.unwrap();
        model.otherwise(Reply::text("Done."));
        maker.begin_and_hold("touch a").await;
        let sent = [maker.send("b").await, maker.send("dropped").await, maker.send("c").await];
        assert_eq!(described(&sent), ["b: Queued", "dropped: Queued", "c: Queued"]);
        assert_eq!(maker.cancel(&sent[1]).await.status, TurnStatus::Cancelled);
        assert_eq!(queue().await, ["b: Queued", "c: Queued"]);
        model.release();
        assert_eq!(maker.finished(&sent[2]).await.base, maker.head());
        assert_eq!(model.last_request().user_texts(), ["run touch a", "b", "c"]);

        let stopped = maker.begin_and_hold("touch d").await;
        let (fails, last) = (maker.send("e").await, maker.send("f").await);
        maker.cancel(&stopped).await;
        assert_eq!(queue().await, ["e: Held", "f: Held"]);
        maker.finished(&maker.send("first this").await).await;

        model.queue([Reply::error(400, "No.")]);
        resume().await;
        maker.finished(&fails).await;
        assert_eq!(maker.finished(&last).await.status, TurnStatus::Held);
        resume().await;
        maker.finished(&last).await;
        assert_eq!(
            described(&list_turns(&maker.app, None, None).await.unwrap().turns)[3..],
            ["run touch d: Cancelled", "first this: Unchanged", "e: Failed", "f: Unchanged"]
        );
    });
}
