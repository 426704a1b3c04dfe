//! Operands in every form, the addresses that they are loaded from, and the slots that results go to.

use super::builder::Builder;
use super::lanes::*;
use super::layout::{self, SLOT};
use super::values::{Role, number};
use tierdiff_languages::wasm::ValType::{I32, I64};
use tierdiff_languages::wasm::*;
use tierdiff_oracles::wasm::numeric;

/// How an operand reaches its operator. A compiler has separate code for most of these.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Literal,
    /// A parameter that other kernels read too, and that is often spilled for that reason.
    Input,
    /// A local or global that this kernel has used before.
    Again,
    /// Values drawn for this operand alone, in a new parameter or else loaded.
    Tailored,
    Load,
    NarrowLoad,
    /// The low half of an `i64` whose high half is not zero.
    DirtyHalf,
    ConstantGlobal,
    /// A local that is never assigned.
    Zero,
}

pub const FORMS: &[(Form, usize)] = &[
    (Form::Input, 20),
    (Form::Literal, 20),
    (Form::Again, 14),
    (Form::Tailored, 8),
    (Form::Load, 5),
    (Form::NarrowLoad, 3),
    (Form::DirtyHalf, 2),
    (Form::ConstantGlobal, 1),
];

/// An operand that has been chosen but not yet emitted.
#[derive(Clone, Copy)]
pub struct Operand {
    pub value: Lanes,
    source: Source,
}

#[derive(Clone, Copy)]
enum Source {
    Local(LocalIdx),
    Global(GlobalIdx),
    Load(LoadOp),
    New(Form),
}

impl Operand {
    pub fn literal(ty: ValType, bits: u64) -> Operand {
        Operand {
            value: Lanes::splat(ty, bits),
            source: Source::New(Form::Literal),
        }
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.source, Source::New(Form::Literal))
    }

    /// Whether it may be evaluated before the code that was emitted before it.
    pub fn can_go_first(&self, builder: &Builder, since: usize) -> bool {
        let assigns = |instr: &Instr| match (instr, self.source) {
            (Instr::LocalTee(set) | Instr::LocalSet(set), Source::Local(read)) => *set == read,
            _ => false,
        };
        !builder.frame.code[since..].iter().any(assigns)
    }
}

/// The operator that an operand is for, with its other operand if that is known.
pub type Purpose<'a> = Option<(Role, Option<&'a Lanes>)>;

impl Builder<'_, '_> {
    /// Emits an operand that is meant for nothing in particular.
    pub fn operand(&mut self, ty: ValType) -> Draw {
        if !self.kernel.window.is_empty() && self.choices.percent(35) {
            return self.load_from_window(ty);
        }
        let mut operand = self.choose_operand(ty, None);
        // Its partner may well be a literal, and two of them test one value instead of eight.
        if operand.is_literal() {
            operand = self.choose_operand(ty, None);
        }
        self.emit_operand(&operand)
    }

    pub fn choose_operand(&mut self, ty: ValType, purpose: Purpose) -> Operand {
        let mut form = self.swarm.forms.pick(&mut self.choices);
        if self.kernel.only_literals {
            form = Form::Literal;
        } else if !self.frame.variables.is_empty() && self.choices.percent(35) {
            form = Form::Again;
        }
        if let Some(existing) = self.existing_operand(ty, form) {
            return existing;
        }
        let source = match form {
            Form::Literal | Form::ConstantGlobal => {
                let bits = self.constant(ty, purpose);
                let form = if bits == 0 && self.choices.percent(5) {
                    Form::Zero
                } else {
                    form
                };
                let (value, source) = (Lanes::splat(ty, bits), Source::New(form));
                return Operand { value, source };
            }
            Form::Load => Source::Load(LoadOp::whole(ty)),
            Form::NarrowLoad => Source::Load(self.any_load(ty)),
            Form::DirtyHalf if ty == I32 => Source::New(form),
            _ => Source::New(Form::Tailored),
        };
        let value = Lanes::from_fn(ty, |lane| {
            let bits = self.value_for(ty, purpose, lane);
            match source {
                Source::Load(op) => numeric::extend(op, bits),
                _ => bits,
            }
        });
        Operand { value, source }
    }

