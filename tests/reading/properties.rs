//! Seeded property tests of the readers.

use std::io::{self, Read};

use gdiff::load::{Loaded, load_bytes};
use gdiff::report::view::{Analysis, Options, Report};
use gdiff::report::{Appearance, Format};
use gdiff::triage::{Filter, Roles, triage};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::common::dump::{Crowd, crowd, debug1, debug2, map_crash};
use crate::common::{example_dumps, fixture};
use crate::envelopes::{DAMAGE, RECORDS};

/// Hands its bytes over a few at a time, so that every buffer boundary is tried.
struct Trickle<'a> {
    bytes: &'a [u8],
    step: usize,
}

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.step.min(buffer.len());
        self.bytes.read(&mut buffer[..length])
    }
}

fn load(bytes: &[u8], step: usize) -> Loaded {
    load_bytes("input", &mut Trickle { bytes, step }, u64::MAX).unwrap_or_default()
}

/// Runs every stage after reading, and checks that no goroutine is lost on the way.
fn report_on(bytes: &[u8]) {
    let Loaded { snapshots, problems, .. } = load(bytes, usize::MAX);
    let (rules, filter, options) = (gdiff::rules::Rules::embedded(), Filter::default(), Options::default());
    let (processes, mut roles) = (gdiff::series::processes(snapshots, &[], &Default::default()), Roles::new(&rules));
    let code = gdiff::model::code::Code::default();
    let analyses: Vec<_> = processes
        .iter()
        .map(|process| Analysis { process, code: &code, triage: triage(process, &code, &mut roles, &filter) })
        .collect();
    let report = Report::new(&analyses, &problems, &[], &filter, &options);
    for (process, (index, snapshot)) in report
        .processes
        .iter()
        .flat_map(|process| process.snapshots.iter().enumerate().map(move |each| (process, each)))
    {
        assert_eq!(process.buckets.iter().map(|bucket| bucket.counts.at(index)).sum::<u64>(), snapshot.goroutines);
    }
    for format in [Format::Terminal, Format::Markdown, Format::Json, Format::Html] {
        format.write(&report, Appearance { all: true, width: 40, is_screen: true }, &mut io::sink()).unwrap();
    }
}

fn crowds() -> impl Strategy<Value = Vec<Crowd>> {
    let function =
        r"(main|net/http|a\.io/b-c/d%2ev2)\.(\(\*[A-Z][a-z]{1,5}(\[\.\.\.\])?\)\.)?[a-zé]{1,8}(\.func[1-3])?";
    let arguments = select(vec!["", "...", "0xc000012345", "{0x1, 0x2?}, _", "{{...}}, 0x0?, ..."]);
    let frame = (function, arguments, 1..2000)
        .prop_map(|(function, arguments, line)| format!("{function}({arguments}):{line}"));
    let state =
        select(vec!["select", "chan send", "chan receive, 12 minutes", "IO wait, locked to thread", "runnable"]);
    prop::collection::vec((1..4u64, state, prop::collection::vec(frame, 1..6)), 1..8).prop_map(|crowds| {
        let build = |((count, state, frames), index): ((u64, &str, Vec<String>), u64)| {
            crowd(10 * index, count, state, &[&frames.join(" < ")])
        };
        crowds.into_iter().zip(1..).map(build).collect()
    })
}

fn samples() -> Vec<Vec<u8>> {
    let mut profile = Vec::new();
    flate2::read::GzDecoder::new(&fixture("go1.26.pb.gz")[..]).read_to_end(&mut profile).unwrap();
    let zip = crate::zip(&[("a.tgz", &crate::gzip(crate::tar(&[("dump", map_crash().as_bytes())])))]);
    vec![
        example_dumps("leak").concat().into_bytes(),
        fixture("go1.26-debug1.txt"),
        RECORDS[4](&map_crash()).into_bytes(),
        profile,
        zip,
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_dump_in_any_stack_of_envelopes_reads_as_the_clean_one(
        crowds in crowds(),
        is_counted: bool,
        damage in 0..DAMAGE.len(),
        records in prop::collection::vec(0..RECORDS.len(), 0..4),
        step in 1..300usize,
    ) {
        let clean = if is_counted { debug1(0, &crowds) } else { debug2(0, &crowds) };
        let wrapped = records.iter().fold(DAMAGE[damage](&clean), |text, &record| RECORDS[record](&text));
        let content = |loaded: Loaded| loaded.snapshots.into_iter().map(|snapshot| (snapshot.extent, snapshot.groups)).collect::<Vec<_>>();
        let expected = content(load(clean.as_bytes(), usize::MAX));
        prop_assert_eq!(expected.len(), 1);
        prop_assert!(content(load(wrapped.as_bytes(), step)) == expected, "{}", wrapped);
    }

    #[test]
    fn arbitrary_bytes_hold_no_dump(bytes in prop::collection::vec(any::<u8>(), 0..2000)) {
        prop_assert!(load(&bytes, usize::MAX).snapshots.is_empty());
    }

    #[test]
    fn a_damaged_input_never_panics_or_loses_count(sample: Index, edits in prop::collection::vec(any::<(Index, Index, u8, u8)>(), 1..8)) {
        let mut bytes = sample.get(&samples()).clone();
        for (from, to, byte, edit) in edits {
            let (from, to) = (from.index(bytes.len()), to.index(bytes.len()));
            match edit % 3 {
                0 => bytes[from] = byte,
                1 => _ = bytes.drain(from + 1..(from + 1 + usize::from(byte)).min(bytes.len())),
                _ => _ = bytes.splice(to..to, bytes[from..(from + usize::from(byte)).min(bytes.len())].to_vec()),
            }
        }
        report_on(&bytes);
    }
}
