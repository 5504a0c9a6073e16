//! Sending through any mail server, over SMTP.

use std::{error::Error, time::Duration};

use lettre::{
    Message,
    message::{Mailbox, MultiPart, SinglePart},
    transport::smtp::{
        self,
        authentication::{Credentials, DEFAULT_MECHANISMS},
        client::{AsyncSmtpConnection, TlsParameters},
        extension::ClientId,
    },
};
use takeback_proto::{KeyFilter, model::Secret, random_name, root_cause};
use tokio::time::timeout;
use url::Host;

use super::{
    delivery::{CarrierResult, Delivery},
    types::{Letter, SmtpSecurity, SmtpSettings},
};

/// Applies to signing in, and again to each copy.
const TIMEOUT: Duration = Duration::from_secs(30);

type AnyError = Box<dyn Error + Send + Sync>;

pub async fn test(settings: &SmtpSettings) -> CarrierResult<()> {
    hang_up(connect(settings).await?).await;
    Ok(())
}

/// A copy that the server turns down does not stop the others. A server that fails does.
pub async fn deliver(settings: &SmtpSettings, letter: &Letter) -> Delivery {
    let (mut delivery, mut open) = (Delivery::default(), None);
    for to in &letter.to {
        let mut connection = match open.take() {
            Some(connection) => connection,
            None => match connect(settings).await {
                Ok(connection) => connection,
                Err(error) => {
                    delivery.errors.insert(0, error);
                    return delivery;
                }
            },
        };
        let Err(error) = send(&mut connection, settings, letter, to).await else {
            (delivery.count, open) = (delivery.count + 1, Some(connection));
            continue;
        };
        delivery.errors.push(explain(settings, &format!("did not take the copy for {to}"), &error));
        if !error.downcast_ref::<smtp::Error>().is_some_and(|it| it.status().is_some() || it.is_client()) {
            break;
        }
    }
    if let Some(connection) = open {
        hang_up(connection).await;
    }
    delivery
}

async fn connect(settings: &SmtpSettings) -> CarrierResult<AsyncSmtpConnection> {
    let SmtpSettings { host, port, security, username, password, .. } = settings;
    let tls = || TlsParameters::new(host.clone());
    let sign_in = async {
        let hello = greeting(settings)?;
        let wrapped = (*security == SmtpSecurity::Tls).then(tls).transpose()?;
        let address = (host.as_str(), *port);
        let mut connection =
            AsyncSmtpConnection::connect_tokio1(address, None, &hello, wrapped, None).await?;
        if *security == SmtpSecurity::StartTls {
            connection.starttls(tls()?, &hello).await?;
        }
        if let Some((username, password)) = username.as_ref().zip(password.as_ref()) {
            let credentials = Credentials::new(username.clone(), password.reveal().into());
            connection.auth(DEFAULT_MECHANISMS, &credentials).await?;
        }
        Ok::<_, AnyError>(connection)
    };
    let signed_in = timeout(TIMEOUT, sign_in).await.unwrap_or_else(|_| Err("it did not answer".into()));
    let advice = " Check its name, port, encryption and password in Settings.";
    signed_in.map_err(|error| explain(settings, "did not let Takeback in", &error) + advice)
}

/// The sender's domain, in ASCII. Google's relay hangs up on lettre's default, `[127.0.0.1]`.
fn greeting(settings: &SmtpSettings) -> Result<ClientId, AnyError> {
    let from: Mailbox = settings.from.parse()?;
    Ok(match Host::parse(from.email.domain())? {
        Host::Domain(domain) => ClientId::Domain(domain),
        Host::Ipv4(address) => ClientId::Ipv4(address),
        Host::Ipv6(address) => ClientId::Ipv6(address),
    })
}

async fn send(
    connection: &mut AsyncSmtpConnection,
    settings: &SmtpSettings,
    letter: &Letter,
    to: &str,
) -> Result<(), AnyError> {
    let from: Mailbox = settings.from.parse()?;
    let id = format!("<{}@{}>", random_name(26), from.email.domain());
    let mut head =
        Message::builder().from(from).to(to.parse()?).subject(&letter.subject).message_id(Some(id));
    if let Some(reply_to) = &letter.reply_to {
        head = head.reply_to(reply_to.parse()?);
    }
    let message = match (letter.text.clone(), letter.html.clone()) {
        (Some(text), Some(html)) => head.multipart(MultiPart::alternative_plain_html(text, html)),
        (None, Some(html)) => head.singlepart(SinglePart::html(html)),
        (text, None) => head.singlepart(SinglePart::plain(text.unwrap_or_default())),
    }?;
    let sent = timeout(TIMEOUT, connection.send(message.envelope(), &message.formatted())).await;
    sent.map_err(|_| "it did not answer, so the copy may yet arrive")??;
    Ok(())
}

async fn hang_up(mut connection: AsyncSmtpConnection) {
    timeout(Duration::from_secs(2), connection.quit()).await.ok();
}

fn explain(settings: &SmtpSettings, what: &str, error: &AnyError) -> String {
    let filter = KeyFilter::for_errors(settings.password.as_ref().map(Secret::reveal));
    let cause = filter.clean(root_cause(&**error).as_bytes());
    format!(
        "The mail server {} {what}: {}.",
        settings.host,
        String::from_utf8_lossy(&cause).trim_end_matches('.')
    )
}
