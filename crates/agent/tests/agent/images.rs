//! Images that are too large, too many or not taken at all.

use agent_client_protocol::v1::schema::{ContentBlock, ImageContent};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use takeback_testkit::model::{Reply, image_size, png};

use crate::harness::{PNG, Shown, World, assert_has, in_every_dialect};

async fn show(world: &mut World, images: impl IntoIterator<Item = String>) -> Shown {
    world.model.otherwise(Reply::text("Done."));
    let images = images.into_iter().map(|data| ContentBlock::Image(ImageContent::new(data, "image/png")));
    let agent = world.start().await;
    agent.prompt_with(images.chain(["Like this".into()]).collect()).await.unwrap();
    agent.shown()
}

fn sizes_sent(world: &World) -> Vec<(u32, u32)> {
    world.model.last_request().images().into_iter().filter_map(image_size).collect()
}

#[test]
fn images_reach_the_model_from_prompts_and_files() {
    in_every_dialect(async |mut world| {
        world.write("logo.jpg", BASE64_STANDARD.decode(PNG).unwrap());
        world.model.queue([Reply::tool("read_file", json!({ "path": "logo.jpg" }))]);
        show(&mut world, [PNG.into()]).await;
        let request = world.model.last_request();
        assert_eq!(request.images(), [PNG, PNG]);
        assert!(!request.body.to_string().contains("image/jpeg"));
    });
}

#[test]
fn a_tall_image_is_fitted_and_a_damaged_one_harms_no_other() {
    in_every_dialect(async |mut world| {
        show(&mut world, [png(90, 9_000), "iVBORw0KGgoAAAAA".into()]).await;
        assert_eq!(show(&mut world, [png(5, 5)]).await.titles(), "");
        assert_eq!(sizes_sent(&world), [(20, 2_000), (5, 5)]);
        assert_has(&world.model.last_request().text(), "could not be read");
    });
}

#[tokio::test]
async fn the_oldest_images_are_left_out_first_and_the_maker_is_told() {
    let mut world = World::new().await;
    let shown = show(&mut world, (1..=21).map(|width| png(width, 1))).await;
    assert_eq!(shown.titles(), "The model sees only the latest 11 of 21 images");
    assert_eq!(sizes_sent(&world), (11..=21).map(|width| (width, 1)).collect::<Vec<_>>());

    world
        .model
        .respond_with(|request| (request.images().len() > 1).then(|| Reply::error(400, "At most 1 image")));
    assert_has(&show(&mut world, [png(22, 1)]).await.titles(), "latest 1 of 22");
    assert_eq!(sizes_sent(&world), [(22, 1)]);
}

#[tokio::test]
async fn a_model_that_takes_no_images_goes_on_without_them() {
    let mut world = World::new().await;
    world.model.respond_with(|request| {
        (!request.images().is_empty()).then(|| Reply::error(400, "This model does not support image input"))
    });
    assert_has(&show(&mut world, [PNG.into()]).await.titles(), "has not seen them");
    assert_has(&world.model.last_request().text(), "could not take it");
}
