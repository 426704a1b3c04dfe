//! Arrays and enum structs.

use super::builder::Builder;
use super::values::{Lanes, Value};
use tierdiff_languages::pawn::source::{Base, Block, Expr, Kind, Op, Storage, Struct, Type};

/// The most scalars in an aggregate, so that a few of them in each of a dozen calls fit in memory.
const MAX_SCALARS: usize = 72;
/// With more scalars than this, only some are printed.
const PRINTED_SCALARS: usize = 8;

/// An aggregate.
#[derive(Clone)]
pub struct Container {
    pub expr: Expr,
    /// Its type, with sizes that it has on every lane.
    pub ty: Type,
}

impl Builder<'_, '_> {
    /// Each struct has a field of every type, so that any of them can carry any operand.
    pub fn add_structs(&mut self) {
        for position in 0..2 * usize::from(self.swarm.has_structs) {
            let sizes = [
                self.choices.between(1, 6) as u16,
                self.choices.few(1, 3) as u16,
            ];
            let mut types = vec![
                Base::Int.into(),
                Base::Float.into(),
                Type::array(Base::Char, &sizes[..1]),
            ];
            let others = [
                Type::array(self.base(), &sizes[1..]),
                Base::Bool.into(),
                Base::Struct(0).into(),
            ];
            types.extend(
                others[..2 + position]
                    .iter()
                    .filter(|_| self.choices.percent(50)),
            );
            self.choices.shuffle(&mut types);
            let names = ["u", "v", "w", "x", "y", "z"].map(String::from);
            self.program.structs.push(Struct {
                name: format!("Record{position}"),
                fields: names.into_iter().zip(types).collect(),
            });
        }
    }

    /// The type of an aggregate that holds a `scalar`, with at most so many dimensions.
    pub fn aggregate_type(&mut self, scalar: Base, max_rank: usize) -> Type {
        let is_struct = self.swarm.has_structs && self.choices.percent(40);
        let (base, rank) = match is_struct {
            true => (
                Base::Struct(self.choices.below(2)),
                self.choices.pick(&[0, 0, 1, 1, 2]),
            ),
            false => (scalar, self.choices.pick(&[1, 1, 1, 2, 2, 3])),
        };
        let mut room = MAX_SCALARS / self.program.scalars_in(base.into());
        let sizes = (0..max_rank.min(rank)).map(|_| {
            let size = self
                .choices
                .pick(&[2, 1, 2, 3, 3, 4, 4, 5, 5, 8, 17, 33])
                .min(room);
            room /= size;
            size as u16
        });
        Type::array(base, &Vec::from_iter(sizes))
    }

    /// A list or a string that gives an aggregate its first contents, if it can have one.
    pub fn contents(&mut self, ty: Type) -> Option<Expr> {
        let Some(&size) = ty.sizes().first() else {
            let fields = self.program.fields(ty).to_vec();
            let given = self.choices.between(1, fields.len());
            let flat = fields[..given]
                .iter()
                .take_while(|it| !matches!(it.1.base, Base::Struct(_)));
            let items = Vec::from_iter(flat.map_while(|field| self.item(field.1)));
            return (!items.is_empty()).then(|| Expr::new(Kind::List(false), ty, items));
        };
        let (element, size) = (ty.element(), usize::from(size));
        if element == Base::Char.into() {
            let letters =
                (0..self.choices.below(size)).map(|_| b'a' + self.choices.below(26) as u8);
            return Some(Expr::new(
                Kind::Text(letters.map(char::from).collect()),
                ty,
                [],
            ));
        }
        let given = if element.is_array() {
            size
        } else {
            self.choices.between(1, size.min(6))
        };
        let goes_on = element == Base::Int.into() && given < size && self.choices.percent(50);
        let items = (0..given)
            .map(|_| self.item(element))
            .collect::<Option<Vec<_>>>()?;
        Some(Expr::new(Kind::List(goes_on), ty, items))
    }

    fn item(&mut self, ty: Type) -> Option<Expr> {
        if ty.is_aggregate() {
            return self.contents(ty);
        }
        let bits = self.number(ty.base);
        Some(self.literal(ty.base, bits))
    }

    /// Declares an aggregate in a block: fixed, with or without contents, or dynamic.
    pub fn container_in(&mut self, block: &mut Block, ty: Type, storage: Storage) -> Container {
        let may_be_dynamic = self.swarm.has_dynamic_arrays && storage == Storage::Local;
        let expr = if may_be_dynamic && ty.is_array() && self.choices.percent(50) {
            let sizes = ty.sizes().iter().map(|&size| {
                let lanes = self.lanes_between(size.into(), usize::from(size) + 1);
                self.steady(lanes, 40).expr
            });
            let new = Expr::new(Kind::New, ty.without_sizes(), sizes);
            self.declare_in(block, new.ty, storage, Some(new))
        } else {
            let contents = self
                .choices
                .percent(50)
                .then(|| self.contents(ty))
                .flatten();
            self.declare_in(block, ty, storage, contents)
        };
        Container { expr, ty }
    }

