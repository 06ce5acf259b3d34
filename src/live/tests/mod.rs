mod image;

use std::sync::{Arc, Mutex};

use image::{G_RUNS, G_STATUS, Image, SUDOG_NEXT_CASE, TEXT};

use super::build_info::{self, BuildInfo};
use super::memory::{Memory, WORD, word};
use super::module::Format;
use super::runtime::{Moment, Runtime, Surroundings};

const FORMATS: [Format; 2] = [Format::Go118, Format::Go120];
const THREE_MINUTES: i64 = 200_000_000_000;

fn open(image: &Image) -> Option<Runtime> {
    let data = std::slice::from_ref(&image.data);
    let BuildInfo::Supported(build) = build_info::find(&image.memory, data)? else { return None };
    Runtime::find(&image.memory, data, build).ok()
}

fn dump_from(runtime: &mut Runtime, memory: Arc<dyn Memory>) -> Option<String> {
    let mut text = Vec::new();
    runtime
        .dump(
            &Moment { pid: 0, memory: &*memory, shared: memory.clone(), now: THREE_MINUTES },
            Surroundings::default(),
            &mut text,
        )
        .ok()?;
    let text = String::from_utf8(text).unwrap();
    Some(text.split_inclusive('\n').filter(|line| !line.starts_with("gdiff fact ")).collect())
}

fn dump(image: &Image) -> Option<String> {
    dump_from(&mut open(image)?, Arc::new(image.memory.clone()))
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
fn a_deep_stack_keeps_both_ends() {
    let text = dump(&Image::new(Format::Go120, 5000)).unwrap();
    assert_eq!(text.matches("main.work").count(), 50);
    assert!(text.contains("\n...9900 frames elided...\n") && !text.contains("additional"), "{text}");
}

#[test]
fn a_goroutine_on_a_cpu_shows_the_function_that_its_go_statement_named() {
    let mut image = Image::new(Format::Go120, 1);
    image.set(image.worker + G_STATUS, 2);
    assert!(dump(&image).unwrap().contains("goroutine 7 [running]:\nmain.work[...](...)\n\t/src/main.go:10\ncreated"));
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
        let image = Image::new(Format::Go120, 1);
        let mut runtime = open(&image).unwrap();
        let text = dump_from(&mut runtime, Arc::new(Moving { image: image.into(), moves: (0..moves).into() })).unwrap();
        assert!(text.contains(header), "{text}");
        assert_eq!(text.contains("gdiff g 7 runs=3 send="), moves == 4, "{text}");
    }
}

#[test]
fn a_loop_of_select_cases_gives_no_channels() {
    let mut image = Image::new(Format::Go120, 1);
    image.set(image.sudogs[1] + SUDOG_NEXT_CASE, image.sudogs[0]);
    let text = dump(&image).unwrap();
    assert!(text.contains("goroutine 7 [select") && text.ends_with("gdiff g 7 runs=6\n"), "{text}");
}

#[test]
fn a_broken_stack_is_marked_and_a_broken_goroutine_is_refused() {
    let mut image = Image::new(Format::Go120, 1);
    image.set(image.worker - WORD as u64, 0xbad);
    assert!(dump(&image).unwrap().contains("+0x11\n...additional frames elided...\ncreated by"));
    image.set(image.worker + G_STATUS, 99);
    assert_eq!(dump(&image), None);
}

#[test]
fn corrupt_memory_is_refused_or_gives_a_small_dump_of_clean_lines() {
    let (mut refused, mut read) = (0, 0);
    for seed in 0..1500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut image = Image::new(FORMATS[random.usize(..2)], 3);
        let (start, length) = (image.memory.start, image.memory.bytes.len());
        for _ in 0..random.usize(1..12) {
            let [offset, other] = [(); 2].map(|()| random.usize(..length / WORD) * WORD);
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
        let Some(text) = dump(&image) else {
            refused += 1;
            continue;
        };
        read += 1;
        assert!(text.len() < 100_000, "seed {seed}");
        assert!(!text.lines().any(|line| line.trim_start_matches('\t').contains(char::is_control)), "seed {seed}");
        let count = |prefix| text.lines().filter(|line| line.starts_with(prefix)).count();
        assert_eq!(count("goroutine "), count("gdiff g "), "seed {seed}");
    }
    assert!(refused > 100 && read > 100, "{refused} refused, {read} read");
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