    fn existing_operand(&mut self, ty: ValType, form: Form) -> Option<Operand> {
        let (frame, globals, choices) = (&self.frame, &self.shared.globals, &mut self.choices);
        let fits = |local| frame.value(local).ty == ty;
        let mut local = None;
        if form == Form::Again {
            if !self.kernel.globals.is_empty() && choices.percent(30) {
                let value = |global: GlobalIdx| globals[global.index()].value;
                if let Some(global) = choices.any_that(&self.kernel.globals, |g| value(g).ty == ty)
                {
                    let (value, source) = (value(global), Source::Global(global));
                    return Some(Operand { value, source });
                }
            }
            local = choices.any_that(&frame.readable, fits);
        }
        if local.is_none() && matches!(form, Form::Again | Form::Input) {
            local = choices.any_that(&frame.inputs, fits);
        }
        local.map(|local| Operand {
            value: *frame.value(local),
            source: Source::Local(local),
        })
    }

    /// A number for a literal; often one related to the kernel's other literals.
    pub fn constant(&mut self, ty: ValType, purpose: Purpose) -> u64 {
        let earlier = self
            .choices
            .any(&self.kernel.constants)
            .filter(|_| !self.kernel.only_extremes);
        let bits = match earlier {
            Some(earlier) if ty.is_int() && self.choices.percent(30) => {
                self.choices.related(ty, earlier)
            }
            _ => {
                let lane = self.any_active_lane();
                self.value_for(ty, purpose, lane)
            }
        };
        if ty.is_int() {
            self.kernel.constants.push(bits);
        }
        bits
    }

    fn any_active_lane(&mut self) -> usize {
        let skipped = self.choices.below(self.active().count_ones() as usize);
        lanes_in(self.active()).nth(skipped).unwrap_or(0)
    }

    /// A number that suits its purpose on this lane, and does not trap there.
    fn value_for(&mut self, ty: ValType, purpose: Purpose, lane: usize) -> u64 {
        let extreme = |this: &mut Self| this.kernel.only_extremes.then(|| this.choices.extreme(ty));
        let Some((role, other)) = purpose else {
            return extreme(self).unwrap_or_else(|| self.choices.value(ty));
        };
        let other = other.map(|other| other.bits[lane]);
        let one = number(ty, 1.0);
        for _ in 0..4 {
            let bits = extreme(self).unwrap_or_else(|| self.choices.value_for(role, other));
            let other = other.unwrap_or(one);
            let (a, b) = if role.is_second {
                (other, bits)
            } else {
                (bits, other)
            };
            let can_trap = matches!(role.op.class(), Class::Division | Class::Conversion);
            if !can_trap || numeric::evaluate(role.op, a, b).is_ok() {
                return bits;
            }
        }
        one
    }

    pub fn emit_operand(&mut self, operand: &Operand) -> Draw {
        let value = &operand.value;
        let instr = match operand.source {
            Source::Local(local) => {
                if !self.frame.readable.contains(&local) {
                    self.frame.readable.push(local);
                }
                Instr::LocalGet(local)
            }
            Source::Global(global) => Instr::GlobalGet(global),
            Source::Load(op) => return self.load_input(op, value),
            Source::New(Form::Literal) => Instr::Const(value.ty, value.bits[0]),
            Source::New(Form::Zero) => Instr::LocalGet(self.frame.add_local(*value)),
            Source::New(Form::ConstantGlobal) => {
                Instr::GlobalGet(self.add_global(Value::new(value.ty, value.bits[0]), false))
            }
            Source::New(Form::DirtyHalf) => return self.supply_dirty(value),
            Source::New(_) if self.frame.has_room_for_param() => {
                let local = self.frame.add_param(*value);
                self.frame.inputs.push(local);
                self.frame.readable.push(local);
                Instr::LocalGet(local)
            }
            Source::New(_) => return self.load_input(LoadOp::whole(value.ty), value),
        };
        self.emit(instr)
    }

    /// Emits code that gives exactly these values.
    pub fn supply(&mut self, value: &Lanes) -> Draw {
        if let Some(bits) = value.uniform(self.active())
            && self.choices.percent(75)
        {
            self.emit(Instr::Const(value.ty, bits))
        } else if value.ty == I32 && self.choices.percent(20) {
            self.supply_dirty(value)
        } else if self.frame.has_room_for_param() && self.choices.percent(50) {
            let local = self.frame.add_param(*value);
            self.emit(Instr::LocalGet(local))
        } else {
            self.load_input(LoadOp::whole(value.ty), value)
        }
    }