    /// An aggregate of the whole function that holds a `scalar`: as a rule one that it has already.
    pub fn container(&mut self, scalar: Base) -> Container {
        let holds_it =
            |it: &&Container| it.ty.base == scalar || matches!(it.ty.base, Base::Struct(_));
        let mut fitting = self.draft.containers.iter().filter(holds_it);
        if let Some(old) = fitting.nth(self.choices.below(fitting.clone().count() + 1)) {
            return old.clone();
        }
        let (ty, mut block) = (self.aggregate_type(scalar, 3), Block::new());
        let storage = self.choices.pick(&[
            Storage::Local,
            Storage::Local,
            Storage::Global,
            Storage::Static,
        ]);
        let container = self.container_in(&mut block, ty, storage);
        self.draft.prologue.extend(block);
        self.draft.containers.push_mut(container).clone()
    }

    /// An index that is the same throughout a call.
    pub fn steady_index(&mut self, size: usize, literals: usize) -> Expr {
        let lanes = self.lanes_between(0, size - 1);
        self.steady(lanes, literals).expr
    }

    /// Any index below `size`.
    pub fn index(&mut self, size: usize) -> Expr {
        let mut counters = self.draft.counters.iter();
        let counter = counters.rfind(|(_, seen)| *seen.start() >= 0 && *seen.end() < size as i64);
        match (self.choices.below(10), counter) {
            (0..6, Some((counter, _))) => counter.expr.clone(),
            (6, Some((counter, _))) => {
                Expr::op(Op::Sub, [Expr::int(size as i32 - 1), counter.expr.clone()])
            }
            (7, _) if size > 1 => {
                let (value, mask) = (self.expression(Base::Int, 0), (1 << size.ilog2()) - 1);
                Expr::op(Op::And, [value.expr, Expr::int(mask)])
            }
            _ => self.steady_index(size, 50),
        }
    }

    /// A scalar of this type in an aggregate, with `index` giving an index below each size.
    pub fn path(
        &mut self,
        container: &Container,
        scalar: Base,
        index: impl Fn(&mut Self, usize) -> Expr,
    ) -> Expr {
        let (mut place, mut ty) = (container.expr.clone(), container.ty);
        while ty.is_aggregate() {
            place = if let Some(&size) = ty.sizes().first() {
                ty = ty.element();
                place.at(index(self, size.into()))
            } else {
                let fields = self.program.fields(ty);
                let leads_there = |at: usize| {
                    matches!(fields[at].1.base, Base::Struct(_)) || fields[at].1.base == scalar
                };
                let position = self
                    .choices
                    .any_that(&[0, 1, 2, 3, 4, 5][..fields.len()], leads_there);
                let field = self.program.field(place, position.unwrap_or(0));
                ty = field.ty;
                field
            };
        }
        place
    }

    /// A place in an aggregate, which is given a value at the start of the function.
    pub fn element(&mut self, scalar: Base, lanes: Lanes, has_literal_path: bool) -> Value {
        let (container, literals) = (
            self.container(scalar),
            if has_literal_path { 100 } else { 60 },
        );
        let place = self.path(&container, scalar, |it, size| {
            it.steady_index(size, literals)
        });
        self.initialize(place, lanes)
    }

    /// Every scalar of an aggregate, or of a large one some at either end and a few between.
    pub fn sample(&mut self, container: &Container) -> Vec<Expr> {
        let count = self.program.scalars_in(container.ty);
        let positions = (0..count.min(PRINTED_SCALARS)).map(|at| match at {
            _ if count <= PRINTED_SCALARS => at,
            0..4 => at,
            4 => count - 1,
            _ => self.choices.below(count),
        });
        let positions = Vec::from_iter(positions).into_iter();
        positions
            .map(|at| self.nth_scalar(container.expr.clone(), container.ty, at))
            .collect()
    }

    fn nth_scalar(&self, place: Expr, ty: Type, mut position: usize) -> Expr {
        if ty.is_array() {
            let stride = self.program.scalars_in(ty.element());
            let element = place.at(Expr::int((position / stride) as i32));
            return self.nth_scalar(element, ty.element(), position % stride);
        }
        for (at, &(_, field)) in self.program.fields(ty).iter().enumerate() {
            match position.checked_sub(self.program.scalars_in(field)) {
                Some(rest) => position = rest,
                None => return self.nth_scalar(self.program.field(place, at), field, position),
            }
        }
        place
    }

    /// Notes that any part of an aggregate may have been written.
    pub fn note_writes(&mut self, container: &Container) {
        if !self
            .draft
            .written
            .iter()
            .any(|it| it.root() == container.expr.root())
        {
            let sample = self.sample(container);
            self.draft.written.extend(sample);
        }
    }
}
