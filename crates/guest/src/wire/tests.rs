use std::io::ErrorKind;

use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::*;

/// A host, a guest, and the streams that the host opens as the guest gets them.
async fn pair() -> (Connection, Connection, UnboundedReceiver<Stream>) {
    let (near, far) = duplex(4096);
    let (accept, accepted) = unbounded_channel();
    let (host, guest) = tokio::join!(
        Connection::new(near, Side::Host, drop),
        Connection::new(far, Side::Guest, move |stream| drop(accept.send(stream)))
    );
    (host.unwrap(), guest.unwrap(), accepted)
}

/// On a paused clock this ends as soon as nothing can make progress.
async fn stalls(future: impl Future) -> bool {
    tokio::time::timeout(std::time::Duration::from_secs(1), future).await.is_err()
}

#[tokio::test(start_paused = true)]
async fn raw_bytes_follow_a_message_past_a_stalled_stream() {
    let (host, _guest, mut accepted) = pair().await;
    let (mut stalled, _unread) = (host.open().await.unwrap(), accepted.recv().await);
    assert!(stalls(stalled.write_all(&vec![0; 1 << 20])).await);

    let (mut near, mut far) = (host.open().await.unwrap(), accepted.recv().await.unwrap());
    let (bulk, mut received) = (vec![7; 5 << 20], Vec::new());
    let write = async {
        send(&mut near, "header").await.and(near.write_all(&bulk).await).unwrap();
        drop(near);
    };
    let read =
        async { (recv::<String>(&mut far).await.unwrap(), far.read_to_end(&mut received).await.unwrap()) };
    assert_eq!(tokio::join!(write, read).1.0, "header");
    assert!(received == bulk);
}

#[tokio::test(start_paused = true)]
async fn at_the_cap_opening_waits_and_the_connection_lives() {
    let (host, _guest, _accepted) = pair().await;
    let mut open = futures::future::try_join_all((0..MAX_STREAMS).map(|_| host.open())).await.unwrap();
    assert!(stalls(host.open()).await);
    open.pop();
    assert!(host.open().await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn a_peer_that_keeps_every_stream_refuses_more_and_the_connection_lives() {
    let (host, guest, accepted) = pair().await;
    for _ in 0..10 * MAX_STREAMS {
        host.open().await.unwrap();
    }
    assert!(stalls(guest.closed()).await);
    assert_eq!(accepted.len(), 2 * MAX_STREAMS);
}

#[tokio::test(start_paused = true)]
async fn writing_to_a_stream_that_was_half_closed_and_dropped_does_not_hang() {
    let (host, _guest, mut accepted) = pair().await;
    host.open().await.unwrap().shutdown().await.unwrap();
    assert!(!stalls(accepted.recv().await.unwrap().write_all(&vec![0; 4 << 20])).await);
}

#[tokio::test(start_paused = true)]
async fn a_lost_connection_is_an_error_and_not_an_end() {
    let (host, guest, _accepted) = pair().await;
    let (mut reading, mut writing) = (host.open().await.unwrap(), host.open().await.unwrap());
    let (mut buffer, bulk) = ([0], vec![0; 4 << 20]);
    let (read, written, ()) =
        tokio::join!(reading.read(&mut buffer), writing.write_all(&bulk), async { drop(guest) });
    assert!(read.is_err() && written.is_err() && host.open().await.is_err() && host.is_closed());
}

#[tokio::test]
async fn bad_frames_and_handshakes_are_refused() {
    let read = async |mut bytes: &[u8]| recv::<String>(&mut bytes).await.unwrap_err().kind();
    assert_eq!(read(b"\xff\xff\xff\xff").await, ErrorKind::InvalidData);
    assert_eq!(read(b"\x02\0\0\0\x01\xff").await, ErrorKind::InvalidData);
    assert_eq!(read(b"\x09\0\0\0\x01a").await, ErrorKind::UnexpectedEof);

    for (greeting, complaint) in [(b"takeback\0\0\0\0", "protocol 0"), (b"sh: not foun", "not Takeback")] {
        let io = tokio::io::join(&greeting[..], tokio::io::sink());
        let error = Connection::new(io, Side::Host, drop).await.err().unwrap();
        assert!(error.to_string().contains(complaint), "{error}");
    }
}
