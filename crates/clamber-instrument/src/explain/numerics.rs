//! NaNs and infinities that are stored, and arithmetic whose result is undefined.

use clamber_report::{Finding, Kind};

use super::Explainer;
use crate::arithmetic::{Format, Hazard, Operation};
use crate::ids::SiteId;
use crate::model::Site;
use crate::record::Fault;
use crate::{Number, layout};

/// Where an operation has three operands, the third has so many bits of each of the other two.
const SHARED_BITS: u32 = 21;

/// One lane of an operand.
#[derive(Clone, Copy)]
struct Value {
    format: Format,
    /// At the top of the word.
    bits: u64,
}

impl Value {
    fn integer(self) -> i128 {
        let shift = 64 - 8 * self.format.bytes;
        match self.format.number {
            Number::Signed => (self.bits as i64 >> shift).into(),
            _ => (self.bits >> shift).into(),
        }
    }

    fn float(self) -> f64 {
        match self.format.is_float() {
            true => self.format.float(self.integer() as u64),
            false => self.integer() as f64,
        }
    }

    /// `is_cut` says that its lowest bits are lost.
    fn spell(self, is_cut: bool) -> String {
        let float = self.float();
        let text = match self.format.bytes {
            _ if !self.format.is_float() => return self.integer().to_string(),
            8 if is_cut => format!("{:?}", format!("{float:.7e}").parse().unwrap_or(float)),
            8 => format!("{float:?}"),
            _ => format!("{:?}", float as f32),
        };
        text.trim_end_matches(".0").to_owned()
    }
}

impl Operation {
    fn values(&self, fault: &Fault) -> Vec<Value> {
        let low = if self.operands.len() == 3 {
            (1 << SHARED_BITS) - 1
        } else {
            0
        };
        let third = (fault.first & low) << SHARED_BITS | fault.second & low;
        let words = [
            fault.first & !low,
            fault.second & !low,
            third << (64 - 2 * SHARED_BITS),
        ];
        let pairs = self.operands.iter().zip(words);
        pairs
            .map(|(&format, bits)| Value { format, bits })
            .collect()
    }

    fn is_operator(&self) -> bool {
        self.name.len() == 1
    }

    /// What a message calls it.
    fn title(&self) -> String {
        match self.name.as_str() {
            "" => format!("a conversion to `{}`", self.result),
            "+" => "an addition".into(),
            "-" => "a subtraction".into(),
            "*" => "a multiplication".into(),
            "/" => "a division".into(),
            name => format!("`{name}`"),
        }
    }

    /// With its operands' values, such as `pow(-0.02, 0.45)`.
    fn spell(&self, values: &[Value]) -> String {
        let values = Vec::from_iter(values.iter().map(|it| it.spell(values.len() == 3)));
        match self.name.as_str() {
            "" => format!("({}){}", self.result.with_lanes(1), values.concat()),
            name if self.is_operator() => values.join(&format!(" {name} ")),
            name => format!("{name}({})", values.join(", ")),
        }
    }

    /// How to keep it finite.
    fn remedy(&self, values: &[Value], is_nan: bool) -> &'static str {
        let name = self
            .name
            .trim_start_matches("native_")
            .trim_start_matches("half_");
        let is_zero = |index: usize| values.get(index).is_some_and(|it| it.float() == 0.0);
        match name {
            "/" | "divide" | "fmod" | "remainder" | "remquo" if is_zero(1) => {
                "test the divisor first, or keep it away from 0"
            }
            "recip" | "rsqrt" | "log" | "log2" | "log10" | "pow" | "powr" | "pown"
                if is_zero(0) =>
            {
                "keep the argument above 0, as with `fmax(x, FLT_MIN)`, or treat 0 apart"
            }
            "sqrt" | "rsqrt" | "log" | "log2" | "log10" | "pow" | "powr" | "rootn" if is_nan => {
                "the argument must not be negative: if it is so only by rounding or noise, pass \
                 `fmax(x, 0)`"
            }
            "acos" | "asin" | "acospi" | "asinpi" => {
                "the argument must be from -1 to 1: if it is outside only by rounding, `clamp` it"
            }
            "normalize" | "fast_normalize" => "treat a vector of length 0 apart",
            "exp" | "exp2" | "exp10" => {
                "subtract the greatest argument from all of them first, as in a softmax, or limit \
                 the argument"
            }
            _ if is_nan => "keep the arguments within the function's domain",
            _ => {
                "the result is too large for its type: scale or limit the operands, or use a wider \
                 type; if the values grow from launch to launch, the iteration is unstable"
            }
        }
    }
}