    fn supply_dirty(&mut self, value: &Lanes) -> Draw {
        let dirt = self.choices.bits();
        let wide = Lanes::from_fn(I64, |lane| {
            value.bits[lane] | dirt.rotate_left(lane as u32) << 32
        });
        self.supply(&wide)?;
        self.emit(Instr::Num(NumOp::I32WrapI64))
    }

    /// Puts `value` in a new column, amid bytes that a load of the wrong width would show.
    fn load_input(&mut self, op: LoadOp, value: &Lanes) -> Draw {
        let within = self.choices.below((SLOT - op.bytes() + 1) as usize) as u32;
        let field = u64::MAX >> (64 - 8 * op.bytes()) << (8 * within);
        let filler = if op.bytes() < SLOT {
            self.choices.bits()
        } else {
            0
        };
        let column = self.program.layout.add_input(std::array::from_fn(|lane| {
            (value.bits[lane] << (8 * within) & field)
                | (filler.rotate_left(9 * lane as u32) & !field)
        }))?;
        let mut offset = column + within - self.base;
        if self.choices.percent(6) {
            offset = self.address(&layout::slots(column + within))?;
        } else {
            self.pointer()?;
        }
        let arg = self.mem_arg(offset, op.bytes());
        self.emit_known(Instr::Load(op, arg), 1, &[*value]);
        Ok(())
    }

    /// Emits the address of this lane's slot in the batch's first column.
    pub fn pointer(&mut self) -> Draw {
        let local = self.pointer_local();
        self.scaffold(|this| this.emit(Instr::LocalGet(local)))
    }

    pub fn pointer_local(&mut self) -> LocalIdx {
        let frame = &mut self.frame;
        let local = frame
            .pointer
            .unwrap_or_else(|| frame.add_param(layout::slots(self.base)));
        *frame.pointer.insert(local)
    }

    /// Alignment is a hint, and engines have to cope with one that is untrue.
    pub fn mem_arg(&mut self, offset: u32, bytes: u32) -> MemArg {
        let natural = bytes.ilog2() as u8;
        let align = self.choices.pick(&[natural, natural, natural, 0]);
        MemArg { offset, align }
    }

    /// Emits the base of an access to `target`, in a way that an addressing mode might absorb, and
    /// gives the offset that is left.
    pub fn address(&mut self, target: &Lanes) -> Draw<u32> {
        let lowest = target.bits.into_iter().min().unwrap_or(0) as u32;
        let offset = self
            .choices
            .pick(&[0, 0, 1, 8, 127, 128, lowest, lowest])
            .min(lowest);
        let less =
            |part: u32| Lanes::from_fn(I32, |lane| target.bits[lane].wrapping_sub(part.into()));
        let base = less(offset);
        match self.choices.below(4) {
            // The sum may wrap, as the offset may not.
            2 => {
                let addend = self.choices.value(I32) as u32;
                self.supply(&less(offset.wrapping_add(addend)))?;
                self.emit_all([Instr::i32_const(addend), Instr::Num(NumOp::I32Add)])?;
            }
            // The shift may drop high bits, as a scaled index does not.
            3 => {
                let scale = base
                    .bits
                    .iter()
                    .fold(8, |all, bits| all | bits)
                    .trailing_zeros();
                let lost = (u64::from(self.choices.percent(30)) * u64::MAX) << (32 - scale);
                self.supply(&Lanes::from_fn(I32, |lane| base.bits[lane] >> scale | lost))?;
                self.emit_all([Instr::i32_const(scale), Instr::Num(NumOp::I32Shl)])?;
            }
            _ => self.supply(&base)?,
        }
        Ok(offset)
    }

