//! Connection details: a composed Secret for a v2 XR, and the XR's own for a legacy one.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde_json::json;

use super::Response;
use super::wait::Subject;
use crate::needs::Unmet;
use crate::{Needs, Resource, Result, bail};

const SECRET_KEY: &str = "connection-secret";

#[derive(Default)]
pub(super) struct Connection {
    details: BTreeMap<String, Result<Bytes, Unmet>>,
    /// The name and namespace that the author chose.
    secret: Option<(String, Option<String>)>,
}

impl Response {
    /// Publishes a connection detail.
    ///
    /// A legacy XR's details go to its own connection Secret. A v2 XR has none, so one is
    /// composed under the key `connection-secret`: see [`Response::set_connection_secret`].
    pub fn set_connection_detail(&mut self, name: &str, value: impl AsRef<[u8]>) {
        self.plan
            .connection
            .details
            .insert(name.into(), Ok(Bytes::copy_from_slice(value.as_ref())));
    }

    /// Publishes a composed resource's connection detail `source` as `name`.
    ///
    /// While any source is missing, the Secret is held or is not yet created.
    pub fn connection_detail_from(
        &mut self,
        name: &str,
        key: impl AsRef<str>,
        source: &str,
    ) -> Result {
        self.connection_detail_with(name, |needs| Ok(needs.connection_detail(key, source)?))
    }

    /// As [`Response::connection_detail_from`], for a value that is worked out from needs.
    pub fn connection_detail_with<T: AsRef<[u8]>>(
        &mut self,
        name: &str,
        build: impl FnOnce(&Needs<'_>) -> Result<T>,
    ) -> Result {
        let built = self.with_needs(None, build);
        let value = built.map_err(|error| {
            error.context(format_args!("cannot set connection detail {name:?}"))
        })?;
        let value = value.map(|value| Bytes::copy_from_slice(value.as_ref()));
        self.plan.connection.details.insert(name.into(), value);
        Ok(())
    }

    /// Names the Secret that is composed for a v2 XR. A cluster-scoped XR needs the namespace.
    ///
    /// By default it is what the XR's `spec.writeConnectionSecretToRef` says, if its XRD has that
    /// field, and otherwise `<XR name>-connection` in the XR's namespace.
    pub fn set_connection_secret(&mut self, name: &str, namespace: Option<&str>) {
        self.plan.connection.secret = Some((name.into(), namespace.map(String::from)));
    }

    /// Sets a connection detail in the protocol's own field, which Crossplane ignores for a v2 XR.
    pub fn set_legacy_connection_detail(&mut self, name: &str, value: impl AsRef<[u8]>) {
        let value = Bytes::copy_from_slice(value.as_ref());
        self.composite_mut().connection_details.insert(name.into(), value);
    }

    pub(super) fn publish_connection_details(&mut self) -> Result {
        let connection = std::mem::take(&mut self.plan.connection);
        if connection.details.is_empty() {
            return Ok(());
        }
        let is_valid = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if let Some(name) =
            connection.details.keys().find(|name| name.is_empty() || !name.chars().all(is_valid))
        {
            bail!(
                "connection detail {name:?}: a Secret's keys hold only letters, digits, '-', '_' and '.'"
            );
        }
        match self.request.clone().observed_composite() {
            Some(xr) if xr.is_legacy_composite() => self.publish_natively(xr, connection),
            Some(xr) => return self.compose_secret(xr, connection),
            None => bail!("cannot publish connection details without an XR"),
        }
        Ok(())
    }

    fn publish_natively(&mut self, xr: &Resource, connection: Connection) {
        for (name, value) in connection.details {
            let value = value.map(Some).unwrap_or_else(|unmet| {
                let last = xr.connection_details().get(&name).map(|last| last.0.clone());
                self.wait(
                    Subject::Other(format!("connection detail {name}")),
                    last.is_some(),
                    unmet,
                );
                last
            });
            self.composite_mut().connection_details.extend(value.map(|value| (name, value)));
        }
    }

    fn compose_secret(&mut self, xr: &Resource, connection: Connection) -> Result {
        let reference = |field| {
            xr.text_at(&["spec", "writeConnectionSecretToRef", field])
                .filter(|it| !it.is_empty())
                .map(String::from)
        };
        let (name, namespace) = connection.secret.unwrap_or_else(|| {
            let default = || format!("{}-connection", xr.name().unwrap_or_default());
            (reference("name").unwrap_or_else(default), reference("namespace"))
        });
        let Some(namespace) = xr.namespace().map(String::from).or(namespace) else {
            bail!(
                "the connection Secret of a cluster-scoped XR needs a namespace; call `set_connection_secret`"
            );
        };
        let details = connection.details.into_iter();
        let data = details.map(|(name, value)| Ok((name, BASE64_STANDARD.encode(value?))));
        match data.collect::<Result<BTreeMap<_, _>, Unmet>>() {
            Ok(data) => {
                let secret = json!({
                    "apiVersion": "v1",
                    "kind": "Secret",
                    "metadata": {"name": name, "namespace": namespace},
                    "type": "connection.crossplane.io/v1alpha1",
                    "data": data,
                });
                self.compose(SECRET_KEY, secret).map(drop)
            }
            Err(unmet) => {
                let key = self.claim(SECRET_KEY)?;
                self.hold_resource(&key, unmet)
            }
        }
    }
}
