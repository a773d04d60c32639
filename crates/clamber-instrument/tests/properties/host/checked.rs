//! A kernel with checks in it, and its hidden arguments.

use std::cell::RefCell;
use std::collections::HashMap;

use clamber_driver::{Grid, Vendor};
use clamber_instrument::{
    Argument, Clang, Device, Epoch, Hidden, Kernel, Launch, Outcome, PROBE_BYTES, Program,
    RECORD_BYTES, ShadowAge, ShadowUse, Source,
};
use clamber_report::{Finding, Settings};

use super::{Allocation, Value, host, line};

/// Follows each hidden buffer, to show whether the checks keep to the room that they asked for.
const CANARY: [u8; 256] = [0xA5; 256];

thread_local! {
    /// All kernels of a test take turns with one shadow, as those of a queue do.
    static SHADOW: RefCell<Shadow> = RefCell::default();
}

#[derive(Default)]
struct Shadow {
    bytes: Vec<u8>,
    age: ShadowAge,
    launches: u64,
}

impl Shadow {
    fn advance(&mut self, launch: ShadowUse) -> Epoch {
        let length = self.bytes.len().max(launch.bytes as usize);
        self.bytes.resize(length, 0);
        let epoch = self.age.advance(launch);
        self.bytes[..epoch.cleared as usize].fill(0);
        epoch
    }

    /// Two launches in three follow straight on from the last. Before the third, enough epochs are
    /// passed over that they run out about every 40 launches.
    fn next_turn(&mut self, launch: ShadowUse) -> Epoch {
        self.launches += 1;
        let vast = ShadowUse {
            bytes: 8,
            reserved: 0,
            word_bits: 56,
        };
        for _ in 0..if self.launches.is_multiple_of(3) {
            19
        } else {
            0
        } {
            self.advance(vast);
        }
        self.advance(launch)
    }
}

pub struct Checked {
    pub kernel: Kernel,
    variants: HashMap<clamber_instrument::Variant, clamber_driver::Kernel>,
    /// Put before each source that the driver builds.
    pub preamble: String,
    /// Whether any launch was given local memory for its shadow.
    pub had_local_shadow: bool,
    /// Whether any launch started on words that others had left.
    pub had_aged_shadow: bool,
    /// Whether the last launch had nothing left to check. It is run with its checks all the same.
    pub was_proved: bool,
}

/// How the device that the instrumenter is told of differs from the real one.
#[derive(Clone, Copy, Default)]
pub struct Disguise {
    pub local_memory: Option<u64>,
    pub lacks_long_atomics: bool,
}

fn probe(text: &str, options: &str) -> Result<Vec<u8>, String> {
    let answer = Allocation::of(&[0; PROBE_BYTES]);
    let mut kernel = host().build(text, options, "probe");
    host().run(&mut kernel, &[answer.whole()], &line(1, 1));
    Ok(answer.read())
}

fn guarded(content: &[u8]) -> Allocation {
    Allocation::of(&[content, &CANARY].concat())
}

fn read_guarded(buffer: &Allocation) -> Vec<u8> {
    let content = buffer.read();
    let content = content.strip_suffix(&CANARY);
    content.expect("a check overran").to_vec()
}

fn describe(values: &[Value], grid: &Grid, measure_extents: bool) -> Launch {
    let argument = |value: &Value| match value {
        Value::Buffer(window) => Argument::Buffer(window.facts.clone()),
        Value::Local(bytes) => Argument::Local(*bytes as u64),
        Value::Scalar(bytes) => Argument::Value(bytes.clone()),
        Value::Null => Argument::Null,
    };
    let long = |sides: [usize; 3]| sides.map(|it| it as u64);
    Launch {
        arguments: values.iter().map(argument).collect(),
        shared: Vec::new(),
        dimensions: grid.dimensions,
        offset: long(grid.offset),
        global: long(grid.size),
        local: Some(long(grid.group)),
        requires_local: grid.group.iter().product::<usize>() > 256,
        measurement: match measure_extents {
            true => clamber_instrument::Measurement::Full,
            false => clamber_instrument::Measurement::Sample,
        },
    }
}

