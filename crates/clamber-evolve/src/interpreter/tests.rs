//! The fit, which only a search can reach from outside.

use clamber_algorithms::{Engine, Tuning};
use clamber_runtime::Device;
use fastrand::Rng;

use super::*;
use crate::Operator::{self, *};
use crate::formula::{Node, is_adjustable, is_bounded, random, value_at};

fn engines() -> [Engine; 2] {
    let device = Device::open().unwrap();
    [Tuning::for_device(&device), Tuning::gpu(&device)].map(|t| Engine::with_tuning(&device, t))
}

fn sample(random: &mut Rng, rows: usize, truth: &[Node], noise: f64) -> Sample {
    let mut column = || Vec::from_iter((0..rows).map(|_| 0.5 + 2.0 * random.f64()));
    let (columns, weights) = ([(); 3].map(|()| column()), column());
    let values = Formula {
        nodes: truth.to_vec(),
    }
    .values(&columns, rows);
    let target = Vec::from_iter(values.iter().map(|y| y + noise * (random.f64() - 0.5)));
    let data = (0..3).fold(Data::new("y", target), |data, c| {
        data.column(c.to_string(), &*columns[c])
    });
    let mut sample = Sample::of(&data.weights(weights), &Vec::from_iter(0..rows));
    sample.standardise_target();
    sample
}

/// Each tree's loss by the device, and by the host for the constants and the line that it left.
fn fit(
    engine: &Engine,
    sample: &Sample,
    loss: Loss,
    trees: &[Vec<Node>],
    threshold: f32,
) -> Vec<(f64, f64)> {
    let mut fitter = Fitter::new(engine, sample, loss).unwrap();
    let mut programs = fitter.programs();
    trees
        .iter()
        .for_each(|tree| programs.push_with_threshold(tree, threshold));
    let batch = fitter.start(&[&programs]).unwrap();
    fitter.read_constants(&batch, [&mut programs]).unwrap();
    Vec::from_iter(
        batch
            .fitness()
            .unwrap()
            .iter()
            .enumerate()
            .map(|(i, fitness)| {
                let mut nodes = trees[i].clone();
                programs.read_constants(i, &mut nodes);
                let values = Formula { nodes }.values(&sample.columns, sample.len());
                let line =
                    |value: f64| f64::from(fitness.slope) * value + f64::from(fitness.intercept);
                let exact = sample.mean(|row| loss.of(line(values[row]) - sample.target[row]));
                (fitness.loss.into(), exact)
            }),
    )
}

fn nudged(mut nodes: Vec<Node>) -> Vec<Node> {
    for at in 0..nodes.len() {
        if let (Node::Constant(value), true) = (nodes[at], is_adjustable(&nodes, at)) {
            nodes[at] = Node::Constant(value * [1.03, 0.98][at % 2]);
        }
    }
    nodes
}

/// A wrong derivative would still lower the loss, but not by ten orders of magnitude.
#[test]
fn every_operator_leads_back_to_the_true_constants() {
    let [x, y, z] = [0, 1, 2].map(|column| Node::Variable { column });
    let (number, apply) = (Node::Constant, Node::Apply);
    let short = [x, number(0.7), apply(Add)];
    let long = [
        y,
        number(0.6),
        apply(Mul),
        z,
        number(0.3),
        apply(Add),
        apply(Sqrt),
        apply(Add),
    ];
    let mixed_sign = [x, number(1.4), apply(Sub), y, apply(Mul)];
    let mut random = Rng::with_seed(3);
    for engine in engines() {
        for &operator in Operator::ALL {
            let cases: &[[&[Node]; 2]] = match operator {
                Abs | Sin | Tanh => &[[&mixed_sign, &[]]],
                _ if operator.arity() == 1 => &[[&long, &[]]],
                _ => &[
                    [&short, &long],
                    [&long, &short],
                    [&long, &[number(1.3)]],
                    [&[number(1.3)], &long],
                ],
            };
            for [a, b] in cases {
                let truth = [*a, *b, &[apply(operator), z, apply(Mul), x, apply(Add)]].concat();
                let sample = sample(&mut random, 300, &truth, 0.0);
                let losses = fit(
                    &engine,
                    &sample,
                    Loss::Squared,
                    &[nudged(truth.clone())],
                    1.0,
                );
                assert!(
                    losses[0].0 < 1e-10 && losses[0].1 < 1e-10,
                    "{losses:?} for {truth:?}"
                );
            }
        }
    }
}

#[test]
fn a_fit_reports_the_loss_of_what_it_leaves() {
    let mut random = Rng::with_seed(4);
    let smooth = [Add, Sub, Mul, Add, Mul, Div, Sqrt, Log, Tanh];
    // The largest have more constants than are fitted.
    let trees =
        (0..2000).map(|case| random::tree(&mut random, 3 + case % 40 * (case % 7), &smooth, 3));
    let mut trees = Vec::from_iter(
        trees
            .filter(|tree| is_bounded(tree, &[[0.5, 2.5]; 3]))
            .take(60),
    );
    // What is left of a cancellation is noise, of which single precision fits some.
    let varies = |tree: &Vec<Node>| {
        (value_at(tree, &[1.1, 1.2, 1.3]) - value_at(tree, &[2.0, 0.7, 2.4])).abs() > 0.01
    };
    trees.retain(varies);
    let term = |n: u32| {
        [
            Node::Variable { column: n % 3 },
            Node::Constant(0.1 * f64::from(n)),
            Node::Apply(Mul),
            Node::Apply(Sin),
            Node::Apply(Add),
        ]
    };
    trees.push(
        [Node::Constant(0.0)]
            .into_iter()
            .chain((1..40).flat_map(term))
            .collect(),
    );
    let truth = [
        Node::Variable { column: 0 },
        Node::Variable { column: 1 },
        Node::Apply(Div),
    ];
    for (engine, rows) in engines()
        .iter()
        .flat_map(|engine| [(engine, 37), (engine, 700)])
    {
        let sample = sample(&mut random, rows, &truth, 0.5);
        for (loss, tolerance) in [(Loss::Squared, 5e-3), (Loss::Absolute, 2e-2)] {
            let losses = fit(engine, &sample, loss, &trees, f32::INFINITY);
            let fitted = Vec::from_iter(losses.iter().filter(|(found, _)| found.is_finite()));
            assert!(
                fitted.len() > 30 && losses[trees.len() - 1].0.is_finite(),
                "{losses:?}"
            );
            for (found, exact) in fitted {
                assert!(
                    (found / exact - 1.0).abs() < tolerance,
                    "{found}, not {exact}"
                );
            }
        }
        let hopeless = fit(engine, &sample, Loss::Squared, &trees, 1e-6);
        assert!(hopeless.iter().all(|(found, _)| *found > 1e-6));
    }
}

#[test]
fn a_fit_ends_when_the_best_slope_is_exactly_zero() {
    let data = Data::new("y", [1.0, -1.0, -1.0, 1.0]).column("x", [-3.0, -1.0, 1.0, 3.0]);
    let sample = Sample::of(&data, &[0, 1, 2, 3]);
    for engine in engines() {
        for loss in [Loss::Squared, Loss::Absolute] {
            let losses = fit(
                &engine,
                &sample,
                loss,
                &[vec![Node::Variable { column: 0 }]],
                2.0,
            );
            assert!(
                (losses[0].0 - 1.0).abs() < 1e-5 && losses[0].1 == 1.0,
                "{losses:?}"
            );
        }
    }
}
