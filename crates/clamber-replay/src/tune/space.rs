//! The variants of a launch: values for its macros, and sizes that go with them.

use std::collections::BTreeSet;

use clamber_capture::{Device, Launch, Sources};
use clamber_clc::is_name;

use super::shapes::shapes;
use super::{Expression, Request};
use crate::Sizes;
use crate::fault::{Fault, Result};

/// The names by which expressions know the sides of the local size.
const LOCAL: [&str; 3] = ["local_x", "local_y", "local_z"];

/// How far apart two values are that have no order. Neighbouring numbers are 1 apart.
const UNRELATED: f32 = 4.0;

/// One way to choose the local size.
enum Local {
    /// The kernel's required size.
    Required,
    /// The driver chooses.
    Driver,
    Fixed(Vec<usize>),
    /// From the macros.
    Computed(Vec<Expression>),
}

/// For each macro the index of its value, and last the index of a [`Local`].
pub type Point = Vec<usize>;

/// A point that meets all requirements.
#[derive(Clone)]
pub struct Candidate {
    pub point: Point,
    pub defines: Vec<(String, String)>,
    pub sizes: Sizes,
    /// Coordinates in which variants that are close should be about as fast.
    pub features: Vec<f32>,
}

impl Candidate {
    /// The same for two ways to choose one local size.
    pub fn identity(&self) -> (Point, Sizes) {
        (
            self.point[..self.defines.len()].to_vec(),
            self.sizes.clone(),
        )
    }
}

pub struct Space<'a> {
    request: &'a Request,
    launch: &'a Launch,
    device: &'a Device,
    /// The values of each tuned macro, with numbers in rising order.
    macros: Vec<(&'a str, Vec<&'a str>)>,
    locals: Vec<Local>,
    /// The original values of the macros that expressions name.
    constants: Vec<(&'a str, i64)>,
}

/// The value that a macro has in the captured launch, if it has just one.
pub fn original_value(sources: &Sources, name: &str) -> Option<String> {
    let defined = sources.definitions(name);
    let unguarded = defined.iter().filter(|it| !it.is_default);
    let mut values = BTreeSet::from_iter(unguarded.map(|it| it.value.clone()));
    if values.is_empty() {
        values.extend(
            sources
                .option_value(name)
                .or(defined.first().map(|it| it.value.clone())),
        );
    }
    values.pop_first().filter(|_| values.is_empty())
}

fn integer(text: &str) -> Option<i64> {
    text.parse::<Expression>().ok()?.value(&|_| None)
}

/// The options that define some macros.
pub fn options(defines: &[(String, String)]) -> String {
    let option = |(name, value): &(String, String)| match value.contains(char::is_whitespace) {
        true => format!("-D {name}=\"{value}\""),
        false => format!("-D {name}={value}"),
    };
    Vec::from_iter(defines.iter().map(option)).join(" ")
}

/// Local sizes in which a side follows a macro, or the quotient of two, as it did in the original.
/// A kernel with tiles often needs that without declaring it.
fn ties(local: &[usize], originals: &[(&str, i64)]) -> Vec<Vec<Expression>> {
    let forms = |side: usize| {
        let side = side as i64;
        let plain = originals
            .iter()
            .filter(|it| it.1 == side)
            .map(|it| it.0.to_owned());
        let pairs = originals
            .iter()
            .flat_map(|a| originals.iter().map(move |b| (a, b)));
        let quotients = pairs.filter(|(a, b)| a.0 != b.0 && b.1.checked_mul(side) == Some(a.1));
        let forms = Vec::from_iter(
            plain
                .chain(quotients.map(|(a, b)| format!("{} / {}", a.0, b.0)))
                .take(3),
        );
        if forms.is_empty() {
            vec![side.to_string()]
        } else {
            forms
        }
    };
    let mut all = vec![Vec::new()];
    for forms in local.iter().map(|&side| forms(side)) {
        let parsed = Vec::from_iter(forms.iter().filter_map(|it| it.parse::<Expression>().ok()));
        all = (all.iter().flat_map(|sides| {
            parsed
                .iter()
                .map(|it| [&sides[..], std::slice::from_ref(it)].concat())
        }))
        .collect();
    }
    all
}

impl<'a> Space<'a> {
    pub fn new(
        request: &'a Request,
        launch: &'a Launch,
        sources: Option<&Sources>,
        device: &'a Device,
    ) -> Result<Self> {
        let mut space = Self {
            request,
            launch,
            device,
            macros: Vec::new(),
            locals: Vec::new(),
            constants: Vec::new(),
        };
        for (name, values) in &request.defines {
            if !is_name(name) || !sources.is_some_and(|it| it.mentions(|token| token == name)) {
                return Err(Fault::Input(match sources {
                    Some(_) => format!("the source has no macro `{name}`"),
                    None => {
                        "the capture has a binary and no source, so only sizes can be tuned".into()
                    }
                }));
            } else if space.macros.iter().any(|it| it.0 == name) {
                return Err(Fault::Input(format!(
                    "`{name}` is given twice; list its values with commas"
                )));
            }
            let mut values = Vec::from_iter(values.iter().map(String::as_str));
            values.sort_by_key(|it| (integer(it), *it));
            values.dedup();
            space.macros.push((name, values));
        }
        let original = |name| Some((name, integer(&original_value(sources?, name)?)?));
        for expression in request.expressions() {
            for name in expression.names() {
                space.constants.extend(original(name));
                space
                    .check_name(name)
                    .map_err(|cause| Fault::Input(format!("`{expression}`: {cause}")))?;
            }
        }
        let originals = Vec::from_iter(space.macros.iter().filter_map(|it| original(it.0)));
        space.locals = if !request.local_sizes.is_empty() {
            request
                .local_sizes
                .iter()
                .cloned()
                .map(Local::Computed)
                .collect()
        } else if launch.requires_local_size {
            vec![Local::Required]
        } else {
            let (global, local) = (
                &launch.range.global_size,
                launch.range.local_size.as_deref(),
            );
            let tied = local
                .into_iter()
                .flat_map(|it| ties(it, &originals))
                .map(Local::Computed);
            let fixed = local.map(<[usize]>::to_vec).into_iter().chain(shapes(
                global,
                device,
                request.pads,
            ));
            // A global size that is computed may have any power of two for a factor.
            let any = Vec::from_iter(global.iter().map(|&it| if it > 1 { 1 << 20 } else { 1 }));
            let fixed = fixed.chain(
                request
                    .global_size
                    .iter()
                    .flat_map(|_| shapes(&any, device, false)),
            );
            tied.chain(fixed.map(Local::Fixed))
                .chain([Local::Driver])
                .collect()
        };
        Ok(space)
    }

