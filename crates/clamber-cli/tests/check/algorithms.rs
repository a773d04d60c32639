//! Clamber's own kernels run clean, and still give right answers, under the checker.
//!
//! Each test starts this binary again under `clamber check`, to run one workload.

use std::env;

use clamber::{Device, KnnMethod, KnnOptions};
use clamber_algorithms::{Engine, Tuning};
use clamber_evolve::{Data, Loss, Settings, internal};
use libtest_mimic::{Failed, Trial};

use crate::run::Run;

/// Holds `WORKLOAD::TUNING` in the process that is being checked.
pub const VARIABLE: &str = "CLAMBER_TEST_WORKLOAD";

type Workload = fn(&Device, &Engine) -> Result<(), Failed>;

const WORKLOADS: [(&str, Workload); 9] = [
    ("reduce", reduce),
    ("scan", scan),
    ("compact", compact),
    ("sort", sort),
    ("top_k", top_k),
    ("bfs", bfs),
    ("formulas", formulas),
    ("knn_tree", |device, engine| {
        knn(device, engine, KnnMethod::Tree, 3)
    }),
    ("knn_brute_force", |device, engine| {
        knn(device, engine, KnnMethod::BruteForce, 20)
    }),
];

/// Several tiles of every kernel, and a ragged last one.
const LEN: usize = 40_003;

pub fn trials() -> impl Iterator<Item = Trial> {
    let names = WORKLOADS
        .iter()
        .flat_map(|(workload, _)| ["native", "gpu"].map(|tuning| format!("{workload}::{tuning}")));
    names.map(|name| {
        Trial::test(format!("algorithms::{name}"), move || {
            let run = Run::new(
                &[],
                &[env::current_exe()?.as_os_str()],
                &[(VARIABLE, &name)],
            )?;
            run.require_clean()?;
            // Only the variants for NVIDIA have these.
            run.require_all_checked(&["inline assembly"])?;
            run.require_finished()
        })
    })
}

pub fn run_here(name: &str) {
    let (name, tuning) = name.split_once("::").unwrap();
    let device = Device::open().unwrap();
    let tuning = match tuning {
        "gpu" => Tuning::gpu(&device),
        _ => Tuning::for_device(&device),
    };
    let (_, workload) = WORKLOADS.iter().find(|entry| entry.0 == name).unwrap();
    workload(&device, &Engine::with_tuning(&device, tuning)).unwrap();
    println!("finished");
}

fn numbers(len: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| rng.u32(..100_000)).collect()
}

fn reduce(device: &Device, engine: &Engine) -> Result<(), Failed> {
    let values = numbers(LEN);
    let buffer = device.upload(&values)?;
    assert_eq!(engine.sum(&buffer)?, values.iter().sum::<u32>());
    assert_eq!(engine.max(&buffer)?, values.iter().copied().max());
    let xor = values.iter().fold(0, |a, b| a ^ b);
    assert_eq!(engine.reduce(&buffer, 0, "a ^ b")?, xor);
    Ok(())
}

fn scan(device: &Device, engine: &Engine) -> Result<(), Failed> {
    let mut values = numbers(LEN);
    let sums = engine.inclusive_scan(&device.upload(&values)?)?.to_vec()?;
    for i in 1..LEN {
        values[i] += values[i - 1];
    }
    assert!(sums == values);
    Ok(())
}

fn compact(device: &Device, engine: &Engine) -> Result<(), Failed> {
    let mut values = numbers(LEN);
    let kept = engine.filter(&device.upload(&values)?, "x % 3 == 0")?;
    values.retain(|x| x % 3 == 0);
    assert!(kept.to_vec()? == values);
    Ok(())
}

fn sort(device: &Device, engine: &Engine) -> Result<(), Failed> {
    let values = numbers(LEN);
    let mut order: Vec<_> = (0..LEN as u32).collect();
    let (mut keys, mut rows) = (device.upload(&values)?, device.upload(&order)?);
    engine.sort_pairs(&mut keys, &mut rows)?;
    order.sort_by_key(|&row| values[row as usize]);
    assert!(rows.to_vec()? == order);
    Ok(())
}

