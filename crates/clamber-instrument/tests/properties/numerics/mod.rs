//! `--numerics` on kernels whose every `case` says what must be found. A quiet one must also compute
//! the same bits as without the checks.

use clamber_report::{Check, Settings};

use crate::host::{Allocation, Checked, Disguise, host, line};

const INPUT: [f32; 7] = [0.0, 1.0, -4.0, -9.0, 1e30, f32::NAN, f32::INFINITY];

fn run_each_case(source: &str, group_size: usize) {
    let mut settings = Settings::default();
    settings.checks.insert(Check::Numerics);
    let mut checked = Checked::new(source, &settings, Disguise::default());
    let mut native = host().build(source, "", "run");
    let (input, grid) = (
        Allocation::of_words(&INPUT.map(f32::to_bits)),
        line(1, group_size),
    );
    let cases = source
        .lines()
        .filter_map(|it| it.trim().strip_prefix("case "));
    let has_doubles = host().info.extensions.iter().any(|it| it == "cl_khr_fp64");
    let cases = Vec::from_iter(cases.filter(|it| has_doubles || !it.contains("double")));
    assert!(!cases.is_empty());
    for case in cases {
        let number = case.split(':').next().unwrap().parse().unwrap();
        let expected = case.split_once("// => ").unwrap().1;
        let which = Allocation::of_words(&[number, 0, 1]);
        let outputs = [(); 2].map(|()| Allocation::of_words(&[7f32.to_bits(); 16]));
        let values = |output: &Allocation| [input.whole(), output.whole(), which.whole()];
        let findings = checked.run(&values(&outputs[0]), &grid);
        if expected == "quiet" {
            assert!(findings.is_empty(), "{case}\n{findings:#?}");
            host().run(&mut native, &values(&outputs[1]), &grid);
            assert_eq!(outputs[0].read_words(), outputs[1].read_words(), "{case}");
        } else {
            assert_eq!(findings.len(), 1, "{case}\n{findings:#?}");
            let said = format!("{} {}", findings[0].message, findings[0].locations[0].label);
            assert!(said.contains(expected), "{case}\n{findings:#?}");
        }
    }
}

#[test]
fn origins_are_followed_through_private_memory() {
    run_each_case(include_str!("private.cl"), 1);
}

#[test]
fn origins_are_followed_through_local_memory() {
    run_each_case(include_str!("local.cl"), 64);
}