    fn check_name(&self, name: &str) -> std::result::Result<(), String> {
        let has_local = !self.launch.requires_local_size || !self.request.local_sizes.is_empty();
        match self.macros.iter().find(|it| it.0 == name) {
            Some((_, values)) if values.iter().all(|it| integer(it).is_some()) => Ok(()),
            Some(_) => Err(format!("not all values of `{name}` are whole numbers")),
            None if LOCAL.contains(&name) && !has_local => Err(format!(
                "`{name}` is set by the kernel's `reqd_work_group_size`; use its macros"
            )),
            None if LOCAL.contains(&name) || self.constants.iter().any(|it| it.0 == name) => Ok(()),
            None => Err(format!(
                "`{name}` is no macro with a whole number for its value"
            )),
        }
    }

    /// How many values each coordinate of a [`Point`] has.
    pub fn lengths(&self) -> Vec<usize> {
        (self.macros.iter().map(|it| it.1.len()))
            .chain([self.locals.len()])
            .collect()
    }

    /// The variant at a point, unless it breaks a requirement or a limit of the device.
    pub fn candidate(&self, point: &[usize]) -> Option<Candidate> {
        let (request, dimensions) = (self.request, self.launch.range.global_size.len());
        let values = || {
            self.macros
                .iter()
                .zip(point)
                .map(|((name, values), &index)| (*name, values[index]))
        };
        let of_macro = |name: &str| match values().find(|it| it.0 == name) {
            Some((_, value)) => integer(value),
            None => self.constants.iter().find(|it| it.0 == name).map(|it| it.1),
        };
        let size = |it: &Expression, lookup: &dyn Fn(&str) -> Option<i64>| {
            usize::try_from(it.value(lookup)?).ok().filter(|&it| it > 0)
        };
        let sizes = |all: &[Expression], lookup: &dyn Fn(&str) -> Option<i64>| {
            let mut sizes = all
                .iter()
                .map(|it| size(it, lookup))
                .collect::<Option<Vec<_>>>()?;
            sizes.resize(sizes.len().max(dimensions), 1);
            Some(sizes)
        };
        let choice = &self.locals[point[self.macros.len()]];
        let local = match choice {
            Local::Required => None,
            Local::Driver => Some(Vec::new()),
            Local::Fixed(sides) => Some(sides.clone()),
            Local::Computed(sides) => Some(sizes(sides, &of_macro)?),
        };
        let sides = local.as_deref().unwrap_or_default();
        let lookup = |name: &str| match LOCAL.iter().position(|it| *it == name) {
            Some(axis) => sides
                .first()
                .map(|_| sides.get(axis).map_or(1, |&it| it as i64)),
            None => of_macro(name),
        };
        let global = request
            .global_size
            .as_ref()
            .map_or(Some(None), |it| sizes(it, &lookup).map(Some))?;
        let whole = global.as_ref().unwrap_or(&self.launch.range.global_size);
        let items = sides
            .iter()
            .try_fold(1_usize, |all, &it| all.checked_mul(it))?;
        let is_allowed = request
            .requirements
            .iter()
            .all(|it| it.value(&lookup).is_some_and(|it| it != 0))
            && items <= self.device.max_group_size
            && sides
                .iter()
                .zip(self.device.max_group_shape)
                .all(|(&side, most)| side <= most)
            && (request.pads
                || whole
                    .iter()
                    .zip(sides)
                    .all(|(global, side)| global % side == 0));
        is_allowed.then_some(())?;
        let local_memory = request
            .local_memory
            .iter()
            .map(|(name, it)| Some((name.clone(), size(it, &lookup)?)));
        let coordinate = |((_, values), &index): (&(&str, Vec<&str>), &usize)| {
            index as f32
                * if integer(values[index]).is_some() {
                    1.0
                } else {
                    UNRELATED
                }
        };
        let mut features = Vec::from_iter(self.macros.iter().zip(point).map(coordinate));
        // The driver's choice is likely to be a middling one.
        let (items, width) = sides.first().map_or((128, 32), |&width| (items, width));
        features.push((items as f32).log2());
        features.extend((dimensions > 1).then(|| (width as f32).log2()));
        features.push(if matches!(choice, Local::Computed(_)) {
            UNRELATED
        } else {
            0.0
        });
        Some(Candidate {
            point: point.to_vec(),
            defines: values()
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            sizes: Sizes {
                global,
                pads: request.pads,
                local_memory: local_memory.collect::<Option<_>>()?,
                local,
            },
            features,
        })
    }
}