fn top_k(device: &Device, engine: &Engine) -> Result<(), Failed> {
    let mut values = numbers(8 * LEN);
    let best = engine.top_k(&device.upload(&values)?, 10)?;
    values.sort_by(|a, b| b.cmp(a));
    assert_eq!(best.values.to_vec()?, values[..10]);
    Ok(())
}

fn knn(device: &Device, engine: &Engine, method: KnnMethod, width: usize) -> Result<(), Failed> {
    const K: usize = 4;
    // Small whole coordinates make every distance exact.
    let coordinates = numbers(1500 * width).into_iter();
    let points: Vec<_> = coordinates.map(|x| (x % 200) as f32).collect();
    let queries = &points[..50 * width];
    let options = KnnOptions::new().method(method);
    let index = engine.knn_index(&options, &device.upload(&points)?, width)?;
    let found = index.query(queries, K)?.indices;
    for (query, found) in queries.chunks(width).zip(found.chunks(K)) {
        let mut rows: Vec<u32> = (0..1500).collect();
        rows.sort_by_cached_key(|&row| {
            let pairs = points[row as usize * width..].iter().zip(query);
            pairs.map(|(a, b)| (a - b) * (a - b)).sum::<f32>() as u32
        });
        assert_eq!(found, &rows[..K]);
    }
    Ok(())
}

/// A strip of grid for multi-level steps, which ends in a star for a push and a pull.
fn bfs(_: &Device, engine: &Engine) -> Result<(), Failed> {
    const WIDTH: u32 = 24;
    const HUB: u32 = WIDTH * 40 - 1;
    const VERTICES: u32 = HUB + 9_000;
    let across = (0..HUB)
        .filter(|v| (v + 1) % WIDTH != 0)
        .map(|v| [v, v + 1]);
    let down = (WIDTH..=HUB).map(|v| [v - WIDTH, v]);
    let spokes = (HUB + 1..HUB + 5_000).map(|v| [HUB, v]);
    let rim = (HUB + 5_000..VERTICES).map(|v| [v - 4_500, v]);
    let edges: Vec<_> = across.chain(down).chain(spokes).chain(rim).collect();
    let distance = |v: u32| match v.saturating_sub(HUB) {
        0 => v / WIDTH + v % WIDTH,
        1..5_000 => HUB / WIDTH + WIDTH,
        _ => HUB / WIDTH + WIDTH + 1,
    };
    let graph = engine.graph(VERTICES as usize, &edges, false)?;
    let visits = graph.bfs(&[0]).lowest_parents(true).run()?.visits()?;
    assert_eq!(visits.len(), VERTICES as usize);
    assert!(
        visits
            .iter()
            .all(|row| row.distance == distance(row.vertex))
    );
    for (goal, lowest) in [(3, false), (VERTICES - 1, false), (VERTICES - 1, true)] {
        let search = graph.bfs(&[0]).lowest_parents(lowest);
        let path = search.shortest_path(&[goal])?.ok_or("no path")?;
        assert_eq!(path.len() as u32, distance(goal) + 1);
    }
    Ok(())
}

/// With absolute errors, a search both fits and scores.
fn formulas(_: &Device, engine: &Engine) -> Result<(), Failed> {
    let x = Vec::from_iter((1..400).map(|n| f64::from(n) / 100.0));
    let data = Data::new("y", Vec::from_iter(x.iter().map(|x| 2.0 * x + x.sin()))).column("x", x);
    for fits in [true, false] {
        let settings = Settings::new()
            .population(16)
            .loss(Loss::Absolute)
            .fit_constants(fits);
        let mut search = internal::search(engine, &data, &settings)?;
        (0..2).try_for_each(|_| search.step())?;
        assert!(search.progress().relative_loss < 0.5);
    }
    Ok(())
}
