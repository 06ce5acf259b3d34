//! Whether `--label` leaves something that can be judged.

use super::Process;
use crate::model::Snapshot;

#[derive(Debug, thiserror::Error)]
pub enum LabelError {
    #[error(
        "--label: these dumps hold no profiler labels. If the program sets labels, take debug=1 or protobuf dumps, which show them"
    )]
    NoLabels,
    #[error("--label matches no goroutine in these dumps. Without it, --unredacted --explain NAME lists labels")]
    NoMatch,
    #[error("--label: the dumps are of several forms, and only some hold labels. Give those alone")]
    MixedForms,
}

pub fn check_label<'a>(mut processes: impl Iterator<Item = &'a Process> + Clone) -> Result<(), LabelError> {
    let dumps = || processes.clone().flat_map(|process| &process.run.snapshots);
    if !dumps().any(has_labels) {
        return Err(LabelError::NoLabels);
    }
    if !dumps().flat_map(|dump| &dump.groups).any(|group| group.is_picked) {
        return Err(LabelError::NoMatch);
    }
    if processes.any(mixes_forms) { Err(LabelError::MixedForms) } else { Ok(()) }
}

/// In a form that prints no labels, the goroutines would seem to have left.
fn mixes_forms(process: &Process) -> bool {
    let dumps = &process.run.snapshots;
    let forms: Vec<_> = dumps.iter().filter(|dump| has_labels(dump)).map(|dump| dump.form).collect();
    !forms.is_empty() && dumps.iter().any(|dump| !forms.contains(&dump.form))
}

fn has_labels(dump: &Snapshot) -> bool {
    dump.groups.iter().any(|group| !group.labels.is_empty())
}
