//! Takes dumps from a program's pprof pages, over HTTP or HTTPS.

mod client;
mod pprof;
mod proxy;
mod tls;

pub use client::Client;
pub use pprof::Pprof;
