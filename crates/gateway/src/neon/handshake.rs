//! The opening of a PostgreSQL connection, done on a client's behalf. The client has no TLS and no password.

use std::io;

use bytes::{BufMut, BytesMut};
use postgres_protocol::{
    authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256},
    message::frontend,
};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::egress::Stream;

/// PostgreSQL's own limit for a startup packet, and ample for the other messages before a login.
const MAX_MESSAGE: u32 = 10_000;
const ENCRYPTION_REQUESTS: [u32; 2] = [80_877_103, 80_877_104];
const CANCEL_REQUEST: u32 = 80_877_102;

const AUTHENTICATED: u32 = 0;
const SASL: u32 = 10;
const SASL_CONTINUE: u32 = 11;
const SASL_FINAL: u32 = 12;

/// Declines the client's requests for encryption, and returns its startup packet.
pub async fn read_startup(client: &mut impl Stream) -> io::Result<Vec<u8>> {
    loop {
        let packet = read_sized(client).await?;
        if !ENCRYPTION_REQUESTS.contains(&code(&packet)) {
            return Ok(packet);
        }
        send(client, b"N").await?;
    }
}

pub async fn ask_for_tls(server: &mut impl Stream) -> io::Result<()> {
    let mut request = BytesMut::new();
    frontend::ssl_request(&mut request);
    send(server, &request).await?;
    match server.read_u8().await? {
        b'S' => Ok(()),
        _ => Err(io::Error::other("it does not offer TLS")),
    }
}

/// Passes on the startup packet and answers the server's challenge. The client gets only the outcome.
/// Returns whether the server accepted the login.
pub async fn log_in(
    client: &mut impl Stream,
    server: &mut impl Stream,
    startup: &[u8],
    password: &[u8],
) -> io::Result<bool> {
    send(server, startup).await?;
    if code(startup) == CANCEL_REQUEST {
        return Ok(true);
    }
    let mut scram = ScramSha256::new(password, ChannelBinding::unsupported());
    loop {
        let (kind, message) = (server.read_u8().await?, read_sized(server).await?);
        let (challenge, mut answer) = (message.get(8..).unwrap_or_default(), BytesMut::new());
        match (kind, code(&message)) {
            (b'R', SASL) => frontend::sasl_initial_response(SCRAM_SHA_256, scram.message(), &mut answer)?,
            (b'R', SASL_CONTINUE) => {
                scram.update(challenge)?;
                frontend::sasl_response(scram.message(), &mut answer)?;
            }
            (b'R', SASL_FINAL) => scram.finish(challenge)?,
            (b'R', method) if method != AUTHENTICATED => {
                return Err(io::Error::other("it does not log in by SCRAM"));
            }
            _ => {
                send(client, &[&[kind], &message[..]].concat()).await?;
                if let b'R' | b'E' = kind {
                    return Ok(kind == b'R');
                }
            }
        }
        send(server, &answer).await?;
    }
}

/// Sends the fatal error `connection_failure`, which any client shows.
pub async fn refuse(client: &mut impl Stream, why: &str) -> io::Result<()> {
    let fields = format!("SFATAL\0VFATAL\0C08006\0M{}\0\0", why.replace('\0', ""));
    let mut message = vec![b'E'];
    message.put_u32(fields.len() as u32 + 4);
    message.put_slice(fields.as_bytes());
    send(client, &message).await
}

/// Reads a message that begins with its length. The result includes the length.
async fn read_sized(stream: &mut impl Stream) -> io::Result<Vec<u8>> {
    let length = stream.read_u32().await?;
    if !(4..=MAX_MESSAGE).contains(&length) {
        return Err(io::Error::other("it does not speak PostgreSQL's protocol"));
    }
    let mut message = length.to_be_bytes().to_vec();
    message.resize(length as usize, 0);
    stream.read_exact(&mut message[4..]).await?;
    Ok(message)
}

/// The message's code, which follows its length.
fn code(message: &[u8]) -> u32 {
    message[4..].first_chunk().map_or(u32::MAX, |&bytes| u32::from_be_bytes(bytes))
}

async fn send(stream: &mut impl Stream, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes).await?;
    stream.flush().await
}
