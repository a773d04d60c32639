//! The manual's pages as doctests. They are not in `clamber`, whose package holds only its own files.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/runtime.md")]
mod runtime_manual {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/building.md")]
mod building_manual {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/primitives.md")]
mod primitives_manual {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/nearest-neighbours.md")]
mod neighbors_manual {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/graph-search.md")]
mod graphs_manual {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/formulas.md")]
mod formulas_manual {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/models.md")]
mod models_manual {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/evolving-kernels.md")]
mod evolving_manual {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/device-headers.md")]
mod headers_manual {}

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
mod readme {}
