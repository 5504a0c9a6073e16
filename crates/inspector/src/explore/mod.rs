//! The `explore` check: using an app with no model, and noting what goes wrong.
//!
//! A `walk` decides which control to use next, and the `examiner` uses it and looks at the outcome. What needs the
//! document itself is in `web/src/injected/explorer`, whose answers `view` declares.

mod errors;
mod examiner;
mod touched;
mod view;
mod walk;

use takeback_proto::inspect::{ExploreRequest, Explored};

pub use self::examiner::Examiner;
use self::touched::Touched;
pub use self::view::ControlKind;
pub use self::walk::{Plan, Walk};
use crate::browser::{Browser, Viewport};
use crate::error::Result;
use crate::journeys::files;

pub async fn run(browser: &Browser, request: ExploreRequest) -> Result<Explored> {
    let page = browser.scratch_page(Viewport::FOR_EVIDENCE).await?;
    let mut examiner = Examiner::new(&page).await?;
    examiner.audited = Some(request.audited);
    let plan = Plan {
        time: request.time,
        touched: Touched::read(&request.touched),
        // A role's own walk goes on from there.
        goes_past_sign_in: files::roles().is_empty(),
        ..Plan::default()
    };
    Walk::new(examiner, &request.role, plan).run().await
}
