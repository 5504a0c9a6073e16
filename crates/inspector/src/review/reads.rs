//! What routes give to people who should not have it.

use takeback_proto::api::{ReviewFinding, Severity};
use takeback_proto::inspect::Route;

use super::people::Cast;
use super::personal::{self, Personal};
use super::routes::address_of;

pub async fn review(cast: &Cast, routes: &[Route]) -> Vec<ReviewFinding> {
    let signs_out = |route: &Route| route.path.to_lowercase().replace(['-', '_'], "").ends_with("out");
    let mut findings = Vec::new();
    for route in routes.iter().filter(|route| route.method == "GET" && !signs_out(route)) {
        findings.extend(of_route(cast, route).await);
    }
    findings
}

async fn of_route(cast: &Cast, route: &Route) -> Option<ReviewFinding> {
    let address = address_of(route, cast).await;
    let for_owner = cast.owner.call("GET", &address.path, None).await;
    for (stranger, whom) in cast.strangers() {
        let Some(answer) = stranger.call("GET", &address.path, None).await else { continue };
        let found = personal::find(&answer.0, &|text| stranger.is_signed_in() && stranger.owns(text));
        let is_the_owners =
            address.is_private && route.path.contains(':') && Some(&answer) == for_owner.as_ref();
        let (severity, what) = match found.first() {
            // Members of a team may well be meant to see each other's addresses.
            Some(Personal::Emails) if stranger.is_signed_in() && found.len() == 1 => {
                (Severity::Medium, "other users' email addresses".into())
            }
            Some(_) => (Severity::High, found.iter().map(|it| it.words()).collect::<Vec<_>>().join(" and ")),
            None if is_the_owners => (Severity::High, "another user's private entry".into()),
            None => continue,
        };
        return Some(ReviewFinding {
            severity,
            message: format!("GET {} gives {what} to {whom}.", route.path),
        });
    }
    None
}
