//! Accesses that are out of bounds, that read uninitialised memory, or that are not allowed.

use clamber_report::{Finding, Kind, counted};

use super::Explainer;
use crate::model::{Region, Site};
use crate::record::Fault;
use crate::{AccessRestriction, Argument, Shape, Space, layout};

impl Explainer<'_> {
    /// A finding at an access, which is labelled with who did what.
    fn at_access(&self, finding: Finding, fault: &Fault, site: &Site, object: &str) -> Finding {
        let actor = site.actor(self.reporter(fault));
        finding.at(site
            .location
            .labelled(format!("{actor} {} {object}", site.verb())))
    }

    pub fn out_of_bounds(&self, fault: &Fault, site: &Site) -> Option<Finding> {
        let region = self.region(fault.region())?;
        let (name, noun) = (&region.name, site.noun());
        let (offset, bytes, size) = (fault.first as i64, u64::from(fault.detail), fault.second);
        let argument = region
            .argument
            .map(|index| &self.plan.launch.arguments[index]);
        let (message, help) = match argument {
            Some(Argument::Null) => (
                format!("{noun} through `{name}`, which is a null buffer"),
                format!("pass a buffer for `{name}`, or test the pointer before using it"),
            ),
            _ if offset < 0 => (
                format!("{noun} before the start of `{name}`"),
                "guard the access at the lower edge, or clamp the index; if the index should be \
                 large, its `int` has overflowed"
                    .into(),
            ),
            _ => (
                format!("{noun} past the end of `{name}`"),
                self.how_to_fit(region, fault),
            ),
        };
        let finding = Finding::error(Kind::OutOfBounds, message, help);
        let mut finding = self.at_access(finding, fault, site, &region.element_at(offset));
        let element = &region.element;
        finding.notes.push(match size.checked_div(element.bytes) {
            Some(count) => {
                let elements = counted(count, "element", "elements");
                format!(
                    "`{name}` has {elements} of `{}`, in {size} bytes",
                    element.name
                )
            }
            None => format!("`{name}` has {size} bytes"),
        });
        if bytes != element.bytes || fault.first < size {
            let bytes = counted(bytes, "byte", "bytes");
            finding
                .notes
                .push(format!("the access takes {bytes}, from byte {offset}"));
        }
        Some(finding)
    }

    pub fn null_pointer(&self, fault: &Fault, site: &Site) -> Finding {
        let message = format!("{} through a null pointer", site.noun());
        let help = "give the pointer an address first, or test it before this access";
        let finding = Finding::error(Kind::OutOfBounds, message, help);
        self.at_access(finding, fault, site, &format!("`{}`", site.subject))
    }

    fn how_to_fit(&self, region: &Region, fault: &Fault) -> String {
        let (name, element, size) = (&region.name, &region.element, fault.second);
        let items = self.plan.launch.global[0];
        match (region.space, region.argument, &element.shape) {
            (_, None, _) => format!("make `{name}` longer, or keep the index below its length"),
            (Space::Local, ..) => format!(
                "give `{name}` more room when its argument is set; that size is in bytes, and each \
                 element takes {}",
                element.bytes
            ),
            (.., Shape::Vector(component, 3)) if size.is_multiple_of(3 * component.bytes) => {
                format!(
                    "a `{}` takes {} bytes: pad each to four lanes on the host, or take a `{}*` and \
                 use `vload3` and `vstore3`",
                    element.name, element.bytes, component.name
                )
            }
            _ if fault.first < size => {
                "handle the last, partial vector one element at a time, or pad the buffer".into()
            }
            _ if region.own_element.is_some() => format!(
                "the launch has {items} work-items: pass the length and guard the access with \
                 `if (id < length)`, or make `{name}` larger"
            ),
            _ => format!(
                "compare the index with the length before the access, or make `{name}` larger"
            ),
        }
    }

    pub fn bad_index(&self, fault: &Fault, site: &Site) -> Finding {
        let (array, index, length) = (&site.subject, fault.first as i64, fault.second);
        let side = if index < 0 {
            "before the start"
        } else {
            "past the end"
        };
        let finding = Finding::error(
            Kind::OutOfBounds,
            format!("{} {side} of `{array}`", site.noun()),
            format!(
                "keep the index from 0 to {}, or make the array longer",
                length.saturating_sub(1)
            ),
        );
        self.at_access(finding, fault, site, &format!("`{array}[{index}]`"))
            .note(format!(
                "`{array}` has {}",
                counted(length, "element", "elements")
            ))
    }

    pub fn uninitialized_memory(&self, fault: &Fault, site: &Site) -> Option<Finding> {
        // A read that came too early is a race, and is reported as one.
        let is_racing_write = |race: &Fault| {
            let other = if race.site == fault.site {
                race.other_site()
            } else {
                race.site
            };
            race.kind == layout::RACE
                && [race.site, race.other_site()].contains(&fault.site)
                && self.site(other).is_some_and(|it| !it.mode().reads())
                && self.finding(race).is_some()
        };
        if self.faults.iter().any(is_racing_write) {
            return None;
        }
        let region = self.region(fault.region())?;
        let (name, is_partial) = (&region.name, fault.kind == layout::PARTLY_UNINITIALIZED);
        let help = match region.space {
            Space::Local => format!(
                "local memory starts with leftovers: set all of `{name}` that is read, then call \
                 `barrier(CLK_LOCAL_MEM_FENCE)`"
            ),
            Space::Private => format!("give `{name}` a value where it is declared, such as `= {{0}}`"),
            _ => "a new buffer holds leftovers: write it first, or fill it with `clEnqueueFillBuffer`".into(),
        };
        let state = if is_partial {
            "partly uninitialised"
        } else {
            "uninitialised"
        };
        let message = format!("read of {state} {} memory in `{name}`", region.space.name());
        let finding = Finding::error(Kind::UninitializedRead, message, help).warning_if(is_partial);
        let finding = self.at_access(finding, fault, site, &region.element_at(fault.first as i64));
        Some(finding.at(region.declared.labelled("declared here")))
    }

    pub fn uninitialized_variable(&self, fault: &Fault, site: &Site) -> Finding {
        let name = &site.subject;
        let finding = Finding::error(
            Kind::UninitializedRead,
            format!("read of the uninitialised variable `{name}`"),
            format!("give `{name}` a value where it is declared"),
        );
        let mut finding = self.at_access(finding, fault, site, "it before anything is assigned");
        finding.locations.extend(
            site.inner
                .iter()
                .map(|it| it.labelled("declared without a value")),
        );
        finding
    }

    pub fn restricted(&self, fault: &Fault, site: &Site) -> Option<Finding> {
        let region = self.region(fault.region())?;
        let (name, buffer) = (&region.name, self.plan.launch.buffer(region)?);
        let (access, restriction, flag) = match fault.detail {
            0 => ("read of", buffer.no_reading?, "CL_MEM_WRITE_ONLY"),
            _ => ("write to", buffer.no_writing?, "CL_MEM_READ_ONLY"),
        };
        let (message, help) = match restriction {
            AccessRestriction::Flags => (
                format!("{access} `{name}`, whose buffer is {flag}"),
                "create the buffer with CL_MEM_READ_WRITE",
            ),
            AccessRestriction::Mapped => (
                format!("{access} `{name}` while the host has it mapped"),
                "enqueue `clEnqueueUnmapMemObject` before the kernel, and map the buffer again afterwards",
            ),
        };
        let finding = Finding::error(Kind::AccessViolation, message, help);
        Some(self.at_access(finding, fault, site, &region.element_at(fault.first as i64)))
    }
}
