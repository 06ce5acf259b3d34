//! One GET, with credentials kept to the origin that the user named.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Request, header};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, SocksConnector, TcpConnector};
use ureq::{Agent, Proxy, ProxyProtocol};
use url::{Position, Url};

use super::proxy;
use super::tls::{self, Tls, TlsConnector};
use crate::capture::{Error, Failure, Options, target};

const REDIRECTS: usize = 10;

pub struct Client {
    headers: HeaderMap,
    tls: Tls,
    timeout: Duration,
    max_bytes: u64,
}

enum HttpResponse {
    Body(Vec<u8>),
    Redirect(Url),
}

impl Client {
    pub fn new(options: &Options, max_bytes: u64) -> Result<Client, Error> {
        let headers = options.header.iter().zip(1..).map(|(text, number)| header(text).ok_or(Error::Header(number)));
        let headers = headers.collect::<Result<_, _>>()?;
        Ok(Client { headers, tls: Tls::new(options)?, timeout: options.timeout(), max_bytes })
    }

    /// Follows redirects itself, because ureq would carry headers such as `X-Api-Key` to another origin.
    pub fn get(&self, named: &Url) -> Result<Vec<u8>, Failure> {
        let deadline = Instant::now() + self.timeout;
        let mut url = named.clone();
        // After a redirect to another origin, that server chooses the URL. So no credentials are sent from then on,
        // even if a later redirect leads back.
        let mut is_home = true;
        for _ in 0..=REDIRECTS {
            match self.step(&url, is_home.then(|| self.credentials(named)), deadline) {
                Ok(HttpResponse::Body(bytes)) => return Ok(bytes),
                Ok(HttpResponse::Redirect(next)) => url = next,
                Err(failure) if is_home => return Err(failure),
                Err(failure) => {
                    let is_other_page = url.path().rsplit('/').next() != named.path().rsplit('/').next();
                    return Err(Failure::Elsewhere { failure: failure.into(), is_other_page });
                }
            }
            is_home &= url.origin() == named.origin();
            if !is_home {
                // Servers copy the query into a redirect, and it may hold a token.
                let form = url.query().and_then(|query| query.split('&').find(|pair| pair.starts_with("debug=")));
                url.set_query(form.map(str::to_owned).as_deref());
            }
        }
        Err(Failure::Redirects)
    }

    fn credentials(&self, url: &Url) -> HeaderMap {
        let mut headers = self.headers.clone();
        if !url.username().is_empty() || url.password().is_some() {
            let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            let basic = format!("Basic {}", BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>()));
            headers.entry(header::AUTHORIZATION).or_insert(basic.parse().expect("base64 is valid in a header"));
        }
        headers
    }

    fn step(&self, url: &Url, credentials: Option<HeaderMap>, deadline: Instant) -> Result<HttpResponse, Failure> {
        let proxy = proxy::for_url(url)?;
        let is_proxied = proxy.is_some();
        let agent = self.agent(url, proxy, credentials.is_some(), deadline);
        self.request(&agent, url, credentials.unwrap_or_default()).map_err(|failure| match failure {
            // ureq gives these kinds to the refusals of a SOCKS proxy.
            Failure::Network(io::ErrorKind::Other | io::ErrorKind::PermissionDenied) if is_proxied => {
                Failure::Proxied(Failure::Tunnel.into())
            }
            _ if is_proxied => Failure::Proxied(failure.into()),
            _ => failure,
        })
    }

    /// An agent serves one request: a connection kept open would show in the dumps as a parked goroutine.
    fn agent(&self, url: &Url, proxy: Option<Proxy>, with_identity: bool, deadline: Instant) -> Agent {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("gdiff/", env!("CARGO_PKG_VERSION")))
            .timeout_global(Some(deadline.saturating_duration_since(Instant::now())));
        let needs_tls =
            url.scheme() == "https" || proxy.as_ref().is_some_and(|proxy| proxy.protocol() == ProxyProtocol::Https);
        let connector =
            ().chain(SocksConnector::default())
                .chain(ConnectProxyConnector::default())
                .chain(TcpConnector::default())
                .chain(TlsConnector(needs_tls.then(|| self.tls.config(with_identity))));
        Agent::with_parts(config.proxy(proxy).build(), connector, DefaultResolver::default())
    }

    fn request(&self, agent: &Agent, url: &Url, headers: HeaderMap) -> Result<HttpResponse, Failure> {
        let without_user = format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterQuery]);
        let mut request =
            Request::get(without_user).body(()).map_err(|_| Failure::Network(io::ErrorKind::InvalidInput))?;
        *request.headers_mut() = headers;
        request.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        let response = agent.run(request).map_err(|error| self.failure(error))?;
        match response.status().as_u16() {
            200 => self.read(response.into_body()).map(HttpResponse::Body),
            301..=303 | 307 | 308 => {
                let location = response.headers().get(header::LOCATION).and_then(|value| value.to_str().ok());
                let next = location.and_then(|location| url.join(location).ok()).filter(target::is_http);
                next.map(HttpResponse::Redirect).ok_or(Failure::Redirects)
            }
            status => Err(Failure::Status(status)),
        }
    }

    /// ureq is built without gzip, so these are the bytes that the server wrote.
    fn read(&self, body: ureq::Body) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        match body.into_reader().take(self.max_bytes + 1).read_to_end(&mut bytes).map_err(ureq::Error::from) {
            Ok(length) if length as u64 > self.max_bytes => Err(Failure::TooLarge(self.max_bytes)),
            Ok(_) => Ok(bytes),
            Err(ureq::Error::Timeout(_)) => Err(Failure::Stalled(self.timeout)),
            Err(_) => Err(Failure::CutShort),
        }
    }

    /// ureq's own messages may quote the URL or the server.
    fn failure(&self, error: ureq::Error) -> Failure {
        use io::ErrorKind::*;
        match error {
            ureq::Error::Timeout(_) => Failure::Stalled(self.timeout),
            ureq::Error::HostNotFound => Failure::UnknownHost,
            ureq::Error::ConnectProxyFailed(_) => Failure::Tunnel,
            ureq::Error::Io(error) => match (error.get_ref().and_then(|inner| inner.downcast_ref()), error.kind()) {
                (Some(error), _) => tls::failure(error),
                (_, ConnectionRefused) => Failure::Refused,
                (_, UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe) => Failure::NoAnswer,
                _ if is_failed_lookup(&error) => Failure::UnknownHost,
                (_, kind) => Failure::Network(kind),
            },
            _ => Failure::NoAnswer,
        }
    }
}

fn header(text: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = text.split_once(':')?;
    Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
}

/// The standard library gives a failed lookup no kind: Unix has only this text, and Windows these codes.
fn is_failed_lookup(error: &io::Error) -> bool {
    error.to_string().starts_with("failed to lookup address") || matches!(error.raw_os_error(), Some(11001..=11004))
}