    /// Emits the base of an access that lies in the kernel's window, and gives its immediate.
    pub fn window_address(&mut self, bytes: u32) -> Draw<MemArg> {
        let (first, last) = (self.kernel.window.start, self.kernel.window.end - bytes);
        let anywhere = |this: &mut Self| {
            let address = this.choices.between(first as usize, last as usize) as u32;
            this.choices
                .pick(&[address / bytes * bytes, first, last, address])
        };
        let offset = match self.choices.below(5) {
            0..2 => {
                let address = anywhere(self);
                let offset = self.choices.pick(&[0, address, first]);
                self.emit_i32(address - offset)?;
                offset
            }
            2 => {
                let operand = self.choose_operand(I32, None);
                self.emit_operand(&operand)?;
                let reach = self.choices.pick(&[7, 8, 4, 6]);
                self.emit_all([Instr::i32_const(reach), Instr::Num(NumOp::I32And)])?;
                self.choices.pick(&[first, last - reach])
            }
            _ => {
                let target = Lanes::from_fn(I32, |_| anywhere(self).into());
                self.address(&target)?
            }
        };
        Ok(self.mem_arg(offset, bytes))
    }

    pub fn any_load(&mut self, ty: ValType) -> LoadOp {
        let op = self.choices.any_that(LoadOp::ALL, |op| op.ty() == ty);
        op.unwrap_or(LoadOp::whole(ty))
    }

    pub fn any_store(&mut self, ty: ValType) -> StoreOp {
        let op = self.choices.any_that(StoreOp::ALL, |op| op.ty() == ty);
        op.unwrap_or(StoreOp::whole(ty))
    }

    pub fn load_from_window(&mut self, ty: ValType) -> Draw {
        let op = self.any_load(ty);
        let arg = self.window_address(op.bytes())?;
        self.emit(Instr::Load(op, arg))
    }

    /// Replaces a NaN on top of the stack by a fixed one, if the engine may choose its bits.
    pub fn close_nan(&mut self) -> Draw {
        let Lanes { ty, open, .. } = *self.top();
        if open & self.active() == 0 {
            return Ok(());
        }
        let local = self.frame.temporary(ty);
        let equal = if ty == ValType::F32 {
            NumOp::F32Eq
        } else {
            NumOp::F64Eq
        };
        self.scaffold(|this| {
            this.emit_all([
                Instr::LocalTee(local),
                Instr::Const(ty, FloatFormat::of(ty).canonical_nan()),
                Instr::LocalGet(local),
                Instr::LocalGet(local),
                Instr::Num(equal),
                Instr::Select(None),
            ])
        })
    }

    /// Stores the value that `draw` emits in a slot of its own.
    pub fn observe(&mut self, draw: impl FnOnce(&mut Self) -> Draw) -> Draw {
        self.pointer()?;
        draw(self)?;
        self.close_nan()?;
        let op = StoreOp::whole(self.top().ty);
        let offset = self.program.layout.add_result()? - self.base;
        let align = op.bytes().ilog2() as u8;
        self.scaffold(|this| this.emit_known(Instr::Store(op, MemArg { offset, align }), 2, &[]));
        Ok(())
    }

    /// Moves the value on top of the stack to a local.
    pub fn put_aside(&mut self) -> Draw<LocalIdx> {
        let local = self.frame.temporary(self.top().ty);
        self.emit(Instr::LocalSet(local)).map(|()| local)
    }

    /// Stores the top `count` values of the stack.
    pub fn observe_stack(&mut self, count: usize) -> Draw {
        let locals = (0..count)
            .map(|_| self.put_aside())
            .collect::<Draw<Vec<_>>>()?;
        self.observe_locals(&locals)
    }

    /// Makes each of many locals count towards a result. A few integers share a slot.
    pub fn observe_locals(&mut self, locals: &[LocalIdx]) -> Draw {
        for ty in ValType::NUMBERS {
            let of_type = locals
                .iter()
                .filter(|&&local| self.frame.value(local).ty == ty);
            let of_type: Vec<_> = of_type.copied().collect();
            let sharing = if ty.is_int() && of_type.len() > 4 {
                4
            } else {
                1
            };
            let subtract = if ty == I32 {
                NumOp::I32Sub
            } else {
                NumOp::I64Sub
            };
            for group in of_type.chunks(sharing) {
                self.observe(|this| {
                    this.scaffold(|this| {
                        this.emit_all(group.iter().map(|&local| Instr::LocalGet(local)))?;
                        // Signs alternate, so that exchanging two neighbours shows.
                        this.emit_all(group[1..].iter().map(|_| Instr::Num(subtract)))
                    })
                })?;
            }
        }
        Ok(())
    }
}
