pub mod image;
mod motions;

use std::sync::{Arc, Mutex};

use image::{G_RUNS, G_SP, G_STATUS, Image, SUDOG_NEXT_CASE, TEXT};

use super::build_info::{self, BuildInfo};
use super::memory::{Memory, WORD, word};
use super::module::TableFormat;
use super::runtime::{Moment, Runtime, SystemFacts};
use crate::model::live::{Live, Record, Topic};

const FORMATS: [TableFormat; 2] = [TableFormat::Go118, TableFormat::Go120];
const THREE_MINUTES: i64 = 200_000_000_000;

/// An image that a test changes between looks.
struct Running {
    image: Arc<Mutex<Image>>,
    memory: Arc<dyn Memory>,
    runtime: Runtime,
    now: i64,
}

impl Memory for Mutex<Image> {
    fn read(&self, address: u64, buffer: &mut [u8]) -> usize {
        self.lock().unwrap().memory.read(address, buffer)
    }
}

impl Running {
    /// The time from one look to the next.
    const STEP_MS: u64 = 20;

    fn open(image: Image) -> Option<Self> {
        let data = std::slice::from_ref(&image.data);
        let BuildInfo::Supported(build) = build_info::find(&image.memory, data)? else { return None };
        let runtime = Runtime::find(&image.memory, data, build).ok()?;
        let image = Arc::new(Mutex::new(image));
        Some(Self { memory: image.clone(), image, runtime, now: THREE_MINUTES })
    }

    fn change(&self, change: impl FnOnce(&mut Image)) {
        change(&mut self.image.lock().unwrap());
    }

    fn look<T>(&mut self, look: impl FnOnce(&mut Runtime, &Moment) -> T) -> T {
        self.now += Self::STEP_MS as i64 * 1_000_000;
        look(&mut self.runtime, &Moment { pid: 0, memory: &*self.memory, shared: self.memory.clone(), now: self.now })
    }

    fn sample(&mut self) {
        _ = self.look(Runtime::sample);
    }

    fn dump(&mut self) -> Option<String> {
        let mut text = Vec::new();
        self.look(|runtime, moment| runtime.dump(moment, SystemFacts::default(), &mut text)).ok()?;
        Some(String::from_utf8(text).unwrap())
    }
}

fn facts(dump: &str) -> Live {
    let mut live = Live::default();
    for fact in dump.lines().filter_map(|line| line.strip_prefix("gdiff fact ")) {
        live.add(serde_json::from_str(fact).unwrap());
    }
    live
}

/// A first dump, up to its facts.
fn dump(image: &Image) -> Option<String> {
    Some(Running::open(image.clone())?.dump()?.split("gdiff fact ").next()?.to_owned())
}

#[test]
fn a_fact_keeps_its_kind_and_may_have_fields_that_are_no_longer_written() {
    assert_eq!(["stack_flow", "unwakeable", "weather"].map(Record::is_kind), [true, true, false]);
    let live = facts(concat!(
        r#"gdiff fact {"object_flow":{"address":8,"flow":{"passed":2,"may_have_passed":1,"median_ms":5,"longest_ms":9}}}"#,
        "\n",
        r#"gdiff fact {"outside":{"outside":{"kind":"tcp","name":"db:1","unread":3,"unsent":4},"ids":[7]}}"#,
    ));
    assert_eq!(live.activity.flow_through(8).unwrap().passed, 2);
    assert_eq!(live.proof.outside(7).unwrap().unsent, Some(4));
}

#[test]
fn both_table_formats_print_as_debug_2_with_a_trailer() {
    for format in FORMATS {
        let image = Image::new(format, 1);
        let [full, empty] = image.channels;
        let expected = format!(
            "goroutine 1 [IO wait, locked to thread]:\nmain.main()\n\t/src/main.go:12 +0x11\n\n\
             goroutine 7 [select, 3 minutes]:\nmain.send(...)\n\t/src/main.go:12\n\
             main.work[...](0xc0de, {{0x34?}})\n\t/src/main.go:10 +0x11\n\
             created by main.main in goroutine 1\n\t/src/main.go:12 +0x11\n\n\
             gdiff build go=go1.26.3 module=example.com/shop version=v1.2.3 revision=0123abc modified=false release=\n\
             gdiff channel {full:#x} len=4 cap=4 elem=main.job\n\
             gdiff channel {empty:#x} len=0 cap=0 elem=main.job\n\
             gdiff g 1 runs=5\n\
             gdiff g 7 runs=6 send={full:#x} recv={empty:#x}\n"
        );
        assert_eq!(dump(&image).unwrap(), expected);
    }
}