/// Panics if there is no clang, or if it rejects the text.
pub fn read(text: &str, disguise: Disguise) -> Program {
    let info = host().info;
    let mut extensions = info.extensions.clone();
    extensions.retain(|it| !(disguise.lacks_long_atomics && it.starts_with("cl_khr_int64")));
    let device = Device {
        identity: format!("{} {} {}", info.platform, info.name, info.driver_version),
        extensions: extensions.join(" "),
        address_bits: usize::BITS,
        local_memory: disguise.local_memory.unwrap_or(info.local_memory),
        max_allocation: info.max_allocation,
        // Few pool slots for a spilled shadow, so that groups inherit them from one another.
        compute_units: 1,
        miscompiles_conditional_barriers: Vendor::of(&info.platform)
            .miscompiles_conditional_barriers(),
        // The oracles judge the source, and no compiler's way with it.
        widens_component_stores: false,
        ..Device::default()
    };
    let source = Source {
        name: "<test>".into(),
        text: text.into(),
        ..Source::default()
    };
    let program = Program::read(&Clang::find().unwrap(), &[source], &device, &probe);
    program.unwrap_or_else(|error| panic!("{text}\n{error}"))
}

impl Checked {
    /// Rewrites the kernel `run`.
    pub fn new(text: &str, settings: &Settings, disguise: Disguise) -> Self {
        let info = host().info;
        let kernel = read(text, disguise).kernel("run", settings);
        Self {
            kernel: kernel.unwrap_or_else(|error| panic!("{text}\n{error}")),
            variants: HashMap::new(),
            // So that a 64-bit atomic fails the build. NVIDIA's narrow ones are macros for these.
            preamble: match disguise.lacks_long_atomics && !info.platform.contains("NVIDIA") {
                true => ["cmpxchg", "xchg", "max"]
                    .map(|it| format!("#undef atom_{it}\n#define atom_{it} absent\n"))
                    .concat(),
                false => String::new(),
            },
            had_local_shadow: false,
            had_aged_shadow: false,
            was_proved: false,
        }
    }

    /// Panics if any part of the launch goes unchecked.
    pub fn run(&mut self, values: &[Value], grid: &Grid) -> Vec<Finding> {
        self.outcome(values, grid, false).findings
    }

    pub fn outcome(&mut self, values: &[Value], grid: &Grid, measure_extents: bool) -> Outcome {
        let mut plan = self.kernel.plan(describe(values, grid, measure_extents));
        let shadow = plan.shadow().map(|launch| {
            SHADOW.with_borrow_mut(|shadow| {
                plan.set_epoch(shadow.next_turn(launch));
                let words = &shadow.bytes[..launch.bytes as usize];
                self.had_aged_shadow |= words.iter().any(|&it| it != 0);
                guarded(words)
            })
        });
        let built = self.variants.entry(plan.variant.clone());
        let built = built.or_insert_with(|| {
            let (text, options) = &self.kernel.sources(&plan)[0];
            host().build(&format!("{}{text}", self.preamble), options, "run")
        });
        self.was_proved = plan.is_proved();
        self.had_local_shadow |= plan.variant.has_local_pool();
        let record = guarded(&[0; RECORD_BYTES]);
        for (index, hidden) in (values.len()..).zip(&plan.hidden) {
            let memory = match hidden {
                Hidden::Value(bytes) => {
                    // SAFETY: the plan says that this parameter is a value.
                    unsafe { built.set_value(index, bytes) }.unwrap();
                    continue;
                }
                Hidden::Local(bytes) => {
                    built.set_local(index, *bytes as usize).unwrap();
                    continue;
                }
                Hidden::Record => &record.memory,
                Hidden::Shadow(_) => &shadow.as_ref().unwrap().memory,
                Hidden::Written(argument) => match &values[*argument] {
                    Value::Buffer(window) => window.map.as_ref().unwrap(),
                    _ => panic!("only a buffer has a map"),
                },
                Hidden::Table(_) | Hidden::Variables => panic!("no such kernel is tested here"),
            };
            // SAFETY: each of these buffers outlives the launch.
            unsafe { built.set_memory(index, memory.raw()) }.unwrap();
        }
        host().run(built, values, grid);
        if let Some(left) = shadow.as_ref().map(read_guarded) {
            SHADOW.with_borrow_mut(|shadow| shadow.bytes[..left.len()].copy_from_slice(&left));
        }
        let outcome = self.kernel.decode(&plan, &read_guarded(&record));
        assert_eq!(outcome.gaps, [""; 0]);
        outcome
    }
}
