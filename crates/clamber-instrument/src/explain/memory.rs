//! Accesses that are out of bounds, misaligned or not allowed, or that read uninitialised memory.

use clamber_report::{Finding, Kind, counted};

use super::Explainer;
use crate::ids::RegionId;
use crate::model::{Region, Site, Storage};
use crate::record::Fault;
use crate::{Argument, Shape, Space, layout};

impl Explainer<'_> {
    /// A finding at an access, which is labelled with who did what.
    pub fn at_access(&self, finding: Finding, fault: &Fault, site: &Site, object: &str) -> Finding {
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
                format!("{noun} before the start of {}", region.name_at(site)),
                "guard the access at the lower edge, or clamp the index; if the index should be \
                 large, its `int` has overflowed"
                    .into(),
            ),
            _ => (
                format!("{noun} past the end of {}", region.name_at(site)),
                self.how_to_fit(region, fault),
            ),
        };
        let finding = Finding::error(Kind::OutOfBounds, message, help);
        let mut finding =
            self.at_access(finding, fault, site, &self.object_at(region, fault.first));
        let element = &region.element;
        let lead = self.offset_of(region);
        finding.notes.push(match size.checked_div(element.bytes) {
            _ if region.storage == Storage::Heap => format!("that allocation has {size} bytes"),
            _ if lead > 0 => format!("`{name}` points to byte {lead} of an allocation of {size}"),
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
        let [index, length] = [fault.first, size].map(|it| it / element.bytes.max(1));
        match (region.space, region.argument, &element.shape) {
            _ if length < 1 << 30 && index.abs_diff(1 << 32) <= length => {
                "an unsigned index that goes below 0 wraps round to about 2^32: guard the access at \
                 the lower edge, or compute the index as an `int` if it may rightly be negative"
                    .into()
            }
            _ if region.storage == Storage::Heap => {
                "compare the index with the length before the access, or allocate more".into()
            }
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
        let is_wholly = |it: &Fault| it.kind == layout::UNINITIALIZED && it.site == fault.site;
        let is_partial = fault.kind == layout::PARTLY_UNINITIALIZED;
        if (self.faults.iter()).any(|it| is_racing_write(it) || (is_partial && is_wholly(it))) {
            return None;
        }
        let region = self.region(fault.region())?;
        let name = &region.name;
        let help = match region.space {
            Space::Local => format!(
                "local memory starts with leftovers: set all of `{name}` that is read, then call \
                 `barrier(CLK_LOCAL_MEM_FENCE)`"
            ),
            Space::Private if region.takes_unset_fields => format!(
                "set this field first, in `{name}` or in the struct that is copied to it; `= {{0}}` \
                 at a declaration sets them all"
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
        let finding = self.at_access(finding, fault, site, &self.object_at(region, fault.first));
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

    pub fn misaligned(&self, fault: &Fault, site: &Site) -> Option<Finding> {
        let region = self.region(RegionId::from(fault.detail as usize))?;
        let (width, excess, offset) = (fault.second >> 32, fault.second as u32, fault.first);
        let name = &region.name;
        let help = if region.storage == Storage::Image {
            format!("the first coordinate counts bytes: keep it a multiple of {width}")
        } else if site.is_of_sub_group && !offset.is_multiple_of(width) {
            format!(
                "start the block at a multiple of {width} bytes, or let each work-item index its \
                 own elements"
            )
        } else if site.is_of_sub_group && region.space == Space::Local {
            format!("declare `{name}` with `__attribute__((aligned({width})))`")
        } else if region.space == Space::Local && offset.is_multiple_of(width) {
            format!(
                "local memory is aligned only for the type that it is declared with: declare \
                 `{name}` with the widest type that is used in it"
            )
        } else if region.argument.is_some() && offset.is_multiple_of(width) {
            format!(
                "`{name}` itself is not aligned: allocate the host's memory at a multiple of \
                 {width} bytes, or let OpenCL allocate it"
            )
        } else {
            format!(
                "use `vload` and `vstore`, which need only an element's alignment, or copy byte by \
                 byte; or keep the offset a multiple of {width} bytes"
            )
        };
        let message = format!("misaligned {} in {}", site.noun(), region.name_at(site));
        let finding = Finding::error(Kind::MisalignedAccess, message, help);
        let place = format!("at byte {}", offset as i64 - self.offset_of(region));
        let what = if site.is_of_sub_group {
            "a block"
        } else {
            "its type"
        };
        Some(self.at_access(finding, fault, site, &place).note(format!(
            "{what} needs an address that is a multiple of {width}, and this one is {excess} past \
             that"
        )))
    }

    pub fn restricted(&self, fault: &Fault, site: &Site) -> Option<Finding> {
        let region = self.region(fault.region())?;
        let name = region.name_at(site);
        let (access, flag) = match fault.detail {
            0 => ("read of", "CL_MEM_WRITE_ONLY"),
            _ => ("write to", "CL_MEM_READ_ONLY"),
        };
        let buffer = self.plan.launch.buffer(region);
        let (object, unmap) = match region.storage {
            Storage::Image => ("image", "clEnqueueUnmapMemObject"),
            _ if buffer.is_some_and(|it| it.shared.is_none()) => {
                ("buffer", "clEnqueueUnmapMemObject")
            }
            _ => ("allocation", "clEnqueueSVMUnmap"),
        };
        let finding = match fault.second as u32 {
            layout::RELEASED => Finding::error(
                Kind::UseAfterRelease,
                format!("{access} {name}, which has been freed"),
                "free it only after its last use, and clear the pointers to it",
            ),
            layout::UNWRITTEN => Finding::error(
                Kind::UninitializedRead,
                format!("read of the uninitialised image {name}"),
                "a new image holds leftovers: write it first, or fill it with `clEnqueueFillImage`",
            ),
            layout::HOST_MAPPED => Finding::error(
                Kind::AccessViolation,
                format!("{access} {name} while the host has it mapped"),
                format!(
                    "enqueue `{unmap}` before the kernel, and map the {object} again afterwards"
                ),
            ),
            layout::UNDECLARED => Finding::error(
                Kind::AccessViolation,
                format!("{access} {name}, which the driver has not been told of"),
                "list it with `clSetKernelExecInfo`; a device with memory of its own needs that",
            )
            .warning_if(true),
            layout::IN_PLACE => return self.in_place(fault, site),
            _ => Finding::error(
                Kind::AccessViolation,
                format!("{access} {name}, whose {object} is {flag}"),
                format!("create the {object} with CL_MEM_READ_WRITE"),
            ),
        };
        Some(self.at_access(finding, fault, site, &self.object_at(region, fault.first)))
    }
}
