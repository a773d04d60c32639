//! A program that has been read, and its kernels once they are rewritten.

use std::sync::OnceLock;

use clamber_cache::cache_key;
use clamber_report::{Finding, Settings};
use typed_index_collections::TiVec;

use crate::analysis::{Analysis, Persistent};
use crate::emit::{self, Checks};
use crate::ids::{FunctionId, UnitId};
use crate::model::{Model, RewrittenUnit, Storage};
use crate::proof::{self, Proved, Prover};
use crate::source::{self, Clang, Driver, Unit};
use crate::store::cached;
use crate::syntax::{self, Tree};
use crate::{Device, Error, Launch, Outcome, Parameter, Plan, Preprocessed, Probe, Source};
use crate::{Signature, Variables, explain, layout, plan, printf, sections, warnings};

const NAMESPACE: &str = "checked-v1";

/// Each step recurses once for each level of an expression, and the caller's stack may be small.
const STACK_BYTES: usize = 256 << 20;

/// The units of one executable.
pub struct Program {
    clang: Clang,
    device: Device,
    units: TiVec<UnitId, Unit>,
    /// A hash of everything that the rewriting depends on.
    key: String,
    warnings: Vec<Finding>,
    /// With clang's warnings. Not needed while the cache has the answers.
    parsed: OnceLock<Result<(Tree, Vec<Finding>), Error>>,
}

/// One kernel with checks in it.
pub struct Kernel {
    /// Its own parameters, without the hidden ones.
    pub parameters: Vec<Parameter>,
    pub(crate) model: Model,
    pub(crate) settings: Settings,
    pub(crate) device: Device,
    /// Whether a shadow word can change at once. Otherwise it changes in halves.
    pub(crate) has_long_atomics: bool,
    pub(crate) prover: Prover,
    preamble: String,
}

/// Runs `work` on a large stack, and turns a panic into an error.
pub(crate) fn isolated<T: Send>(
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let ended = thread.spawn_scoped(scope, work)?.join();
        ended.unwrap_or(Err(Error::Bug))
    })
}

fn kernel_named(tree: &Tree, name: &str) -> Result<FunctionId, Error> {
    // PoCL renames whatever shares its name with a builtin.
    let names = [name, name.trim_start_matches("_cl_")];
    let found = tree.kernels().find(|(_, it)| names.contains(&&*it.name));
    let missing = || Error::Unsupported("clang finds no such kernel in the source".into());
    found.map(|(kernel, _)| kernel).ok_or_else(missing)
}

impl Program {
    /// Reads units that are linked together. Included files are read now, and never again.
    pub fn read(
        clang: &Clang,
        sources: &[Source],
        device: &Device,
        probe: Probe,
    ) -> Result<Self, Error> {
        isolated(|| {
            let driver = Some(Driver { device, probe });
            let units = sources.iter();
            let units = units.map(|source| source::preprocess(clang, source, driver));
            let units = units.collect::<Result<TiVec<UnitId, _>, _>>()?;
            let mut inputs = vec![env!("SOURCE_DIGEST").into(), clang.version().into()];
            for unit in &units {
                let settings = format!("{:?} {:?}", unit.dialect, unit.options.compiler);
                inputs.extend([settings, unit.text.code.clone(), unit.text.origins()]);
            }
            let mut program = Self {
                clang: clang.clone(),
                device: device.clone(),
                units,
                key: cache_key(inputs.iter().map(String::as_str)),
                warnings: Vec::new(),
                parsed: OnceLock::new(),
            };
            program.warnings = cached(NAMESPACE, &[&program.key], || {
                Ok(program.parsed()?.1.clone())
            })?;
            Ok(program)
        })
    }

    fn parsed(&self) -> Result<&(Tree, Vec<Finding>), Error> {
        let parse = || {
            let (mut tree, mut found) = (Tree::default(), Vec::new());
            for (id, unit) in self.units.iter_enumerated() {
                let log = syntax::parse(&self.clang, unit, id, &mut tree)?;
                found.extend(warnings::findings(&log, &unit.text, false));
                found.extend(sections::findings(&tree, id, &unit.text));
                found.extend(printf::findings(&tree, id, &unit.text));
            }
            Ok((tree, found))
        };
        self.parsed
            .get_or_init(parse)
            .as_ref()
            .map_err(Error::clone)
    }

    /// Each unit as it was read, for [`Source::preprocessed`].
    pub fn preprocessed(&self) -> impl Iterator<Item = Preprocessed> {
        self.units.iter().cloned().map(Preprocessed)
    }

    /// What the compiler finds dangerous, and jumps that leave a lock taken.
    pub fn warnings(&self) -> Vec<Finding> {
        self.warnings.clone()
    }

