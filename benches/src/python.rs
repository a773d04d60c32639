//! The Python package's calls beside the Rust calls that they stand for, on the same inputs.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bytemuck::Pod;
use clamber_algorithms::{Graph, KnnIndex, host, inclusive_scan, sort, sum, top_k};
use clamber_evolve::{Data, Search, Settings};
use clamber_runtime::{Buffer, Device, DeviceKind, Element};
use clap::ValueEnum;
use rand::distr::{Distribution, StandardUniform};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const PEER: &str = include_str!("../peers/package.py");

/// A GPU lowers its clocks while it is idle.
const WARM_UP: Duration = Duration::from_millis(60);

/// Times each call from Rust and from Python, with its arrays on the device and on the host.
///
/// All must give the same result. Rust's results on the device are checked by the other benchmarks.
#[derive(clap::Args)]
pub struct Arguments {
    /// The calls to time [default: all]
    calls: Vec<Call>,
    /// A Python that has Clamber, built for release, and PyOpenCL
    #[arg(long, value_name = "FILE", default_value = "python3")]
    python: PathBuf,
    /// An index, `gpu`, `cpu` or part of a device's name
    #[arg(long)]
    device: Option<String>,
    /// Divide the inputs' sizes by 2^N [default: 0, or 3 on a CPU]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=12))]
    shrink: Option<u8>,
    /// Timed runs for each figure
    #[arg(long, value_name = "N", default_value = "9")]
    repeats: NonZeroUsize,
}

#[derive(Clone, Copy, ValueEnum)]
enum Call {
    Sum,
    Scan,
    Sort,
    TopK,
    Knn8,
    Knn128,
    Bfs,
    Fit,
}

/// Milliseconds, and a checksum of the result.
type Figure = (f64, u64);

fn checksum<T: Pod>(values: &[T]) -> u64 {
    let words = (1u64..).zip(bytemuck::cast_slice::<T, u32>(values));
    words.fold(0, |sum, (at, &word)| {
        sum.wrapping_add(at.wrapping_mul(word.into()))
    })
}

fn downloaded<T: Element>(values: &Buffer<T>) -> Result<u64> {
    Ok(checksum(&values.to_vec()?))
}

struct Trial {
    device: Device,
    repeats: usize,
    shrink: u8,
    /// Where the peer finds the input.
    file: tempfile::NamedTempFile,
}

impl Trial {
    fn save<T: Pod>(&self, values: Vec<T>) -> Result<Vec<T>> {
        std::fs::write(&self.file, bytemuck::cast_slice(&values))?;
        Ok(values)
    }

    fn input<T: Pod>(&self, length: usize) -> Result<Vec<T>>
    where
        StandardUniform: Distribution<T>,
    {
        let values = SmallRng::seed_from_u64(1).random_iter();
        self.save(values.take(length >> self.shrink).collect())
    }

    fn time<R>(
        &self,
        call: impl Fn() -> Result<R>,
        check: impl Fn(&R) -> Result<u64>,
    ) -> Result<Figure> {
        let run = || -> Result<(f64, R)> {
            let start = Instant::now();
            let result = call()?;
            self.device.finish()?;
            Ok((1e3 * start.elapsed().as_secs_f64(), result))
        };
        let checksum = check(&run()?.1)?;
        let cold = Instant::now();
        while cold.elapsed() < WARM_UP {
            run()?;
        }
        let times = (0..self.repeats).map(|_| Ok(run()?.0));
        let mut times = times.collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        Ok((times[times.len() / 2], checksum))
    }

    fn sum(&self) -> Result<Vec<Figure>> {
        let values = self.input::<f32>(1 << 28)?;
        let resident = self.device.upload(&values)?;
        let check = |total: &f32| Ok(checksum(&[*total]));
        Ok(vec![
            self.time(|| Ok(sum(&resident)?), check)?,
            self.time(|| Ok(host::sum(&self.device, &values)?), check)?,
        ])
    }

    fn on_array(
        &self,
        on_device: impl Fn(&Buffer<u32>) -> Result<Buffer<u32>>,
        on_host: impl Fn(&[u32]) -> Result<Vec<u32>>,
    ) -> Result<Vec<Figure>> {
        let values = self.input(1 << 28)?;
        let resident = self.device.upload(&values)?;
        Ok(vec![
            self.time(|| on_device(&resident), downloaded)?,
            self.time(|| on_host(&values), |result| Ok(checksum(result)))?,
        ])
    }

    fn scan(&self) -> Result<Vec<Figure>> {
        self.on_array(
            |values| Ok(inclusive_scan(values)?),
            |values| Ok(host::inclusive_scan(&self.device, values)?),
        )
    }

    fn sort(&self) -> Result<Vec<Figure>> {
        let sorted = |mut keys: Buffer<u32>| -> Result<_> {
            sort(&mut keys)?;
            Ok(keys)
        };
        self.on_array(
            |keys| sorted(keys.try_clone()?),
            |keys| Ok(sorted(self.device.upload(keys)?)?.to_vec()?),
        )
    }

