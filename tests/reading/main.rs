//! Reading dumps in every form, wrapping and layout.

#[path = "../common/mod.rs"]
mod common;

mod agreement;
mod bad_input;
mod bundles;
mod copies;
mod coverage;
mod crash_messages;
mod crowded_logs;
mod envelopes;
mod forms;
mod ginkgo;
mod go_deadlock;
mod long_logs;
mod order;
mod other_tools;
mod pastes;
mod processes;
mod properties;
mod trailers;

use std::io::Write;

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in members {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn snapshots(bytes: impl AsRef<[u8]>) -> Vec<gdiff::model::Snapshot> {
    gdiff::load::load_bytes("input", &mut bytes.as_ref(), u64::MAX).unwrap().snapshots
}

/// The report on one file.
fn read(bytes: impl AsRef<[u8]>) -> serde_json::Value {
    common::Folder::new().write("input", bytes).json(&["input"])
}
