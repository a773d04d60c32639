//! The results of `clamber tune`, as text and as JSON.

use std::collections::BTreeMap;
use std::time::Duration;

use clamber_capture::{Capture, Sources};
use clamber_replay::tune::{Ending, Tried, Tuning, options};
use clamber_report::{counted, units};
use serde_json::{Map, Value, json};

use crate::replay::shown_size;

/// How many of the fastest variants are listed.
const LISTED: usize = 8;

fn seconds(tried: &Tried) -> f64 {
    tried.seconds.clone().unwrap_or(f64::INFINITY)
}

/// A variant in a few words. Of its sizes, it has the local one and those that differ.
pub fn variant(tried: &Tried, original: &Tried) -> String {
    let (range, first) = (&tried.shape.range, &original.shape);
    let local = format!("local size {}", shown_size(range.local_size.as_deref()));
    let mut parts = Vec::from_iter(tried.has_local_size.then_some(local));
    if range.global_size != first.range.global_size {
        parts.push(format!(
            "global size {}",
            shown_size(Some(&range.global_size))
        ));
    }
    let resized = tried
        .shape
        .local_memory
        .iter()
        .filter(|it| !first.local_memory.contains(it));
    parts.extend(resized.map(|(name, bytes)| format!("{bytes} bytes for `{name}`")));
    let defines = tried
        .defines
        .iter()
        .map(|(name, value)| format!("{name}={value}"));
    parts.extend(Some(Vec::from_iter(defines).join(" ")).filter(|it| !it.is_empty()));
    parts.join(", ")
}

/// The options with which `clamber replay` runs a variant.
pub fn replay_options(tried: &Tried, original: &Tried) -> Vec<String> {
    let listed = |sides: &Vec<usize>| Vec::from_iter(sides.iter().map(usize::to_string)).join(",");
    let (range, first) = (&tried.shape.range, &original.shape.range);
    let mut words = Vec::new();
    if tried.defines != original.defines {
        words.push(format!("--options={}", options(&tried.defines)));
    }
    if range.local_size != first.local_size {
        words.push(format!(
            "--local-size={}",
            range.local_size.as_ref().map_or("auto".into(), listed)
        ));
    }
    if range.global_size != first.global_size {
        words.push(format!("--global-size={}", listed(&range.global_size)));
    }
    let resized = tried
        .shape
        .local_memory
        .iter()
        .filter(|_| tried.shape != original.shape);
    words.extend(resized.map(|(name, bytes)| format!("--local-memory={name}={bytes}")));
    words
}

/// What to change in the program to get a variant.
fn changes(sources: Option<&Sources>, best: &Tried, original: &Tried) -> Vec<String> {
    let mut changes = Vec::new();
    for define @ (name, value) in best
        .defines
        .iter()
        .filter(|it| !original.defines.contains(it))
    {
        let was = original
            .defines
            .iter()
            .find(|it| it.0 == *name)
            .map(|it| format!(" (it was {})", it.1));
        let (was, defined) = (
            was.unwrap_or_default(),
            sources.map_or(Vec::new(), |it| it.definitions(name)),
        );
        let mut overriding = defined.iter().filter(|it| !it.is_default).peekable();
        if overriding.peek().is_none() {
            changes.push(format!(
                "build with `{}`{was}",
                options(std::slice::from_ref(define))
            ));
        }
        changes.extend(overriding.map(|it| {
            format!(
                "write `#define {name} {value}` on line {} of {}{was}",
                it.line, it.file
            )
        }));
    }
    let (range, first) = (&best.shape.range, &original.shape.range);
    let [local, was] = [range, first].map(|it| shown_size(it.local_size.as_deref()));
    match range.local_size {
        _ if local == was => {}
        Some(_) => changes.push(format!("launch with local size {local} (it was {was})")),
        None => changes.push(format!("launch without a local size (it was {was})")),
    }
    let [global, was] = [range, first].map(|it| shown_size(Some(&it.global_size)));
    changes.extend(
        (global != was).then(|| format!("launch with global size {global} (it was {was})")),
    );
    let local_memory = best
        .shape
        .local_memory
        .iter()
        .zip(&original.shape.local_memory);
    for ((name, bytes), (_, was)) in local_memory.filter(|(new, old)| new != old) {
        changes.push(format!(
            "give `{name}` {bytes} bytes of local memory (it had {was})"
        ));
    }
    changes
}

/// For each sort of reason, how many variants it rejected, with one of them.
fn rejections(tuning: &Tuning) -> Vec<String> {
    let mut sorts = BTreeMap::<&str, (u64, &Tried, &str)>::new();
    for (tried, reason) in tuning
        .tried
        .iter()
        .filter_map(|it| Some((it, it.seconds.as_ref().err()?)))
    {
        sorts
            .entry(reason.split(':').next().unwrap_or_default())
            .or_insert((0, tried, reason))
            .0 += 1;
    }
    let line = |(count, tried, reason): (u64, _, _)| {
        let others = if count > 1 {
            format!(" and {} like it", count - 1)
        } else {
            String::new()
        };
        format!(
            "rejected {}{others}: {reason}",
            variant(tried, &tuning.tried[0])
        )
    };
    sorts.into_values().map(line).collect()
}

