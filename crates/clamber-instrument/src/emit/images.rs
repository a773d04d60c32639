//! Calls that read or write a pixel, or a block of an image. Each is made only if the
//! [hook](super::hook) lets it.

use super::hook::PixelUse;
use super::memory_checks::{MemoryChecks, mode_bits};
use super::sites::Sites;
use super::{Body, CORE};
use crate::analysis::{Builtin, ImageArguments, Sampler};
use crate::syntax::{Form, Node};
use crate::{Number, layout};

impl<'a> Body<'a, '_> {
    pub fn pixel(&mut self, call: &'a Node, name: &str, writes: bool) -> String {
        let access = self.instrumented(call.first_argument());
        let (Some(access), Some(given)) = (access, ImageArguments::of(call, writes)) else {
            return self.spliced(call);
        };
        let id = call.id;
        let (at, colour) = (format!("_ck_at{id}"), format!("_ck_colour{id}"));
        let mut text = String::new();
        let named = [(Some(given.coordinates), &at), (given.colour, &colour)];
        for (node, name) in named.into_iter().filter_map(|it| Some((it.0?, it.1))) {
            text += &format!("{} {name} = {}; ", node.ty.name, self.expression(node));
            self.substitutes.insert(node.id, name.clone());
        }
        let is_block = matches!(Builtin::called_by(call), Some(Builtin::Block(_)));
        for axis in ["x", "y"].into_iter().filter(|_| is_block) {
            let agreed = self.required_uniform(call, name, format!("{at}.{axis}"));
            text += &format!("{at}.{axis} = {agreed}; ");
        }
        let (element, rows) = given.colour.unwrap_or(call).ty.components();
        let (dimensions, has_layers) = given.image.ty.image_shape().unwrap_or((1, false));
        let (component, coordinates) = match &given.coordinates.ty.form {
            Form::Vector(component, _) => {
                let used = 0..dimensions + usize::from(has_layers);
                (component, used.map(|it| format!("{at}.s{it}")).collect())
            }
            _ => (&given.coordinates.ty, vec![at]),
        };
        let usage = PixelUse {
            access,
            coordinates,
            are_floats: matches!(component.form, Form::Number(Number::Float)),
            has_layers,
            sampler: (self.analysis.accesses[access].sampler).map(|it| self.sampler(it)),
            channels: match name {
                _ if name.ends_with("ui") => layout::UNSIGNED_CHANNELS,
                _ if name.ends_with('i') => layout::SIGNED_CHANNELS,
                _ => layout::FLOAT_CHANNELS,
            },
            stored: writes.then_some(&colour),
            block: is_block.then_some((element.bytes, rows)),
        };
        let may_go_ahead = self.hook.at_pixel(usage, &mut self.writer.sites);
        let (made, result) = (self.spliced(call), &call.ty.name);
        match writes {
            true => format!("({{ {text}if ({may_go_ahead}) {made}; }})"),
            false => format!(
                "({{ {text}{result} {colour} = 0; if ({may_go_ahead}) {colour} = {made}; {colour}; }})"
            ),
        }
    }

    /// A sampler's value as an integer, which OpenCL C cannot take from the sampler itself.
    fn sampler(&self, sampler: Sampler) -> String {
        let units = self.writer.units;
        match sampler {
            Sampler::Argument(index) => format!("_CK_SAMPLER{index}"),
            Sampler::Literal(unit, start, end) => {
                format!("({})", &units[unit].text.code[start..end])
            }
            Sampler::Variable(variable) => {
                let variable = &self.analysis.tree.variables[variable];
                let code = &units[variable.unit].text.code;
                format!("({})", &code[variable.initializer_span.clone()])
            }
        }
    }
}

impl MemoryChecks<'_> {
    /// The checker's condition for such a call.
    pub fn pixel_check(&mut self, usage: PixelUse, sites: &mut Sites) -> String {
        let region = self.analysis.accesses[usage.access].regions[0];
        let (site, channels) = (sites.of_access(usage.access), usage.channels);
        let mode = mode_bits(self.analysis, self.checks, usage.access);
        self.shared_checks += 1;
        let image =
            format!("{CORE}, &_ck->r{region}, &_ck->image{region}, {region}, _CK_R{region}");
        if let Some((bytes, rows)) = usage.block {
            let at = usage.coordinates.join(", ");
            return format!("_ck_check_block({image}, {at}, {bytes}, {rows}, {site}, {mode})");
        }
        let (mut at, mut start, mut has_border) = (usage.coordinates, String::new(), "0".into());
        if let Some(sampler) = &usage.sampler {
            let (kind, count) = (if usage.are_floats { "float" } else { "int" }, at.len());
            for (index, coordinate) in at.iter_mut().enumerate() {
                let size = format!("_ck->image{region}.size[{index}]");
                *coordinate = match usage.has_layers && index + 1 == count {
                    true => format!("_ck_layer_{kind}({coordinate}, {size})"),
                    false => format!("_ck_sample_{kind}({coordinate}, {size}, {sampler})"),
                };
            }
            let is_integer = !usage.are_floats;
            start =
                format!("_ck_check_sampler({CORE}, {sampler}, {is_integer}, {channels}, {site}), ");
            has_border = format!("_CK_ADDRESSING({sampler}) != CLK_ADDRESS_NONE");
        }
        at.resize(3, "0".into());
        let digest =
            (usage.stored).map_or("0".into(), |it| format!("_ck_digest(&{it}, sizeof {it})"));
        format!(
            "{start}_ck_check_pixel({image}, {}, {has_border}, {channels}, {site}, \
             {mode}, {digest})",
            at.join(", ")
        )
    }
}
