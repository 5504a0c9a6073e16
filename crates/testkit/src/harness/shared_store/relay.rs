//! A TCP relay with which a test takes a service away from its clients.

use std::{io, net::SocketAddr};

use tokio::{
    net::{TcpListener, TcpStream},
    sync::watch,
    task::{JoinHandle, JoinSet},
};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Up,
    Down,
    Hung,
}

/// It runs in the test's runtime, until it is dropped.
pub struct Relay {
    address: SocketAddr,
    state: watch::Sender<State>,
    task: JoinHandle<()>,
}

impl Relay {
    pub(super) async fn to(target: SocketAddr) -> Self {
        let listener = TcpListener::bind((target.ip(), 0)).await.unwrap();
        let (address, (state, watcher)) = (listener.local_addr().unwrap(), watch::channel(State::Up));
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                connections.spawn(carry(client, target, watcher.clone()));
            }
        });
        Self { address, state, task }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Closes every connection, and each new one at once.
    pub fn go_down(&self) {
        self.state.send_replace(State::Down);
    }

    /// Keeps connections open and takes new ones, but carries nothing. What was sent arrives after `come_back`.
    pub fn hang(&self) {
        self.state.send_replace(State::Hung);
    }

    pub fn come_back(&self) {
        self.state.send_replace(State::Up);
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn carry(
    mut client: TcpStream,
    target: SocketAddr,
    mut state: watch::Receiver<State>,
) -> io::Result<()> {
    let copy = async {
        let mut server = TcpStream::connect(target).await?;
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
    };
    tokio::pin!(copy);
    loop {
        let now = *state.borrow_and_update();
        if now == State::Down {
            return Ok(());
        }
        tokio::select! {
            biased;
            changed = state.changed() => changed.map_err(io::Error::other)?,
            result = &mut copy, if now == State::Up => return result,
        }
    }
}
