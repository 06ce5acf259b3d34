//! Bytes that were fetched and found to hold a dump.

use jiff::Timestamp;

use super::judge::Contents;

pub struct Dump {
    pub bytes: Vec<u8>,
    /// When it was asked for, which is nearer to the moment it shows than when its last byte came.
    pub time: Timestamp,
    pub contents: Contents,
}
