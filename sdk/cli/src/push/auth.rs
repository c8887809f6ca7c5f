//! Answering a registry's challenge with what `docker login` stored.

use base64::prelude::{BASE64_STANDARD, Engine};
use crossfn_kube::Diagnostic;
use docker_credential::DockerCredential;
use http_auth::ChallengeRef;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Method, RequestBuilder, Url};
use serde_json::Value;

use super::login;
use super::reference::Reference;
use super::transport::{Fault, Reply, Transport};

pub struct Auth<'a> {
    reference: &'a Reference,
    /// Looked up at the first challenge, since a helper may prompt.
    credential: Option<Option<DockerCredential>>,
    header: Option<HeaderValue>,
    /// Everything that has been sent, in case the registry repeats it in a message.
    secrets: Vec<String>,
}

impl<'a> Auth<'a> {
    pub fn new(reference: &'a Reference) -> Self {
        Self { reference, credential: None, header: None, secrets: Vec::new() }
    }

    pub fn sign(&self, request: RequestBuilder) -> RequestBuilder {
        match &self.header {
            Some(header) => request.header(AUTHORIZATION, header),
            None => request,
        }
    }

    /// Prepares the header that a 401 reply asks for.
    pub async fn answer(&mut self, reply: &Reply, transport: &Transport) -> Result<(), Fault> {
        if self.credential.is_none() {
            self.credential = Some(login::find(self.reference, transport.timeout)?);
        }
        let headers = reply.headers.get_all(WWW_AUTHENTICATE);
        let challenges: Vec<ChallengeRef<'_>> = headers
            .iter()
            .filter_map(|header| http_auth::parse_challenges(header.to_str().ok()?).ok())
            .flatten()
            .collect();
        self.header = match challenges
            .iter()
            .find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"))
        {
            Some(challenge) => {
                let token = self.fetch_token(challenge, transport).await?;
                Some(self.authorization("Bearer", token)?)
            }
            None => self.basic()?,
        };
        Ok(())
    }

    /// The error for a registry that says no.
    pub fn refusal(&self) -> Diagnostic {
        let message = match &self.credential {
            Some(Some(_)) => {
                "the registry refused the stored credentials: the password is wrong or expired, or the account may not push here"
            }
            _ => "the registry refused a push without credentials, and none are stored for it",
        };
        Diagnostic::new(message)
            .with_hint(format!("run `docker login {}`", self.reference.registry))
    }

    pub fn redact(&self, text: &str) -> String {
        let secrets = self.secrets.iter().filter(|secret| !secret.is_empty());
        secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "[redacted]"))
    }

    fn basic(&mut self) -> Result<Option<HeaderValue>, Diagnostic> {
        let Some(Some(DockerCredential::UsernamePassword(user, password))) = &self.credential
        else {
            return Ok(None);
        };
        let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
        self.secrets.push(password.clone());
        self.authorization("Basic", encoded).map(Some)
    }

    fn authorization(&mut self, scheme: &str, secret: String) -> Result<HeaderValue, Diagnostic> {
        let mut header = HeaderValue::try_from(format!("{scheme} {secret}"))
            .map_err(|_| bad_token_service("an invalid token"))?;
        header.set_sensitive(true);
        self.secrets.push(secret);
        Ok(header)
    }

    async fn fetch_token(
        &mut self,
        challenge: &ChallengeRef<'_>,
        transport: &Transport,
    ) -> Result<String, Fault> {
        let parameter = |name: &str| {
            let found = challenge.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
            found.map(|(_, value)| value.to_unescaped())
        };
        let realm = parameter("realm").and_then(|realm| Url::parse(&realm).ok());
        let realm = realm.ok_or_else(|| bad_token_service("no valid address"))?;
        let mut fields =
            vec![("scope", format!("repository:{}:pull,push", self.reference.repository))];
        fields.extend(parameter("service").map(|service| ("service", service)));

        let request = if let Some(Some(DockerCredential::IdentityToken(token))) = &self.credential {
            self.secrets.push(token.clone());
            let form = url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(&fields)
                .extend_pairs([
                    ("grant_type", "refresh_token"),
                    ("client_id", "crossfn"),
                    ("refresh_token", token),
                ])
                .finish();
            transport
                .request(Method::POST, &realm)?
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                .body(form)
        } else {
            let basic = self.basic()?.map(|header| (AUTHORIZATION, header));
            transport
                .request(Method::GET, &realm)?
                .query(&fields)
                .headers(basic.into_iter().collect())
        };
        let reply = transport.send(request, None).await?;
        if matches!(reply.status.as_u16(), 400 | 401 | 403) {
            return Err(self.refusal().into());
        }
        let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let token = ["token", "access_token"]
            .iter()
            .find_map(|key| body[key].as_str().filter(|token| !token.is_empty()));
        let missing = || reply.fault(bad_token_service(&format!("no token ({})", reply.status)));
        token.map(str::to_owned).ok_or_else(missing)
    }
}

fn bad_token_service(what: &str) -> Diagnostic {
    Diagnostic::new(format!("the registry's token service gave {what}"))
        .with_hint("try again later, or tell whoever runs the registry")
}