/// What to try if no other local size, or no other value of the macros, gives the right output.
fn hint(tuning: &Tuning) -> Option<String> {
    let range = &tuning.tried[0].shape.range;
    let is_stuck =
        |it: &Tried| it.seconds.is_err() && it.shape.range.global_size == range.global_size;
    let others = tuning.tried[1..].iter();
    if others.len() > 1
        && others
            .clone()
            .all(|it| is_stuck(it) && it.defines != tuning.tried[0].defines)
    {
        return Some("Every other variant was rejected. If the global size depends on the macros, say how with `--global-size`.".into());
    }
    let others = others.filter(|it| it.shape.range.local_size != range.local_size);
    (others.clone().count() > 1 && others.clone().all(is_stuck)).then_some(())?;
    let groups = range
        .global_size
        .iter()
        .zip(range.local_size.as_ref()?)
        .zip(['x', 'y', 'z']);
    let groups = Vec::from_iter(
        groups.map(|((global, local), axis)| format!("{} * local_{axis}", global / local)),
    );
    Some(format!(
        "Every other local size was rejected. If the number of work-groups must stay, add `--global-size '{}'`.",
        groups.join(", ")
    ))
}

pub fn text(
    capture: &Capture,
    sources: Option<&Sources>,
    tuning: &Tuning,
    elapsed: Duration,
) -> String {
    let (original, best, count) = (&tuning.tried[0], tuning.best(), tuning.tried.len());
    let (tried, total) = (
        counted(count as u64, "variant", "variants"),
        tuning.total.map_or("many".into(), |it| it.to_string()),
    );
    let extent = match tuning.ending {
        Ending::Exhausted => tried,
        Ending::Converged => format!("{tried} of {total}, until the search stopped gaining,"),
        Ending::OutOfTime => format!("{tried} of {total}, until the time was up,"),
        Ending::Interrupted => format!("{tried} of {total}, until the interrupt,"),
    };
    let (kernel, device) = (&capture.launch.kernel, &tuning.device.facts.name);
    let mut lines = vec![
        format!(
            "`{kernel}` on {device}: tried {extent} in {}",
            units::time(elapsed.as_secs_f64())
        ),
        String::new(),
    ];
    for (place, index) in tuning
        .ranking()
        .into_iter()
        .enumerate()
        .filter(|it| it.0 < LISTED || it.1 == 0)
    {
        let tried = &tuning.tried[index];
        let (time, gain) = (
            units::time(seconds(tried)),
            seconds(original) / seconds(tried),
        );
        let remark = if index == 0 { " (the original)" } else { "" };
        lines.push(format!(
            "{:>4} {time:>9} {gain:>6.2}x  {}{remark}",
            place + 1,
            variant(tried, original)
        ));
    }
    lines.push(String::new());
    lines.extend(rejections(tuning));
    if tuning.has_gain() {
        let [before, after] = [original, best].map(|it| units::time(seconds(it)));
        let place = capture
            .launch
            .launched_from
            .as_ref()
            .map(|it| format!(" for the launch at {it}"));
        let gain = seconds(original) / seconds(best);
        lines.push(format!(
            "{gain:.2} times as fast, from {before} to {after}. The change{}:",
            place.unwrap_or_default()
        ));
        lines.extend(
            changes(sources, best, original)
                .into_iter()
                .map(|it| format!("  {it}")),
        );
        let words = [capture.folder.display().to_string()]
            .into_iter()
            .chain(replay_options(best, original));
        let words = Vec::from_iter(words);
        let command = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        lines.push(format!("To run it: clamber replay {command}"));
    } else {
        lines.push(match tuning.ending {
            Ending::Exhausted | Ending::Converged => "No variant is faster than the original beyond noise, so change nothing.",
            Ending::OutOfTime => "None of those is faster than the original beyond noise. Give the others more `--time`.",
            Ending::Interrupted => "None of those is faster than the original beyond noise. The others were not tried.",
        }.into());
        lines.extend(hint(tuning));
    }
    lines.join("\n") + "\n"
}

pub fn json(capture: &Capture, tuning: &Tuning) -> String {
    let entry = |tried: &Tried| {
        let (range, local_memory) = (&tried.shape.range, tried.shape.local_memory.iter().cloned());
        let mut entry = json!({
            "local_size": range.local_size,
            "global_size": range.global_size,
            "local_memory": Map::from_iter(local_memory.map(|(name, bytes)| (name, bytes.into()))),
            "defines": Map::from_iter(tried.defines.iter().cloned().map(|(name, value)| (name, value.into()))),
            "found_at": tried.found_at.as_secs_f64(),
        });
        if !tried.has_local_size {
            entry["local_size"] = "required".into();
        }
        match &tried.seconds {
            Ok(seconds) => entry["seconds"] = json!(seconds),
            Err(reason) => entry["reason"] = json!(reason),
        }
        if let Some(ratio) = tried.ratio.filter(|_| tried.seconds.is_ok()) {
            entry["share_of_original"] = json!([ratio.low, ratio.high]);
        }
        entry
    };
    let report = json!({
        "kernel": capture.launch.kernel,
        "device": tuning.device.facts.name,
        "variants": tuning.total,
        "is_exhausted": tuning.ending == Ending::Exhausted,
        "is_beyond_noise": tuning.has_gain(),
        "original": entry(&tuning.tried[0]),
        "best": entry(tuning.best()),
        "results": Value::from_iter(tuning.ranking().into_iter().map(|it| entry(&tuning.tried[it]))),
        "rejected": Value::from_iter(tuning.tried.iter().filter(|it| it.seconds.is_err()).map(entry)),
    });
    format!("{report:#}\n")
}