#[test]
fn a_stack_that_was_walked_before_is_printed_with_its_own_values_and_callers() {
    let mut running = Running::open(Image::new(TableFormat::Go120, 1)).unwrap();
    let first = running.dump().unwrap();
    let (start, bytes) = running.image.lock().map(|image| (image.memory.start, image.memory.bytes.clone())).unwrap();
    for argument in (0..bytes.len()).step_by(WORD).filter(|&at| word(&bytes, at) == 0xc0de) {
        running.change(|image| image.set(start + argument as u64, 0));
    }
    assert!(first.contains("(0xc0de, ") && running.dump().unwrap().contains("main.work[...](0x0, "));
    running.change(|image| image.set(image.worker - WORD as u64, 0xbad));
    assert!(running.dump().unwrap().contains("...additional frames elided..."));
}

#[test]
fn a_deep_stack_keeps_both_ends() {
    let text = dump(&Image::new(TableFormat::Go120, 5000)).unwrap();
    assert_eq!(text.matches("main.work").count(), 50);
    assert!(text.contains("\n...9900 frames elided...\n") && !text.contains("additional"), "{text}");
}

#[test]
fn a_goroutine_without_a_stack_shows_the_function_that_its_go_statement_named() {
    let mut image = Image::new(TableFormat::Go120, 1);
    image.set(image.worker + G_STATUS, 2);
    image.set(image.worker + G_SP, 0);
    let text = Running::open(image).unwrap().dump().unwrap();
    assert!(text.contains("goroutine 7 [running]:\nmain.work[...](...)\n\t/src/main.go:10\ncreated"), "{text}");
    assert!(facts(&text).unknowns.iter().any(|unknown| unknown.topic == Topic::RunningStacks));
}

/// Goroutine 7 runs once after each of the first `moves` reads of its record.
struct Moving {
    image: Mutex<Image>,
    moves: Mutex<std::ops::Range<u64>>,
}

impl Memory for Moving {
    fn read(&self, address: u64, buffer: &mut [u8]) -> usize {
        let mut image = self.image.lock().unwrap();
        let (length, runs) = (image.memory.read(address, buffer), image.worker + G_RUNS);
        if (address..address + length as u64).contains(&runs)
            && let Some(count) = self.moves.lock().unwrap().next()
        {
            image.set(runs, count);
        }
        length
    }
}

#[test]
fn a_goroutine_that_ran_during_the_copy_is_read_again_but_not_for_ever() {
    for (moves, header) in [(4, "goroutine 7 [select"), (u64::MAX, "goroutine 7 [running]")] {
        let image = Image::new(TableFormat::Go120, 1);
        let mut running = Running::open(image.clone()).unwrap();
        running.memory = Arc::new(Moving { image: image.into(), moves: (0..moves).into() });
        let text = running.dump().unwrap();
        assert!(text.contains(header), "{text}");
        assert_eq!(text.contains("gdiff g 7 runs=3 send="), moves == 4, "{text}");
    }
}

#[test]
fn a_loop_of_select_cases_gives_no_channels() {
    let mut image = Image::new(TableFormat::Go120, 1);
    image.set(image.sudogs[1] + SUDOG_NEXT_CASE, image.sudogs[0]);
    let text = dump(&image).unwrap();
    assert!(text.contains("goroutine 7 [select") && text.ends_with("gdiff g 7 runs=6\n"), "{text}");
}

/// An image in which one word is wrong for as many reads as its address is listed.
struct Torn(Mutex<Image>, Mutex<Vec<u64>>);

impl Memory for Torn {
    fn read(&self, address: u64, buffer: &mut [u8]) -> usize {
        let length = self.0.read(address, buffer);
        if let Some(torn) = self.1.lock().unwrap().pop_if(|torn| (address..address + length as u64).contains(torn)) {
            buffer[(torn - address) as usize..][..WORD].fill(0xba);
        }
        length
    }
}

#[test]
fn a_stack_that_changed_between_two_system_calls_is_copied_again() {
    let mut image = Image::new(TableFormat::Go120, 1);
    image.set(image.worker + G_STATUS, 3);
    let mut running = Running::open(image.clone()).unwrap();
    running.memory = Arc::new(Torn(Mutex::new(image.clone()), Mutex::new(vec![image.worker - WORD as u64; 3])));
    let text = running.dump().unwrap();
    assert!(text.contains("goroutine 7 [syscall") && !text.contains("elided"), "{text}");
}

#[test]
fn a_goroutine_that_goes_from_a_cpu_into_a_system_call_is_copied_until_its_stack_is_whole() {
    /// Goroutine 7 enters the call once its record has been read this many times.
    struct Entering(Torn, Mutex<std::ops::Range<u32>>);
    impl Memory for Entering {
        fn read(&self, address: u64, buffer: &mut [u8]) -> usize {
            let length = self.0.read(address, buffer);
            let mut image = self.0.0.lock().unwrap();
            let status = image.worker + G_STATUS;
            if (address..address + length as u64).contains(&status) && self.1.lock().unwrap().next().is_none() {
                image.set(status, 3);
            }
            length
        }
    }
    let mut image = Image::new(TableFormat::Go120, 1);
    let mut running = Running::open(image.clone()).unwrap();
    image.set(image.worker + G_STATUS, 2);
    let torn = Torn(Mutex::new(image.clone()), Mutex::new(vec![image.worker - WORD as u64; 3]));
    running.memory = Arc::new(Entering(torn, Mutex::new(0..6)));
    let text = running.dump().unwrap();
    assert!(text.contains("goroutine 7 [syscall") && !text.contains("elided"), "{text}");
}

