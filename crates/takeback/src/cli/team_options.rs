//! The flags of a server that others rely on: single sign-on, metrics, and how it stops.

use std::{net::IpAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use clap::{ArgAction, Args, builder::BoolishValueParser};
use openidconnect::IssuerUrl;
use takeback_gateway::Gateway;
use takeback_proxy::Hosts;
use url::Url;

use super::values::non_empty;
use crate::{
    api::OIDC_CALLBACK,
    server::{Admitted, Oidc},
};

#[derive(Args)]
#[command(next_help_heading = "Operating")]
pub struct OperatingOptions {
    /// How long running turns may take to finish once the server is asked to stop
    #[arg(long, env = "TAKEBACK_SHUTDOWN_GRACE", default_value = "2m", value_name = "TIME", value_parser = humantime::parse_duration)]
    pub shutdown_grace: Duration,
    /// A token that opens /metrics and nothing else
    #[arg(
        long,
        env = "TAKEBACK_METRICS_TOKEN",
        value_name = "TOKEN",
        hide_env_values = true,
        hide_default_value = true
    )]
    pub metrics_token: Option<String>,
    /// With json, each line of the log is an object, and each request gets one
    #[arg(long, env = "TAKEBACK_LOG_FORMAT", default_value = "text", value_name = "FORMAT")]
    pub log_format: LogFormat,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Single sign-on")]
pub struct OidcOptions {
    /// An OpenID Connect provider, exactly as it names itself
    #[arg(long, env = "TAKEBACK_OIDC_ISSUER", value_name = "URL")]
    oidc_issuer: Option<String>,
    /// This server's id at the provider
    #[arg(long, env = "TAKEBACK_OIDC_CLIENT_ID", value_name = "ID")]
    oidc_client_id: Option<String>,
    /// Its secret, unless it is a public client
    #[arg(
        long,
        env = "TAKEBACK_OIDC_CLIENT_SECRET",
        value_name = "SECRET",
        hide_env_values = true,
        hide_default_value = true
    )]
    oidc_client_secret: Option<String>,
    /// Who may sign in: email addresses, domains as @example.org, or * for all of the provider's users
    #[arg(long, env = "TAKEBACK_OIDC_ALLOW", value_delimiter = ',', value_name = "WHO")]
    oidc_allow: Vec<Admitted>,
    /// Take the provider's email addresses as verified. Safe only if its users cannot choose their own
    #[arg(long, env = "TAKEBACK_OIDC_TRUST_EMAIL", num_args = 0..=1, default_value = "false", default_missing_value = "true", action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    oidc_trust_email: bool,
    /// What the sign-in button calls the provider [default: its host name]
    #[arg(long, env = "TAKEBACK_OIDC_NAME", value_name = "NAME")]
    oidc_name: Option<String>,
}

impl OidcOptions {
    pub fn provider(self, hosts: &Hosts, gateway: Arc<Gateway>) -> Result<Option<Oidc>> {
        let Some(issuer) = non_empty(self.oidc_issuer) else { return Ok(None) };
        let issuer = issuer.trim_end_matches("/.well-known/openid-configuration");
        let issuer = IssuerUrl::new(issuer.into()).context("--oidc-issuer is not a URL")?;
        let host = issuer.url().host_str().unwrap_or_default().to_owned();
        let is_here = host == "localhost"
            || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        ensure!(
            issuer.url().scheme() == "https" || is_here,
            "--oidc-issuer must be https, unless it is on this machine."
        );
        ensure!(
            !self.oidc_allow.is_empty(),
            "Say who may sign in with --oidc-allow: email addresses, @domains, or * for all of the provider's users."
        );
        Ok(Some(Oidc {
            name: non_empty(self.oidc_name).unwrap_or(host),
            issuer,
            client_id: non_empty(self.oidc_client_id).context("--oidc-issuer needs --oidc-client-id too.")?,
            client_secret: non_empty(self.oidc_client_secret),
            admitted: self.oidc_allow,
            trusts_email: self.oidc_trust_email,
            redirect: Url::parse(&(hosts.builder_origin() + OIDC_CALLBACK))?,
            gateway,
        }))
    }
}
