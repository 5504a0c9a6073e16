//! Handlers with their permissions and their OpenAPI description.

use std::{collections::HashMap, sync::Arc};

use axum::{
    Extension, Router,
    extract::{MatchedPath, Request, State},
    middleware::{self, Next},
    response::Response,
};
use http::{Method, header::IF_MATCH};
use takeback_proto::ErrorCode;
use utoipa::openapi::OpenApi;
use utoipa_axum::router::UtoipaMethodRouter;

use crate::{allow::Allow, guard::Guard, idempotency, pass::Pass, problem::Problem, request::ClientAddress};

pub const PREFIX: &str = "/api/v1";

/// Makes [`Routes`] of handlers that have a `#[utoipa::path]`, as in `routes![undo => Allow::EDITORS]`.
#[macro_export]
macro_rules! routes {
    ($($handler:ident => $allow:expr),* $(,)?) => {
        $crate::Routes::default()$(.route($crate::utoipa_axum::routes!($handler), $allow))*
    };
}

/// Routes below [`PREFIX`], whose handlers take the state `S`. None can be added without a permission.
pub struct Routes<S> {
    router: Router<S>,
    openapi: OpenApi,
    permissions: Permissions,
}

/// By method, and by path as the router has it.
type Permissions = HashMap<(Method, String), Allow>;

impl<S: Clone + Send + Sync + 'static> Default for Routes<S> {
    fn default() -> Self {
        Self { router: Router::new(), openapi: OpenApi::default(), permissions: HashMap::new() }
    }
}

impl<S: Clone + Send + Sync + 'static> Routes<S> {
    /// Adds one handler. A parameter named `{path}` takes the whole rest of the path, which OpenAPI cannot express.
    pub fn route(mut self, (schemas, paths, handler): UtoipaMethodRouter<S>, allow: Allow) -> Self {
        for (path, item) in &paths.paths {
            assert_eq!(app_segment(path) == "{id}", allow.access.is_some(), "the permission must fit {path}");
            let path = path.replace("{path}", "{*path}");
            let methods = [
                (Method::GET, &item.get),
                (Method::POST, &item.post),
                (Method::PUT, &item.put),
                (Method::PATCH, &item.patch),
                (Method::DELETE, &item.delete),
            ];
            let taken = methods.into_iter().filter(|(_, operation)| operation.is_some());
            self.permissions.extend(taken.map(|(method, _)| ((method, path.clone()), allow)));
            self.router = self.router.route(&path, handler.clone());
        }
        self.openapi.paths.merge(paths);
        self.openapi.components.get_or_insert_default().schemas.extend(schemas);
        self
    }

    /// Adds to the description what no handler's attribute names, such as a WebSocket's messages.
    pub fn describe(mut self, more: OpenApi) -> Self {
        self.openapi.merge(more);
        self
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.permissions.extend(other.permissions);
        self.router = self.router.merge(other.router);
        self.describe(other.openapi)
    }

    /// Gives the handlers their state, so that they can be merged with routes that have another.
    pub fn with_state<T>(self, state: S) -> Routes<T> {
        Routes { router: self.router.with_state(state), openapi: self.openapi, permissions: self.permissions }
    }

    /// The description, with paths that lack the prefix.
    pub fn into_openapi(self) -> OpenApi {
        self.openapi
    }

    /// The whole API below its prefix, behind the guard. Each request must carry its [`ClientAddress`].
    pub fn into_router(self, guard: Arc<Guard>) -> Router<S> {
        let api = self
            .router
            .fallback(async || {
                Problem::new(ErrorCode::NotFound, "There is no such route. `takeback openapi` lists them.")
            })
            .method_not_allowed_fallback(async || {
                Problem::new(ErrorCode::MethodNotAllowed, "This route does not take that method.")
            })
            .layer(middleware::from_fn_with_state(idempotency::Replies::default(), idempotency::act_once))
            .layer(middleware::from_fn_with_state((guard, Arc::new(self.permissions)), check_permission));
        Router::new().nest(PREFIX, api)
    }
}

async fn check_permission(
    State((guard, permissions)): State<(Arc<Guard>, Arc<Permissions>)>,
    Extension(from): Extension<ClientAddress>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let route =
        request.extensions().get().and_then(|route: &MatchedPath| route.as_str().strip_prefix(PREFIX));
    let mut allow = route.map_or(Allow::SIGNED_IN, |route| permission(&permissions, request.method(), route));
    // Saving a file that exists, as the editor does with If-Match, works even over the quota.
    allow.adds_data &= !(request.method() == Method::PUT && request.headers().contains_key(IF_MATCH));
    // axum's own extractor would refuse a path whose rest names a file that is not UTF-8.
    let app = app_segment(request.uri().path());
    let pass = Pass::issue(guard, from, request.headers(), allow, app).await?;
    Ok(pass.run(request, next).await)
}

fn permission(permissions: &Permissions, method: &Method, route: &str) -> Allow {
    let method = if method == Method::HEAD { Method::GET } else { method.clone() };
    // No handler takes any other method. This only decides who gets 405, and who is refused before that.
    let for_other_methods = if app_segment(route) == "{id}" { Allow::EDITORS } else { Allow::OWNER };
    permissions.get(&(method, route.to_owned())).copied().unwrap_or(for_other_methods)
}

/// Where a path has an app's id, as in `/apps/{id}/undo` and `/bin/{id}`.
fn app_segment(path: &str) -> &str {
    path.split('/').nth(2).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[utoipa::path(get, path = "/apps/{id}/notes/{path}")]
    async fn read_note() {}

    #[test]
    fn a_permission_covers_its_own_method_and_head() {
        let routes: Routes<()> = routes![read_note => Allow::VIEWERS];
        let access = |method| permission(&routes.permissions, &method, "/apps/{id}/notes/{*path}").access;
        let (viewers, editors) = (Allow::VIEWERS.access, Allow::EDITORS.access);
        assert_eq!([Method::GET, Method::HEAD, Method::PUT].map(access), [viewers, viewers, editors]);
    }

    #[test]
    #[should_panic(expected = "the permission must fit")]
    fn a_route_below_an_app_must_ask_for_access_to_it() {
        let _: Routes<()> = routes![read_note => Allow::MEMBERS];
    }
}