    fn top_k(&self) -> Result<Vec<Figure>> {
        let best = |values: &Buffer<u32>| Ok(top_k(values, 100)?.values);
        self.on_array(best, |values| {
            Ok(best(&self.device.upload(values)?)?.to_vec()?)
        })
    }

    /// The last `1 / share` of the input are the queries.
    fn knn(&self, rows: usize, dimensions: usize, share: usize, k: usize) -> Result<Vec<Figure>> {
        let input = self.input::<f32>(rows * dimensions)?;
        let (points, queries) = input.split_at(input.len() - input.len() / share);
        let resident = (self.device.upload(points)?, self.device.upload(queries)?);
        let on_device =
            || Ok(KnnIndex::from_buffer(&resident.0, dimensions)?.query_buffer(&resident.1, k)?);
        let on_host = || Ok(KnnIndex::new(&self.device, points, dimensions)?.query(queries, k)?);
        Ok(vec![
            self.time(on_device, |found| downloaded(&found.indices))?,
            self.time(on_host, |found| Ok(checksum(&found.indices)))?,
        ])
    }

    fn bfs(&self) -> Result<Vec<Figure>> {
        let vertices = 1u32 << 22 >> self.shrink;
        let mut random = SmallRng::seed_from_u64(1);
        let edges = (0..16 * vertices).map(|_| [(); 2].map(|()| random.random_range(0..vertices)));
        let edges = self.save(edges.collect())?;
        let graph = Graph::undirected(&self.device, vertices as usize, &edges)?;
        let search = || Ok(graph.bfs(&[0]).run()?);
        let on_host = || {
            let tree = search()?;
            Ok((tree.distances().to_vec()?, tree.parents().to_vec()?))
        };
        Ok(vec![
            self.time(search, |tree| downloaded(tree.distances()))?,
            self.time(on_host, |(distances, _)| Ok(checksum(distances)))?,
        ])
    }

    /// Fifty generations on seven columns of noise and a target of noise.
    fn fit(&self) -> Result<Vec<Figure>> {
        let input = self.input::<f64>(8 << 17)?;
        let columns = Vec::from_iter(input.chunks(input.len() / 8));
        let fit = || {
            let mut data = Data::new("y", columns[7]);
            for (at, &column) in columns[..7].iter().enumerate() {
                data = data.column(format!("x{at}"), column);
            }
            let settings = Settings::new().seed(1).test_share(0.0);
            let mut search = Search::new(&self.device, &data, &settings)?;
            for _ in 0..50 {
                search.step()?;
            }
            Ok(search.model())
        };
        let sizes = |model: &clamber_evolve::Model| {
            let sizes = model.front().iter().map(|it| it.formula.size() as u32);
            Ok(checksum(&Vec::from_iter(sizes)))
        };
        Ok(vec![self.time(fit, sizes)?])
    }

    /// The last figure is with the arrays on the host.
    fn time_rust(&self, call: Call) -> Result<Vec<Figure>> {
        match call {
            Call::Sum => self.sum(),
            Call::Scan => self.scan(),
            Call::Sort => self.sort(),
            Call::TopK => self.top_k(),
            Call::Knn8 => self.knn(1 << 21, 3, 2, 8),
            Call::Knn128 => self.knn(1 << 20, 128, 128, 10),
            Call::Bfs => self.bfs(),
            Call::Fit => self.fit(),
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let device = crate::open_device(arguments.device.as_deref())?;
    let usual = if device.info().kind == DeviceKind::Cpu {
        3
    } else {
        0
    };
    let trial = Trial {
        repeats: arguments.repeats.get(),
        shrink: arguments.shrink.unwrap_or(usual),
        file: tempfile::NamedTempFile::new()?,
        device,
    };
    let device = &trial.device.info().name;
    println!("{device}; wall clock, median of {}", trial.repeats);
    let calls = match &arguments.calls[..] {
        [] => Call::value_variants(),
        chosen => chosen,
    };
    for &call in calls {
        let name = call.to_possible_value().context("a call has no name")?;
        let name = name.get_name();
        let rust = trial.time_rust(call)?;
        trial.device.release_unused_memory();
        let output = Command::new(&arguments.python)
            .args(["-c", PEER, device, name, &trial.repeats.to_string()])
            .arg(trial.file.path())
            .output()
            .with_context(|| format!("cannot start {}", arguments.python.display()))?;
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "Python failed: {errors}");
        let python: Vec<Figure> = serde_json::from_slice(&output.stdout)?;
        let places = &["device", "host"][2 - rust.len()..];
        let expected = rust[0].1;
        for ((place, rust), python) in places.iter().zip(rust).zip(python) {
            ensure!(
                [rust.1, python.1] == [expected; 2],
                "{name} on the {place}: results differ"
            );
            let (rust, python, ratio) = (rust.0, python.0, python.0 / rust.0);
            println!("{name:<7}{place:<7} Rust {rust:9.3} ms  Python {python:9.3}  {ratio:.2}x");
        }
    }
    Ok(())
}
