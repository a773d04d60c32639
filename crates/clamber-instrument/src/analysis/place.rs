//! The shape of an lvalue, such as `points[i].weights[j].xy`.

use crate::syntax::{Form, Kind, Node, Qualified, Type};

pub(crate) struct Place<'a> {
    /// A variable, or what a pointer points to: `points[i]`.
    pub root: &'a Node,
    /// The largest part that has an address: `points[i].weights[j]`.
    pub object: &'a Node,
    /// The components of the object that are meant, if not all of it.
    pub components: Option<Vec<u64>>,
    /// The subscripts whose length the type gives, and that may exceed it.
    pub dimensions: Vec<(&'a Node, u64)>,
    /// Whether it lies within the root if those subscripts are in range.
    pub is_inside: bool,
    pub is_packed: bool,
    /// The alignment that the compiler may take the object to have.
    pub alignment: u64,
}

fn ranges(components: &[u64], bytes: u64) -> Vec<(u64, u64)> {
    let runs = components.chunk_by(|a, b| a + 1 == *b);
    Vec::from_iter(runs.map(|run| (run[0] * bytes, run.len() as u64 * bytes)))
}

impl<'a> Place<'a> {
    pub fn of(lvalue: &'a Node) -> Self {
        let mut object = lvalue.without_parens();
        let mut components: Option<Vec<u64>> = None;
        while let Kind::Components {
            arrow,
            components: chosen,
        } = &object.kind
        {
            let pick = |component: &u64| chosen.get(*component as usize).copied();
            components =
                Some(components.map_or(chosen.clone(), |it| it.iter().filter_map(pick).collect()));
            if *arrow {
                break;
            }
            object = object.operand().without_parens();
        }
        let mut place = Self {
            root: lvalue.root(),
            object,
            components,
            dimensions: Vec::new(),
            is_inside: true,
            is_packed: false,
            alignment: 1,
        };
        place.alignment = place.object_type().alignment;
        let mut part = object;
        while let Some(whole) = part.whole() {
            place.is_packed |= whole.ty.is_packed();
            place.alignment = place.alignment.min(whole.ty.alignment);
            if part.kind == Kind::Subscript {
                place.add_dimension(part, whole);
            }
            part = whole;
        }
        let pointee = part.pointer().and_then(|pointer| pointer.ty.pointee());
        place.is_packed |= pointee.is_some_and(|ty| ty.is_packed());
        place.alignment = match pointee {
            _ if place.is_packed => 1,
            Some(ty) => place.alignment.min(ty.alignment),
            None => place.alignment,
        };
        place
    }

    fn add_dimension(&mut self, subscript: &'a Node, array: &Node) {
        let (Form::Array(_, length) | Form::Vector(_, length)) = array.ty.form else {
            return;
        };
        let index = subscript.index().constant();
        if index.is_some_and(|index| (0..i128::from(length)).contains(&index)) {
            return;
        }
        let array = array.without_parens();
        // Two old idioms run past an array on purpose: `rows[0][i]`, and a last member `[1]`.
        // A row that an enumerator names is meant as that row alone.
        let is_first_row = array.kind == Kind::Subscript
            && matches!(array.ty.form, Form::Array(..))
            && array.index().constant() == Some(0)
            && !array.index().any(&mut |it| it.is_name)
            && array.whole().is_some();
        let is_tail = length == 1 && matches!(array.kind, Kind::Member { .. });
        if length == 0 || is_first_row || is_tail {
            self.is_inside = false;
        } else {
            self.dimensions.push((subscript, length));
        }
    }

    /// For `pointer->xy`, that of the whole vector.
    pub fn object_type(&self) -> &'a Type {
        let pointee = self
            .object
            .pointer()
            .and_then(|pointer| pointer.ty.pointee());
        let is_components = matches!(self.object.kind, Kind::Components { .. });
        pointee.filter(|_| is_components).unwrap_or(&self.object.ty)
    }

    /// The type and the number of the components, if the object is a vector.
    pub fn vector(&self) -> Option<(&'a Type, u64)> {
        match &self.object_type().form {
            Form::Vector(component, count) => Some((component, *count)),
            _ => None,
        }
    }

    /// The offset and the size of each run of the components that are meant, if only some are.
    pub fn component_ranges(&self) -> Option<Vec<(u64, u64)>> {
        Some(ranges(self.components.as_ref()?, self.vector()?.0.bytes))
    }

    /// The vector, if the object is one of its components by subscript, as in `v[i][j]`.
    pub fn indexed_vector(&self) -> Option<&'a Node> {
        (self.object.whole()).filter(|it| matches!(it.ty.form, Form::Vector(..)))
    }

    /// The [ranges](Self::component_ranges) of the other components. A compiler that widens a store
    /// reads them and writes them back, which undoes another work-item's store to one. So that
    /// store races as a read of them would.
    ///
    /// After a subscript they count from its component, and wrap round at the vector's end.
    pub fn other_ranges(&self) -> Vec<(u64, u64)> {
        if let Some(Form::Vector(component, count)) = self.indexed_vector().map(|it| &it.ty.form) {
            return Vec::from_iter((1..*count).map(|it| (it * component.bytes, component.bytes)));
        }
        let Some(((component, count), meant)) = self.vector().zip(self.components.as_ref()) else {
            return Vec::new();
        };
        let others = Vec::from_iter((0..count).filter(|it| !meant.contains(it)));
        ranges(&others, component.bytes)
    }

    /// A power of two that divides the offset and the size of whatever is accessed.
    pub fn granule(&self) -> u64 {
        let smallest = |bytes: &u64| {
            let is_finer = |ty: &Qualified| {
                !matches!(ty.form, Form::Record(_) | Form::Array(..)) && ty.bytes <= *bytes
            };
            self.object.ty.contains(&is_finer)
        };
        match self.vector() {
            _ if self.is_packed || self.object.ty.is_packed() => 1,
            Some((component, _)) if self.components.is_some() => component.bytes,
            _ => [1, 2, 4, 8].into_iter().find(smallest).unwrap_or(16),
        }
    }
}
