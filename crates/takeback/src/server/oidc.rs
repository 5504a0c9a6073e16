//! Signing in through an OpenID Connect provider: the code flow, with PKCE.

use std::{str::FromStr, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use openidconnect::{
    AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet,
    EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
    core::{
        CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreIdToken, CoreProviderMetadata,
        CoreUserInfoClaims,
    },
};
use serde_json::Value;
use takeback_accounts::Identity;
use takeback_gateway::Gateway;
use takeback_proto::random_name;
use url::Url;

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub struct Oidc {
    /// The provider's name on the sign-in button.
    pub name: String,
    pub issuer: IssuerUrl,
    pub client_id: String,
    pub client_secret: Option<String>,
    pub admitted: Vec<Admitted>,
    /// Takes every address from the provider as verified.
    pub trusts_email: bool,
    pub redirect: Url,
    pub gateway: Arc<Gateway>,
}

/// Which of the provider's users may come in. A public provider vouches for the whole world.
#[derive(Clone)]
pub enum Admitted {
    Anyone,
    /// The domain, with an `@` in front.
    Domain(String),
    Email(String),
}

impl FromStr for Admitted {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        match text.split_once('@') {
            _ if text == "*" => Ok(Self::Anyone),
            Some(("" | "*", domain)) if !domain.is_empty() => Ok(Self::Domain(format!("@{domain}"))),
            Some((_, domain)) if !domain.is_empty() => Ok(Self::Email(text)),
            _ => {
                Err("write an email address, a domain as @example.org, or * for all of the provider's users")
            }
        }
    }
}

impl Admitted {
    fn admits(&self, verified_email: Option<&str>) -> bool {
        match self {
            Self::Anyone => true,
            Self::Domain(domain) => verified_email.is_some_and(|email| email.ends_with(domain)),
            Self::Email(admitted) => verified_email == Some(admitted),
        }
    }
}

impl Oidc {
    /// Returns where to send the browser, and what it has to keep in a cookie until it comes back. The server keeps nothing.
    pub async fn begin(&self) -> Result<(Url, String)> {
        let (client, verifier) = (self.discover().await?, PkceCodeVerifier::new(random_name(64)));
        let (url, state, nonce) = client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                CsrfToken::new_random,
                Nonce::new_random,
            )
            .add_scopes(["email", "profile"].map(|scope| Scope::new(scope.into())))
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&verifier))
            .url();
        Ok((url, [state.secret(), nonce.secret(), verifier.secret()].map(String::as_str).join(".")))
    }

    /// `pending` is what [`begin`](Self::begin) gave this browser.
    pub async fn finish(&self, code: String, state: &str, pending: &str) -> Result<Identity> {
        let (nonce, verifier) = match pending.split('.').collect::<Vec<_>>()[..] {
            [ours, nonce, verifier] if ours == state => (nonce.into(), verifier.into()),
            _ => bail!("it was not begun in this browser, or took too long"),
        };
        let (client, http) = (self.discover().await?, self.http());
        let exchange = client.exchange_code(AuthorizationCode::new(code))?;
        let tokens = exchange.set_pkce_verifier(PkceCodeVerifier::new(verifier)).request_async(&http).await;
        let tokens = tokens.context("the provider gave no token")?;
        let id_token = tokens.id_token().context("the provider gave no ID token")?;
        let claims = id_token
            .claims(&client.id_token_verifier(), &Nonce::new(nonce))
            .context("the ID token is not valid")?;

        let mut email = claims.email().cloned();
        let mut is_verified = claims.email_verified().or_else(|| domain_owner_verified(id_token));
        let mut name = claims.name().and_then(|name| name.get(None)).cloned();
        // A provider need not put the profile in the token itself.
        if email.is_none()
            && let Ok(request) =
                client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()))
        {
            let info: CoreUserInfoClaims =
                request.request_async(&http).await.context("the provider gave no profile")?;
            (email, is_verified) = (info.email().cloned(), info.email_verified());
            name = name.or(info.name().and_then(|name| name.get(None)).cloned());
        }
        let claimed = email.map(|email| email.to_lowercase());
        let email = claimed.clone().filter(|_| self.trusts_email || is_verified == Some(true));
        let admits = |email: &Option<String>| self.admitted.iter().any(|it| it.admits(email.as_deref()));
        ensure!(
            admits(&email) || !admits(&claimed),
            "the provider gave no verified email address for {}. The server's owner can have it send the claim \
             email_verified (xms_edov at Microsoft Entra), or trust its addresses with --oidc-trust-email",
            claimed.unwrap_or_default()
        );
        ensure!(
            admits(&email),
            "{} is not let in here. The server's owner can change that with --oidc-allow",
            claimed.as_deref().unwrap_or("an account with no email address")
        );
        let (issuer, subject) = (claims.issuer().to_string(), claims.subject().to_string());
        let name = name.map(String::from).filter(|name| !name.trim().is_empty());
        Ok(Identity { name: name.or(email.clone()).unwrap_or(subject.clone()), issuer, subject, email })
    }

    /// The provider is asked for its settings each time, so that the provider may change its keys, or be down as the server starts.
    async fn discover(&self) -> Result<Client> {
        let found = CoreProviderMetadata::discover_async(self.issuer.clone(), &self.http()).await;
        let found =
            found.with_context(|| format!("no OIDC provider was found at {}", self.issuer.as_str()))?;
        let takes_basic = (found.token_endpoint_auth_methods_supported())
            .is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let (id, secret) =
            (ClientId::new(self.client_id.clone()), self.client_secret.clone().map(ClientSecret::new));
        Ok(CoreClient::from_provider_metadata(found, id, secret)
            .set_redirect_uri(RedirectUrl::from_url(self.redirect.clone()))
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody }))
    }

    fn http(&self) -> impl for<'c> AsyncHttpClient<'c, Error = reqwest::Error, Future: Send> + Sync + use<> {
        let gateway = self.gateway.clone();
        move |request: HttpRequest| {
            let gateway = gateway.clone();
            async move {
                let (head, body) =
                    http::Response::from(gateway.fetch(request.try_into()?).await?).into_parts();
                let body = http_body_util::BodyExt::collect(body).await?.to_bytes();
                Ok(HttpResponse::from_parts(head, body.into()))
            }
        }
    }
}

/// Microsoft Entra never sends `email_verified`. Its optional claim `xms_edov` says that the owner of the
/// address's domain is verified. The token's signature must have been checked already.
fn domain_owner_verified(token: &CoreIdToken) -> Option<bool> {
    let payload = BASE64_URL_SAFE_NO_PAD.decode(token.to_string().split('.').nth(1)?).ok()?;
    match &serde_json::from_slice::<Value>(&payload).ok()?["xms_edov"] {
        Value::Bool(is_verified) => Some(*is_verified),
        Value::String(text) => Some(text == "1" || text == "true"),
        _ => None,
    }
}
