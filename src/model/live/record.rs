//! The facts of a dump's trailer as they are saved. `docs/live.md` and `docs/proofs.md` describe each.

use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};

use super::Unknown;
use super::activity::{Flow, Identity, Motion, Vitals};
use super::proof::{Alarm, Holding, Outside, Release, Wakers};

/// One line, written as JSON. Goroutines or addresses that share a fact share a line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Unknown(Unknown),
    Identity(Identity),
    Vitals(Vitals),
    /// `is_whole` says that every object with a flow has a record of it.
    Sampling {
        rounds: u64,
        is_whole: bool,
    },
    /// The motion of the goroutine `id`, and of all others in the dump up to the id `through`.
    Motion {
        id: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        through: Option<u64>,
        motion: Motion,
    },
    StackFlow {
        like: u64,
        flow: Flow,
    },
    ObjectFlow {
        address: u64,
        flow: Flow,
    },
    Object {
        address: u64,
        ids: Vec<u64>,
    },
    Wakers {
        wakers: Wakers,
        addresses: Vec<u64>,
    },
    Unwakeable {
        ids: Vec<u64>,
    },
    Hijacked {
        ids: Vec<u64>,
    },
    ClosedChannel {
        ids: Vec<u64>,
    },
    EndedConnections {
        count: u64,
    },
    Done {
        addresses: Vec<u64>,
    },
    Holding {
        address: u64,
        holding: Holding,
    },
    Due {
        address: u64,
        release: Release,
        ids: Vec<u64>,
    },
    Alarm {
        alarm: Alarm,
        ids: Vec<u64>,
    },
    Outside {
        outside: Outside,
        ids: Vec<u64>,
    },
}

impl Record {
    /// Whether a JSON key names a variant. A line that has such a key and does not parse is damaged.
    pub fn is_kind(key: &str) -> bool {
        !Self::deserialize(StrDeserializer::<Error>::new(key))
            .is_err_and(|why| why.to_string().starts_with("unknown variant"))
    }
}
