//! Listening sockets, named as Go names them.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use socket2::{Domain, Socket, Type};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;

/// A connection of any kind.
pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub(super) enum Listener {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(tokio::net::UnixListener, String),
}

impl Listener {
    pub fn bind(network: &str, address: &str) -> Result<Self, String> {
        let listener = match network {
            #[cfg(unix)]
            "unix" => tokio::net::UnixListener::bind(address)
                .map(|listener| Self::Unix(listener, address.to_owned())),
            _ => bind_tcp(network, address).map(Self::Tcp),
        };
        listener.map_err(|error| format!("cannot listen on {address}: {error}"))
    }

    /// The address that was bound, with the port that the system picked for port 0.
    pub fn address(&self) -> String {
        match self {
            Self::Tcp(listener) => listener.local_addr().map(|a| a.to_string()).unwrap_or_default(),
            #[cfg(unix)]
            Self::Unix(_, path) => path.clone(),
        }
    }

    /// The next connection and its peer. Failures, such as running out of files, are waited out.
    pub async fn accept(&self) -> (Box<dyn Stream>, String) {
        loop {
            match self.try_accept().await {
                Ok(accepted) => return accepted,
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(250)).await;
                }
            }
        }
    }

    async fn try_accept(&self) -> io::Result<(Box<dyn Stream>, String)> {
        match self {
            Self::Tcp(listener) => {
                let (stream, peer) = listener.accept().await?;
                stream.set_nodelay(true)?;
                Ok((Box::new(stream), peer.to_string()))
            }
            #[cfg(unix)]
            Self::Unix(listener, path) => Ok((Box::new(listener.accept().await?.0), path.clone())),
        }
    }
}

#[cfg(unix)]
impl Drop for Listener {
    fn drop(&mut self) {
        if let Self::Unix(_, path) = self {
            // A socket file that is left behind keeps the next start from binding.
            let _ = std::fs::remove_file(path);
        }
    }
}

fn bind_tcp(network: &str, address: &str) -> io::Result<TcpListener> {
    let mut outcome = Err(io::Error::other(format!("it is no {network} address")));
    for candidate in candidates(network, address)? {
        outcome = listen(candidate, network == "tcp6");
        // Only a missing address family is a reason to try the next: a port in use is not.
        if outcome.as_ref().err().is_none_or(|error| error.kind() == io::ErrorKind::AddrInUse) {
            break;
        }
    }
    outcome
}

/// With no host, every interface of both families. For a name, IPv4 first, as in Go.
fn candidates(network: &str, address: &str) -> io::Result<Vec<SocketAddr>> {
    let mut all = match address.strip_prefix(':').and_then(|port| port.parse().ok()) {
        Some(port) => {
            vec![(Ipv6Addr::UNSPECIFIED, port).into(), (Ipv4Addr::UNSPECIFIED, port).into()]
        }
        None => {
            let mut found: Vec<_> = address.to_socket_addrs()?.collect();
            found.sort_by_key(SocketAddr::is_ipv6);
            found
        }
    };
    all.retain(|found| {
        network == "tcp" || network == if found.is_ipv4() { "tcp4" } else { "tcp6" }
    });
    Ok(all)
}

fn listen(address: SocketAddr, only_v6: bool) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(only_v6)?;
    }
    // On Windows this would let two processes share the port.
    socket.set_reuse_address(cfg!(unix))?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(1024)?;
    TcpListener::from_std(socket.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_host_means_every_interface() {
        let all = |network, address| format!("{:?}", candidates(network, address).unwrap());
        assert_eq!(all("tcp", ":9443"), "[[::]:9443, 0.0.0.0:9443]");
        assert_eq!(all("tcp4", ":9443"), "[0.0.0.0:9443]");
        assert_eq!(all("tcp6", ":9443"), "[[::]:9443]");
        assert_eq!(all("tcp", "[::1]:1"), "[[::1]:1]");
        assert_eq!(all("tcp6", "127.0.0.1:1"), "[]");
        assert!(candidates("tcp", "9443").is_err());
    }
}
