//! What can keep visitors from the server, with the cause and the cure of each in words.

use std::net::IpAddr;

pub enum Fault {
    OtherAddress { current: String, flags: String },
    ListensOnLoopback { port: u16 },

    NoRecord { record: String },
    UnusableAddress(IpAddr),
    LeadsToLoopback(IpAddr),
    LeadsToOwnNetwork(IpAddr),

    Refused { port: u16, is_https: bool },
    NoAnswer { port: u16 },
    Broken { port: u16 },
    NotHttps { port: u16 },
    NoCertificate,
    CertificateExpired,
    CertificateForOtherName,
    CertificateUntrusted,
    ProxyHasNoServer { status: u16 },
    Redirected,
    OtherServer { status: u16 },
    HostChanged,

    HeaderMissing(&'static str),
    NoWebSockets,
}

impl Fault {
    /// Some visitors can get through all the same.
    pub fn is_warning(&self) -> bool {
        matches!(self, Self::LeadsToLoopback(_) | Self::LeadsToOwnNetwork(_))
    }

    pub fn cause(&self) -> String {
        match self {
            Self::OtherAddress { current, .. } => format!("It is running for {current}."),
            Self::ListensOnLoopback { .. } => "It accepts connections only from its own machine.".into(),
            Self::NoRecord { record } => format!("DNS gave no address for `{record}`."),
            Self::UnusableAddress(address) => format!("It leads to {address}, where no visitor can go."),
            Self::LeadsToLoopback(address) => {
                format!("It leads to {address}, which on every device means that device itself.")
            }
            Self::LeadsToOwnNetwork(address) => {
                format!("It leads to {address}, which only your own network can reach.")
            }
            Self::Refused { port, .. } => format!("Nothing listens on port {port} at that address."),
            Self::NoAnswer { port } => format!("No answer came from port {port}."),
            Self::Broken { port } => format!("The connection to port {port} ended with no proper answer."),
            Self::NotHttps { port } => format!("What listens on port {port} does not speak HTTPS."),
            Self::NoCertificate => "The proxy has no certificate for this name.".into(),
            Self::CertificateExpired => "The certificate has expired.".into(),
            Self::CertificateForOtherName => "The certificate is for another name.".into(),
            Self::CertificateUntrusted => "The certificate is not from an authority that is trusted.".into(),
            Self::ProxyHasNoServer { status } => {
                format!("A proxy answered with status {status}: it can't reach Takeback.")
            }
            Self::Redirected => "The request was redirected before it reached Takeback.".into(),
            Self::OtherServer { status } => {
                format!("Something other than this Takeback answered, with status {status}.")
            }
            Self::HostChanged => "The request arrived under another name, so no app would be found.".into(),
            Self::HeaderMissing(name) => format!("The request arrived without a proper `{name}` header."),
            Self::NoWebSockets => {
                "WebSockets don't get through, so previews and apps won't update live.".into()
            }
        }
    }

    pub fn cure(&self) -> String {
        match self {
            Self::OtherAddress { flags, .. } => format!("Stop Takeback, and start it again with `{flags}`."),
            Self::ListensOnLoopback { port } => {
                format!("Stop Takeback, and start it again with `--listen 0.0.0.0:{port}`.")
            }
            Self::NoRecord { .. } => {
                "Add that record where the domain's DNS is managed. A new record can take an hour to be seen.".into()
            }
            Self::UnusableAddress(_) | Self::LeadsToLoopback(_) => {
                "Use a name whose DNS record has the address by which other devices know this server.".into()
            }
            Self::LeadsToOwnNetwork(_) => {
                "For visitors from the internet, put the server's public address in the DNS record.".into()
            }
            Self::Refused { is_https: true, .. } => {
                "Start the proxy, and check that the DNS record has its machine's address.".into()
            }
            Self::Refused { port, .. } => format!(
                "Start Takeback with `--listen 0.0.0.0:{port}`, and check that the name leads to this machine."
            ),
            Self::NoAnswer { port } => format!(
                "Check the address, open port {port} in the firewall, and forward it in the router if there is one. \
                 Some routers don't let a machine call its own public address, so try from a phone too."
            ),
            Self::Broken { port } => {
                format!("Check which program listens on port {port}, and look in its log.")
            }
            Self::NotHttps { .. } => "Put the proxy on that port. Takeback itself speaks only HTTP.".into(),
            Self::NoCertificate | Self::CertificateForOtherName => {
                "Give the proxy a certificate for both the domain and `*.` before it, and reload the proxy.".into()
            }
            Self::CertificateExpired => "Renew it, and reload the proxy.".into(),
            Self::CertificateUntrusted => {
                "Get one from a public authority such as Let's Encrypt, and give the proxy the full chain.".into()
            }
            Self::ProxyHasNoServer { .. } => {
                "Point the proxy at the address that Takeback listens on. If there is a tunnel, start it.".into()
            }
            Self::Redirected => "Remove the redirect or the sign-in page in front of Takeback.".into(),
            Self::OtherServer { .. } => {
                "Check that the DNS record has the right address, and that any proxy there passes this name on to \
                 Takeback."
                    .into()
            }
            Self::HostChanged => "Have the proxy pass the `Host` header on unchanged.".into(),
            Self::HeaderMissing(name) => format!("Have the proxy set `{name}`."),
            Self::NoWebSockets => "Have the proxy pass the `Upgrade` and `Connection` headers on.".into(),
        }
    }
}