#[test]
fn a_broken_stack_is_marked_and_a_broken_goroutine_is_refused() {
    let mut image = Image::new(TableFormat::Go120, 1);
    image.set(image.worker - WORD as u64, 0xbad);
    assert!(dump(&image).unwrap().contains("+0x11\n...additional frames elided...\ncreated by"));
    image.set(image.worker + G_STATUS, 99);
    assert_eq!(dump(&image), None);
}

fn corrupt(image: &mut Image, random: &mut fastrand::Rng) {
    let (start, length) = (image.memory.start, image.memory.bytes.len());
    // Blank words are mostly padding, which nothing reads.
    let offsets: Vec<_> =
        (0..length).step_by(WORD).filter(|&at| at < 8192 || word(&image.memory.bytes, at) != 0).collect();
    for _ in 0..random.usize(1..12) {
        let [offset, other] = [(); 2].map(|()| *random.choice(&offsets).unwrap());
        let value = match random.u8(..6) {
            0 => random.u64(..),
            1 => u64::MAX - random.u64(..64),
            2 => start + other as u64,
            3 => TEXT + random.u64(..0x200),
            4 => word(&image.memory.bytes, other),
            _ => word(&image.memory.bytes, offset) ^ (1 << random.u32(..64)),
        };
        image.set(start + offset as u64, value);
    }
}

/// The image is corrupted before it is opened, and again between each two looks.
#[test]
fn corrupt_memory_is_refused_or_gives_a_small_dump_of_clean_lines() {
    let (mut refused, mut read) = (0, 0);
    for seed in 0..std::env::var("GDIFF_SEEDS").map_or(1000, |seeds| seeds.parse().unwrap()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut image = Image::new(FORMATS[random.usize(..2)], 3);
        if random.bool() {
            image.claim_to_be_arm64();
        }
        // A goroutine on a CPU is waited for, so few seeds have one.
        if seed % 25 == 0 {
            image.interrupt_worker();
            image.set(image.worker + G_STATUS, 2);
        }
        if random.bool() {
            corrupt(&mut image, &mut random);
        }
        let dumps = Running::open(image).and_then(|mut running| {
            let first = running.dump()?;
            running.change(|image| corrupt(image, &mut random));
            running.sample();
            running.change(|image| corrupt(image, &mut random));
            Some([first, running.dump()?])
        });
        *(if dumps.is_some() { &mut read } else { &mut refused }) += 1;
        for text in dumps.into_iter().flatten() {
            assert!(text.len() < 100_000, "seed {seed}");
            assert!(!text.lines().any(|line| line.trim_start_matches('\t').contains(char::is_control)), "seed {seed}");
            let count = |prefix| text.lines().filter(|line| line.starts_with(prefix)).count();
            assert_eq!(count("goroutine "), count("gdiff g "), "seed {seed}");
            facts(&text);
        }
    }
    assert!(refused > 100 && read > 100, "{refused} refused, {read} read");
}

#[test]
fn a_queue_of_waiters_is_not_taken_for_the_list_of_goroutines() {
    let mut image = Image::new(TableFormat::Go120, 1);
    let expected = dump(&image).unwrap();
    for (index, value) in [image.sudogs[0], 4, 4].into_iter().enumerate() {
        image.set(image.spare_variables + (index * WORD) as u64, value);
    }
    assert_eq!(dump(&image).unwrap(), expected);
}

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod processes {
    use std::io::{Read, Write};
    use std::process::{Command, Stdio};

    use crate::live::process::Process;
    use crate::live::{Error, Target};

    #[test]
    fn what_is_no_go_process_is_named() {
        assert!(matches!(Target::open(u32::MAX), Err(Error::NoProcess(_))));
        assert!(matches!(Target::open(std::process::id()), Err(Error::NotGo { .. })));
        let open_own_thread = || {
            let path = std::fs::read_link("/proc/thread-self").unwrap();
            Target::open(path.file_name().unwrap().to_str().unwrap().parse().unwrap()).err()
        };
        let error = std::thread::spawn(open_own_thread).join().unwrap();
        assert!(matches!(error, Some(Error::Thread { process, .. }) if process == std::process::id()));
    }

    #[test]
    fn an_exec_and_an_exit_are_noticed() {
        let mut shell = Command::new("sh");
        shell.args(["-c", "echo; read line; exec sh -c 'echo; read line'"]);
        let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = child.stdout.take().unwrap();
        output.read_exact(&mut [0]).unwrap();
        let process = Process::open(child.id()).unwrap();
        assert!(process.check_present().is_ok());
        child.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
        output.read_exact(&mut [0]).unwrap();
        assert!(matches!(process.check_present(), Err(Error::Replaced(_))));
        child.wait().unwrap();
        assert!(matches!(process.check_present(), Err(Error::Ended(_))));
    }
}
