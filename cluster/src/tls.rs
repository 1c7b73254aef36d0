//! Mutual TLS for Ballista's servers and connections.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use ballista_core::extension::{EndpointOverrideFn, SessionConfigExt};
use ballista_core::utils::{GrpcClientConfig, create_grpc_client_endpoint};
use datafusion::common::{Result, config_datafusion_err};
use datafusion::prelude::SessionConfig;
use tonic::transport::{
    Certificate, ClientTlsConfig, Endpoint, Error, Identity, Server, ServerTlsConfig,
};

use crate::keys::{Keys, MEMBER_NAME};

/// Without a limit, a silent peer would hold a client or one of a server's sockets for ever.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(crate) struct Tls {
    client: ClientTlsConfig,
    server: ServerTlsConfig,
}

impl Tls {
    /// Makes the keys if there are none.
    pub(crate) fn for_server() -> Result<Self> {
        Self::load(|folder| Keys::make_if_missing(folder).and_then(|()| Keys::read(folder)))
    }

    /// Never makes keys, since no running cluster would accept new ones.
    pub(crate) fn for_client() -> Result<Self> {
        Self::load(Keys::read)
    }

    fn load(read: fn(&Path) -> anyhow::Result<Keys>) -> Result<Self> {
        let folder = Keys::folder().map_err(|cause| config_datafusion_err!("{cause:#}"))?;
        read(&folder).and_then(Self::new).map_err(|cause| {
            config_datafusion_err!("cannot use the keys in {}: {cause:#}", folder.display())
        })
    }

    fn new(keys: Keys) -> anyhow::Result<Self> {
        let authority = Certificate::from_pem(keys.authority);
        let identity = Identity::from_pem(keys.certificate, keys.key);
        let tls = Self {
            client: ClientTlsConfig::new()
                .domain_name(MEMBER_NAME)
                .ca_certificate(authority.clone())
                .identity(identity.clone())
                .timeout(HANDSHAKE_TIMEOUT),
            server: ServerTlsConfig::new()
                .client_ca_root(authority)
                .identity(identity)
                .timeout(HANDSHAKE_TIMEOUT),
        };
        // This parses the files, so that bad ones are reported now and not at a connection.
        let parsed = tls.secure_server(Server::builder());
        parsed.context("the files are damaged or do not belong together")?;
        Ok(tls)
    }

    /// The server then turns away every client that does not hold the cluster's key.
    pub(crate) fn secure_server(&self, server: Server) -> Result<Server, Error> {
        server.tls_config(self.server.clone())
    }

    pub(crate) fn secure_endpoint(&self, endpoint: Endpoint) -> Result<Endpoint, Error> {
        // Ballista calls some peers by `http://`, for which tonic silently ignores TLS settings.
        // An endpoint's address cannot change, so it is built again with Ballista's defaults.
        let endpoint = match endpoint.uri().to_string().strip_prefix("http://") {
            Some(address) => create_grpc_client_endpoint(
                format!("https://{address}"),
                Some(&GrpcClientConfig::default()),
            )?,
            None => endpoint,
        };
        endpoint.tls_config(self.client.clone())
    }

    /// [`Self::secure_endpoint`] in the form that Ballista's settings take.
    pub(crate) fn endpoint_hook(&self) -> EndpointOverrideFn {
        let tls = self.clone();
        Arc::new(move |endpoint| Ok(tls.secure_endpoint(endpoint)?))
    }

    /// Covers the connections that plans open: to submit a query, and to fetch shuffle files.
    pub(crate) fn secure_session(&self, config: SessionConfig) -> SessionConfig {
        config
            .with_ballista_use_tls(true)
            .with_ballista_override_create_grpc_client_endpoint(self.endpoint_hook())
    }
}
