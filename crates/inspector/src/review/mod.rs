//! The review of an app's routes: what they give to, and take from, people who should have no access.
//!
//! `people` use the app first, which fills it with data and shows how its routes are called. `reads` and `writes`
//! then call every route signed out and as another user. `personal` knows what should not come back.

mod people;
mod personal;
mod reads;
mod routes;
mod writes;

use takeback_proto::api::Review;
use takeback_proto::inspect::Route;

use self::people::Cast;
use crate::browser::Browser;
use crate::error::Result;

pub async fn run(browser: &Browser, declared: Vec<Route>) -> Result<Review> {
    let cast = Cast::gather(browser).await?;
    let routes = routes::with_those_called(declared, cast.calls());
    let has_sign_in = cast.owner.is_signed_in() || routes.iter().any(routes::is_for_sign_in);
    let mut findings = reads::review(&cast, &routes).await;
    findings.extend(writes::review(&cast, &routes, has_sign_in).await);
    let gap = "Its routes were not called as another user, since no second account could be made.";
    Ok(Review { findings, gaps: Vec::from_iter((has_sign_in && cast.other.is_none()).then(|| gap.into())) })
}
