//! Messages on a stream: four bytes of length, then postcard.

use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

pub const MAX_FRAME: usize = 64 << 20;

/// A frame's length is untrusted, so memory beyond this is allocated only as the bytes arrive.
const TRUSTED_LENGTH: usize = 256 << 10;

/// Sends one message in one write, without flushing.
pub async fn send<T: Serialize + ?Sized>(to: &mut (impl AsyncWrite + Unpin), message: &T) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = within_limit(frame.len() - 4)? as u32;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    to.write_all(&frame).await
}

/// Reads exactly one message, so raw bytes may follow it. If it is cancelled, the stream is unusable.
pub async fn recv<T: DeserializeOwned>(from: &mut (impl AsyncRead + Unpin)) -> io::Result<T> {
    let length = within_limit(from.read_u32_le().await? as usize)?;
    let mut body = Vec::with_capacity(length.min(TRUSTED_LENGTH));
    if from.take(length as u64).read_to_end(&mut body).await? < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    postcard::from_bytes(&body).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}

fn within_limit(length: usize) -> io::Result<usize> {
    if length > MAX_FRAME {
        let message = format!("a message of {length} bytes is past the limit of {MAX_FRAME}");
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(length)
}
