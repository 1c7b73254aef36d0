//! What the programs of the scheduler and the executor share.

use std::net::SocketAddrV4;

use anyhow::{Result, bail};

/// The host that a server tells the others to call: `chosen`, or else the one it listens on.
pub fn advertised_host(listen: SocketAddrV4, chosen: Option<String>) -> Result<String> {
    match chosen {
        _ if listen.port() == 0 => bail!("--listen needs a port other than 0"),
        Some(host) => Ok(host),
        None if listen.ip().is_unspecified() => bail!("--listen {listen} needs --advertise HOST"),
        None => Ok(listen.ip().to_string()),
    }
}

/// Logs to stderr, at the level in `RUST_LOG` or else at `info`.
pub fn start_log() {
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("info"));
}
