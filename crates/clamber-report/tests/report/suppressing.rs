use clamber_report::{Collector, Message, Suppressions};

use crate::{race, started, unchecked, warning};

fn read(contents: impl AsRef<[u8]>) -> Result<Suppressions, String> {
    let mut suppressions = Suppressions::default();
    let outcome = suppressions.read("known.txt", contents.as_ref());
    outcome.map(|()| suppressions).map_err(|it| it.to_string())
}

#[test]
fn every_condition_must_hold() {
    for (entry, suppresses) in [
        ("*", true),
        ("data-race", true),
        ("*-race", true),
        ("command-race", false),
        ("* kernel=scan_?iles", true),
        ("* kernel=scan", false),
        ("* kernel=SCAN_TILES", false),
        ("* file=scan.cl", true),
        ("* file=./app/scan.cl", true),
        ("* file=/src/*.cl", true),
        ("* file=can.cl", false),
        ("* line=12", true),
        ("* line=13-139", false),
        ("* file=tile.h line=140", true),
        ("* file=tile.h line=12", false),
        ("* source=out[id+1]", true),
        ("* source='out[ id + 1 ] = *;'", true),
        ("* source=out[id]", false),
        ("data-race kernel=blur file=scan.cl", false),
    ] {
        assert_eq!(read(entry).unwrap().apply(&race()), suppresses, "{entry}");
    }
}

#[test]
fn editors_habits_are_tolerated() {
    let contents =
        b"\xef\xbb\xbfVersion 1\r\n \t\r\n# caf\xe9's\r\n\tData-Race\tKERNEL=scan_tiles \r\n";
    let mut suppressions = read(contents).unwrap();
    assert!(suppressions.apply(&race()));
    assert!(!suppressions.apply(&warning()));
    assert!(!read("").unwrap().apply(&race()));
}

#[test]
fn marks_of_utf16_and_of_joined_files_are_followed() {
    let joined = "\u{feff}version 1\r\n\u{feff}data-race kernel=scan_tiles\r\n";
    let wide = Vec::from_iter(joined.encode_utf16().flat_map(u16::to_le_bytes));
    for contents in [joined.as_bytes(), &wide] {
        assert!(read(contents).unwrap().apply(&race()));
    }
}

#[test]
fn errors_name_the_file_the_line_and_the_cause() {
    for (entry, cause) in [
        ("race", "`race` is not a kind of finding"),
        ("kernel=scan", "an entry starts with * or one of data-race"),
        ("* scan", "expected KEY=VALUE, but found `scan`"),
        ("* function=scan", "`function` is not a key"),
        ("* kernel=", "`kernel=` has no value"),
        ("* kernel=a kernel=b", "`kernel` is given twice"),
        ("* line=0", "`0` is not a line"),
        ("* line=9-3", "`9-3` is not a line"),
        ("* line=99999999999", "is not a line"),
        ("* source=\"x", "a quote is not closed"),
        ("unchecked file=a.cl", "takes only `kernel=`"),
        ("version 2", "version 2 needs a newer clamber"),
        ("version", "expected `version 1`"),
        ("*\0 \0", "not UTF-8"),
        ("\x1b[2J", "`␛[2J` is not a kind"),
    ] {
        let error = read(format!("# first\n\n{entry}\n")).err().unwrap();
        assert!(error.starts_with("known.txt: line 3: "), "{error}");
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn suppressed_findings_are_counted_and_idle_entries_named() {
    let mut collector = Collector::new(read("data-race\nspin-lock\n* line=12").unwrap());
    assert_eq!(collector.add(Message::Finding(race())), []);
    assert_eq!(collector.add(Message::Finding(race())), []);
    assert_eq!(collector.add(Message::Finding(warning())), [warning()]);
    let report = collector.report();
    assert_eq!((report.suppressed, report.findings), (1, vec![warning()]));
    assert_eq!(collector.unused_suppressions(), ["known.txt:2"]);
}

#[test]
fn only_an_unchecked_entry_accepts_a_gap() {
    for (entry, accepted) in [
        ("*", [false; 3]),
        ("un* kernel=blur", [false; 3]),
        ("unchecked kernel=other", [false; 3]),
        ("unchecked kernel=hung", [true, false, false]),
        ("Unchecked kernel=bl?r", [false, false, true]),
        ("unchecked kernel=*", [true; 3]),
        ("unchecked", [true; 3]),
    ] {
        let mut collector = Collector::new(read(entry).unwrap());
        collector.add(started("hung"));
        collector.add_gap("a process was lost");
        collector.add(unchecked("blur", "it is a binary"));
        let report = collector.report();
        let found = Vec::from_iter(report.unchecked.iter().map(|gap| gap.accepted));
        assert_eq!(found, accepted, "{entry}");
        assert_eq!(report.has_open_gaps(), accepted.contains(&false));
        let is_used = collector.unused_suppressions().is_empty();
        assert_eq!(is_used, accepted.contains(&true), "{entry}");
    }
    assert!(!read("unchecked").unwrap().apply(&race()));
}