    /// Undefines the macros that the driver adds to each build, which have been expanded once.
    fn preamble(&self) -> String {
        let imposed = self.units.iter().flat_map(|unit| &unit.dialect.imposed);
        imposed.map(|name| format!("#undef {name}\n")).collect()
    }

    /// The variables that outlive a launch and can change, if there are any. Fails if some kernel
    /// cannot be rewritten, since that one would not share them with the others.
    pub fn variables(&self) -> Result<Option<Variables>, Error> {
        let find = || {
            let tree = &self.parsed()?.0;
            let persistent = Persistent::of(tree);
            if persistent.bytes == 0 {
                return Ok(None);
            }
            for (kernel, _) in tree.kernels() {
                Analysis::of(tree, kernel)?;
            }
            let source = |(id, unit): (UnitId, &Unit)| {
                let code = &unit.text.code;
                let initializer = emit::variables::initializer(tree, &persistent, id, code);
                let text = format!("{}{code}{initializer}", self.preamble());
                (text, unit.options.of_checked_source())
            };
            Ok(Some(Variables {
                bytes: persistent.bytes,
                sources: self.units.iter_enumerated().map(source).collect(),
            }))
        };
        isolated(|| cached(NAMESPACE, &[&self.key, "variables"], find))
    }

    /// Describes one kernel.
    pub fn signature(&self, name: &str) -> Result<Signature, Error> {
        let describe = || {
            let tree = &self.parsed()?.0;
            Ok(Signature::of(tree, kernel_named(tree, name)?))
        };
        isolated(|| cached(NAMESPACE, &[&self.key, name, "signature"], describe))
    }

    /// Rewrites one kernel with the checks that `settings` ask for.
    pub fn kernel(&self, name: &str, settings: &Settings) -> Result<Kernel, Error> {
        let checks = Checks::of(settings, &self.device);
        let rewrite = || {
            let tree = &self.parsed()?.0;
            let kernel = kernel_named(tree, name)?;
            let analysis = Analysis::on_device(tree, kernel, checks.predicates_all)?;
            let mut model = emit::rewrite(&analysis, &self.units, checks)?;
            for (unit, assertions) in model.units.iter_mut().zip(&tree.file_assertions) {
                unit.text += assertions;
            }
            model.skeleton = proof::lower(&analysis, &self.units, &model.regions, checks);
            Ok(model)
        };
        let inputs = [&self.key, name, &format!("{checks:?}")];
        let model: Model = isolated(|| cached(NAMESPACE, &inputs, rewrite))?;
        let is_listed = |name| (self.device.extensions.split_whitespace()).any(|it| it == name);
        Ok(Kernel {
            has_long_atomics: model.has_long_atomics
                && plan::LONG_ATOMICS.into_iter().all(is_listed),
            prover: Prover::default(),
            preamble: self.preamble(),
            parameters: model.parameters.clone(),
            model,
            settings: settings.clone(),
            device: self.device.clone(),
        })
    }
}

impl Kernel {
    /// Whether it uses pointers that it did not get as arguments, and so needs [`Launch::shared`].
    pub fn follows_pointers(&self) -> bool {
        let mut regions = self.model.regions.iter();
        regions.any(|it| it.storage == Storage::Heap && it.is_checked)
    }

    /// Whether it uses any of the program's [`Variables`].
    pub fn has_variables(&self) -> bool {
        let mut regions = self.model.regions.iter();
        regions.any(|it| it.storage == Storage::Persistent)
    }

    /// Whether only part of a sub-group might come to a shuffle, a ballot or the like.
    pub fn has_partial_exchange(&self) -> bool {
        self.model.has_partial_exchange
    }

    /// Fits the checks to a launch.
    pub fn plan(&self, launch: Launch) -> Plan {
        plan::make(self, launch)
    }

    /// The name of each buffer and variable, with what is proved of it in a launch.
    pub fn proved(&self, plan: &Plan) -> Vec<(String, Proved)> {
        let names = self.model.regions.iter().map(|it| it.name.clone());
        let proof = self.prover.prove(self, &plan.launch);
        names.zip(proof.regions.iter().cloned()).collect()
    }

    /// The text and the build options of each unit. The kernel keeps its name.
    pub fn sources(&self, plan: &Plan) -> Vec<(String, String)> {
        let (variant, checks) = (plan.variant.macros(self), layout::device_code());
        let summary = plan.variant.summary(self);
        let unit = |unit: &RewrittenUnit| {
            let (macros, text) = (&unit.macros, &unit.text);
            (
                format!("{summary}{}{variant}{macros}{checks}{text}", self.preamble),
                unit.build_options.clone(),
            )
        };
        self.model.units.iter().map(unit).collect()
    }

    /// Reads the record of a launch that has ended. Bytes past its end count as zeros.
    pub fn decode(&self, plan: &Plan, record: &[u8]) -> Outcome {
        explain::outcome(self, plan, record)
    }
}