impl Explainer<'_> {
    pub fn non_finite(&self, fault: &Fault, site: &Site) -> Option<Finding> {
        let operation = site.operation.as_ref()?;
        let store = self.site(Self::store_of(fault))?;
        let item = u64::from(fault.detail >> layout::KEY_BITS);
        let (class, storer) = (item >> layout::ITEM_BITS, self.reporter(fault));
        let maker = self.member(fault, storer.group, item % (1 << layout::ITEM_BITS));
        let result = ["", "infinity", "-infinity", "NaN"][class as usize % 4];
        let values = operation.values(fault);
        let made = format!("{maker} gets {result} from `{}`", operation.spell(&values));
        let (change, help) = match values.iter().any(|it| it.float().is_infinite()) {
            true => (
                "an infinity into a NaN",
                "treat apart the case in which this operand is still infinite, as in a row that is \
                 all masked; or start from a finite number, such as `-FLT_MAX`",
            ),
            false => (
                "finite numbers into a NaN or an infinity",
                operation.remedy(&values, result == "NaN"),
            ),
        };
        let message = format!("{} turns {change}", operation.title());
        let mut finding = Finding::error(Kind::NonFinite, message, help);
        finding = match store.location == site.location {
            true => finding.at(site.location.labelled(made + ", and stores it")),
            false => finding.at(site.location.labelled(made)).at(store
                .location
                .labelled(format!("{storer} stores the outcome here"))),
        };
        if operation.hazard == Hazard::NonFiniteAcrossLanes {
            finding = finding.note("of each vector, the largest component is shown");
        }
        Some(finding)
    }

    /// The store at which a non-finite number left the kernel.
    pub fn store_of(fault: &Fault) -> SiteId {
        SiteId::from(fault.detail as usize % (1 << layout::KEY_BITS))
    }

    /// The gap of a launch that stored non-finite numbers, and knows the origin of none of them.
    pub fn lost_origins(&self) -> Option<String> {
        let faults = self
            .faults
            .iter()
            .filter(|it| it.kind == layout::NON_FINITE);
        let mut sites = faults.filter_map(|it| self.site(it.site));
        let is_explained = sites.clone().any(|it| it.operation.is_some());
        let at = &sites.find(|_| !is_explained)?.location;
        Some(format!(
            "the origin of a NaN or an infinity is not known: too many were held at once ({}:{})",
            at.file, at.line
        ))
    }

    /// Whether an operand of the operation at fault was 0.
    pub fn has_zero_operand(&self, fault: &Fault, site: &Site) -> bool {
        let mut values = site.operation.iter().flat_map(|it| it.values(fault));
        values.any(|it| it.bits == 0)
    }

    pub fn undefined_arithmetic(&self, fault: &Fault, site: &Site) -> Option<Finding> {
        let operation = site.operation.as_ref()?;
        let (values, name) = (operation.values(fault), &operation.name);
        let spelt = Vec::from_iter(values.iter().map(|it| it.spell(false)));
        let computes = format!("computes `{}`", operation.spell(&values));
        let scalar = operation.result.with_lanes(1);
        let (message, label, help) = match operation.hazard {
            Hazard::Division if values.get(1)?.bits == 0 => (
                "integer division by zero".into(),
                computes,
                "test the divisor first, or divide by `max(n, 1)`".into(),
            ),
            Hazard::Division => (
                "integer division overflows".into(),
                computes,
                "the least integer has no opposite: treat a divisor of -1 apart, or use a wider type"
                    .into(),
            ),
            Hazard::WideFactor => (
                format!("a factor of `{name}` does not fit in 24 bits"),
                format!("multiplies {}", spelt.join(" by ")),
                match scalar.number {
                    Number::Signed => "multiply with `*`, or keep the factors from -8388608 to 8388607",
                    _ => "multiply with `*`, or keep the factors below 16777216",
                }
                .into(),
            ),
            Hazard::Conversion => (
                format!("a conversion to `{}` is out of range", operation.result),
                format!(
                    "converts {}, but `{scalar}` holds {} to {}",
                    spelt.concat(),
                    scalar.range().0,
                    scalar.range().1
                ),
                format!("use `convert_{}_sat`, or test the value first", operation.result),
            ),
            _ => (
                format!("the bounds of `{name}` are out of order"),
                format!("gives it {} as the lower bound and {} as the upper", spelt[0], spelt.last()?),
                "pass the lower bound first, and treat an empty range apart".into(),
            ),
        };
        let place = site
            .location
            .labelled(format!("{} {label}", self.reporter(fault)));
        Some(Finding::error(Kind::UndefinedArithmetic, message, help as String).at(place))
    }
}
