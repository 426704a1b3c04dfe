//! How aggregates lie in memory: first the index vectors of an array, then all its rows.

use super::{CELL, Lowering};
use crate::pawn::Op as Code;
use crate::pawn::source::{Base, Expr, Type};

/// The cells of a value. Those of its index vectors hold distances from its start.
#[derive(Default)]
struct Image {
    vectors: Vec<i32>,
    rows: Vec<i32>,
}

impl Lowering<'_> {
    /// How many cells a scalar, a struct or an array of one dimension takes.
    pub(super) fn cells(&self, ty: Type) -> i32 {
        match (ty.base, ty.sizes()) {
            (Base::Char, &[size]) => size.div_ceil(CELL as u16).into(),
            (_, &[size, ..]) => i32::from(size) * self.cells(ty.element()),
            _ => self.cells_before(ty, usize::MAX).max(1),
        }
    }

    /// How many cells of a struct lie before one of its fields.
    pub(super) fn cells_before(&self, ty: Type, field: usize) -> i32 {
        let fields = self.program.fields(ty).iter().take(field);
        fields.map(|field| self.cells(field.1)).sum()
    }

    fn flatten(&self, ty: Type, value: Option<&Expr>, cells: &mut Vec<i32>) {
        let end = cells.len() + self.cells(ty) as usize;
        match value {
            None => {}
            Some(value) if !ty.is_aggregate() => cells.extend(value.bits()),
            Some(text) if ty.base == Base::Char => {
                let pack = |bytes: &[i32]| bytes.iter().rfold(0, |cell, byte| cell << 8 | byte);
                cells.extend(text.items().chunks(CELL as usize).map(pack));
            }
            Some(list) if !matches!(ty.base, Base::Struct(_)) => cells.extend(list.items()),
            Some(list) => {
                for item in &list.operands {
                    self.flatten(item.ty, Some(item), cells);
                }
            }
        }
        cells.resize(end, 0);
    }

    /// Adds a value to an image whose rows start at `rows`, and gives where it is, both in cells.
    fn lay_out(&self, ty: Type, value: Option<&Expr>, rows: usize, image: &mut Image) -> usize {
        let &[size, _, ..] = ty.sizes() else {
            let start = rows + image.rows.len();
            self.flatten(ty, value, &mut image.rows);
            return start;
        };
        let start = image.vectors.len();
        image.vectors.resize(start + usize::from(size), 0);
        for index in 0..size.into() {
            let item = value.map(|list| &list.operands[index]);
            let place = self.lay_out(ty.element(), item, rows, image);
            image.vectors[start + index] = CELL * place as i32;
        }
        start
    }

    fn image(&self, ty: Type, value: Option<&Expr>) -> Image {
        let outer = ty.sizes().iter().rev().skip(1);
        let vectors = outer.fold(0, |below, &size| usize::from(size) * (1 + below));
        let mut image = Image::default();
        self.lay_out(ty, value, vectors, &mut image);
        image
    }

    /// Puts a value in the data, and gives its address.
    pub(super) fn add_image(&mut self, ty: Type, value: Option<&Expr>) -> i32 {
        let Image { mut vectors, rows } = self.image(ty, value);
        let address = self.plugin.data.len() as i32;
        vectors.iter_mut().for_each(|cell| *cell += address);
        vectors.extend(rows);
        self.plugin.add_cells(&vectors)
    }

    /// Makes an aggregate on the heap, and pushes its address.
    pub(super) fn push_fresh(&mut self, ty: Type, value: Option<&Expr>) {
        let Image { vectors, rows } = self.image(ty, value);
        let bytes = CELL * (vectors.len() + rows.len()) as i32;
        self.emit(Code::Heap, &[bytes]);
        self.run(&[Code::PushAlt]);
        if !self.frame.fuses || !vectors.is_empty() {
            let copied = rows.iter().rposition(|&cell| cell != 0);
            let (copied, zeros) = rows.split_at(copied.map_or(1, |last| last + 1));
            let template = self.plugin.add_cells(&[&vectors, copied].concat());
            let [vectors, copied, zeros] = [&vectors, copied, zeros].map(|it| it.len() as i32);
            self.emit(Code::InitarrayAlt, &[template, vectors, copied, zeros, 0]);
        } else if rows.iter().all(|&cell| cell == rows[0]) {
            self.emit(Code::ConstPri, &[rows[0]]);
            self.emit(Code::Fill, &[bytes]);
        } else {
            let template = self.plugin.add_cells(&rows);
            self.emit(Code::ConstPri, &[template]);
            self.emit(Code::Movs, &[bytes]);
        }
    }

    /// Makes a dynamic array, and pushes its address.
    pub(super) fn push_new(&mut self, new: &Expr) {
        let (last, outer) = (new.operands.len() - 1, new.operands.iter());
        outer.take(last).for_each(|size| self.push(size));
        self.value(&new.operands[last]);
        match new.ty.base {
            Base::Char if self.frame.fuses => self.run(&[Code::StradjustPri]),
            Base::Struct(_) => self.emit(Code::SmulC, &[self.cells(new.ty.base.into())]),
            _ => {}
        }
        self.run(&[Code::PushPri]);
        self.emit(Code::GenarrayZ, &[last as i32 + 1]);
    }
}
