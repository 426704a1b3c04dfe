//! Operands and variables, and all the ways between them and the registers.

use super::builder::{Argument, Builder, LANES, Lanes, Reg};
use super::swarm::Form;
use crate::choices::Choices;
use tierdiff_languages::pawn::{FIRST_ARGUMENT, Op};
use tierdiff_languages::wasm::ValType;

/// Past this many, an operand that could be an argument is a literal.
const USUAL_ARGUMENTS: usize = 12;

/// Where a value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Literal(i32),
    Global(i32),
    Frame(i32),
    /// Where this cell of the frame points.
    Reference(i32),
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub home: Home,
    pub lanes: Lanes,
}

impl Choices<'_, '_> {
    pub(super) fn cell(&mut self) -> i32 {
        self.value(ValType::I32) as i32
    }

    pub(super) fn cells(&mut self) -> Lanes {
        std::array::from_fn(|_| self.cell())
    }

    /// Numbers from 0 to `last`, among which both are likely.
    pub(super) fn indices(&mut self, last: i32) -> Lanes {
        std::array::from_fn(|_| match self.below(5) {
            0 => 0,
            1 => last,
            _ => self.between(0, last as usize) as i32,
        })
    }
}

impl Builder<'_, '_> {
    pub fn argument(&mut self, lanes: Lanes) -> Variable {
        let offset = FIRST_ARGUMENT + 4 * self.routine.arguments.len() as i32;
        self.routine.arguments.push(Argument::Number(lanes));
        Variable {
            home: Home::Frame(offset),
            lanes,
        }
    }

    /// The form of the next operand, which may be a variable only if there is one.
    pub fn form(&mut self) -> Form {
        match self.swarm.forms.pick(&mut self.choices) {
            Form::Variable if !self.routine.variables.is_empty() => Form::Variable,
            Form::Variable | Form::Argument if self.routine.arguments.len() < USUAL_ARGUMENTS => {
                Form::Argument
            }
            Form::Global => Form::Global,
            _ => Form::Literal,
        }
    }

    /// An operand that nothing changes. It has these lanes, or the first on all if its form cannot.
    pub fn fixed_in(&mut self, form: Form, lanes: Lanes) -> Variable {
        let home = match form {
            Form::Argument | Form::Variable => return self.argument(lanes),
            Form::Literal => Home::Literal(lanes[0]),
            Form::Global => Home::Global(self.plugin.add_cells(&lanes[..1])),
        };
        Variable {
            home,
            lanes: [lanes[0]; LANES],
        }
    }

    pub fn fixed(&mut self, lanes: Lanes) -> Variable {
        let form = self.form();
        self.fixed_in(form, lanes)
    }

    /// Any operand. A new one has the lanes that `draw` gives.
    pub fn operand(&mut self, draw: impl FnOnce(&mut Choices) -> Lanes) -> Variable {
        match self.form() {
            Form::Variable => self.choices.pick(&self.routine.variables),
            form => {
                let lanes = draw(&mut self.choices);
                self.fixed_in(form, lanes)
            }
        }
    }

    /// Puts some number in a register.
    pub fn load_any(&mut self, register: Reg) -> Lanes {
        let operand = self.operand(|choices| choices.cells());
        self.load(register, operand);
        operand.lanes
    }

    /// Leaves the other register alone.
    pub fn load(&mut self, to: Reg, Variable { home, lanes }: Variable) {
        let is_detour = self.choices.percent(self.swarm.detours);
        match home {
            Home::Literal(0) if !is_detour => self.emit_for(to, [Op::ZeroPri, Op::ZeroAlt], &[]),
            Home::Literal(_) | Home::Global(_) | Home::Frame(_)
                if is_detour && self.choices.percent(60) =>
            {
                self.push(Variable { home, lanes });
                self.pop(to, lanes);
            }
            Home::Literal(cell) => self.emit_for(to, [Op::ConstPri, Op::ConstAlt], &[cell]),
            _ if is_detour && to == Reg::Pri => {
                self.load_address(to, home);
                match self.choices.percent(25) {
                    true => self.emit(Op::LodbI, &[4]),
                    false => self.emit(Op::LoadI, &[]),
                }
            }
            Home::Global(address) => self.emit_for(to, [Op::LoadPri, Op::LoadAlt], &[address]),
            Home::Frame(offset) => self.emit_for(to, [Op::LoadSPri, Op::LoadSAlt], &[offset]),
            Home::Reference(offset) => self.emit_for(to, [Op::LrefSPri, Op::LrefSAlt], &[offset]),
        }
        self.holds(to, lanes);
    }

    pub fn load_both(&mut self, pri: Variable, alt: Variable) {
        match (pri.home, alt.home) {
            (Home::Global(first), Home::Global(second)) => {
                self.emit(Op::LoadBoth, &[first, second])
            }
            (Home::Frame(first), Home::Frame(second)) if self.choices.percent(50) => {
                self.emit(Op::LoadSBoth, &[first, second]);
            }
            _ => {
                self.load(Reg::Pri, pri);
                self.load(Reg::Alt, alt);
            }
        }
        self.routine.registers = [Some(pri.lanes), Some(alt.lanes)];
    }

    /// Of anything but a literal.
    pub fn load_address(&mut self, to: Reg, home: Home) {
        match home {
            Home::Global(address) => self.emit_for(to, [Op::ConstPri, Op::ConstAlt], &[address]),
            Home::Frame(offset) => self.emit_for(to, [Op::AddrPri, Op::AddrAlt], &[offset]),
            Home::Reference(offset) => self.emit_for(to, [Op::LoadSPri, Op::LoadSAlt], &[offset]),
            Home::Literal(_) => unreachable!("a literal has no address"),
        }
        self.holds(to, None);
    }

    /// Of anything but a literal.
    pub fn push_address(&mut self, home: Home) {
        match home {
            Home::Global(address) => self.emit(Op::PushC, &[address]),
            Home::Frame(offset) => self.emit(Op::PushAdr, &[offset]),
            Home::Reference(offset) => self.emit(Op::PushS, &[offset]),
            Home::Literal(_) => unreachable!("a literal has no address"),
        }
    }

    /// It may change PRI.
    pub fn push(&mut self, operand: Variable) {
        match operand.home {
            Home::Literal(cell) => self.emit(Op::PushC, &[cell]),
            Home::Global(address) => self.emit(Op::Push, &[address]),
            Home::Frame(offset) => self.emit(Op::PushS, &[offset]),
            Home::Reference(_) => {
                self.load(Reg::Pri, operand);
                self.push_register(Reg::Pri);
            }
        }
    }

    /// Assigns a register that holds a number to some variable, or observes it if there is none.
    pub fn assign(&mut self, from: Reg) {
        let (Some(lanes), 1..) = (self.held(from), self.routine.variables.len()) else {
            return self.observe(from);
        };
        let index = self.choices.below(self.routine.variables.len());
        let variable = self.routine.variables[index];
        // What it held would otherwise never be seen.
        self.load(from.other(), variable);
        self.observe(from.other());
        self.routine.variables[index].lanes = lanes;
        self.store(from, variable.home);
    }

    /// It may change the other register.
    pub fn store(&mut self, from: Reg, home: Home) {
        match home {
            _ if from == Reg::Pri && self.choices.percent(self.swarm.detours / 2) => {
                self.load_address(Reg::Alt, home);
                self.emit(Op::StorI, &[]);
            }
            Home::Global(address) => self.emit_for(from, [Op::StorPri, Op::StorAlt], &[address]),
            Home::Frame(offset) => self.emit_for(from, [Op::StorSPri, Op::StorSAlt], &[offset]),
            Home::Reference(offset) => self.emit_for(from, [Op::SrefSPri, Op::SrefSAlt], &[offset]),
            Home::Literal(_) => unreachable!("a literal is no variable"),
        }
    }

    /// Observes the variables from `first` on, and forgets them.
    pub fn observe_variables(&mut self, first: usize) {
        for variable in self.routine.variables.split_off(first) {
            let register = self.any_register();
            self.load(register, variable);
            self.observe(register);
        }
    }

    /// A new variable: a local, an argument, a global, or a second name for an older one.
    pub fn declare(&mut self) {
        let (lanes, register) = (self.choices.cells(), self.any_register());
        let older = self.choices.any(&self.routine.variables);
        let variable = match (self.choices.below(6), older) {
            (0 | 1, Some(older)) => {
                self.push_address(older.home);
                Variable {
                    home: Home::Reference(self.routine.top),
                    ..older
                }
            }
            (2, _) => self.argument(lanes),
            (3, _) => {
                let (lanes, home) = (
                    self.load_any(register),
                    Home::Global(self.plugin.add_cells(&[0])),
                );
                self.store(register, home);
                Variable { home, lanes }
            }
            (4, _) => {
                self.emit(Op::Stack, &[-4]);
                let (home, lanes) = (Home::Frame(self.routine.top), self.load_any(register));
                self.store(register, home);
                Variable { home, lanes }
            }
            _ => {
                let operand = self.fixed(lanes);
                self.push(operand);
                Variable {
                    home: Home::Frame(self.routine.top),
                    ..operand
                }
            }
        };
        self.routine.variables.push(variable);
    }

    /// Changes a variable in place.
    pub fn update(&mut self) {
        if self.routine.variables.is_empty() || self.choices.percent(25) {
            self.declare();
        }
        let (index, cell) = (
            self.choices.below(self.routine.variables.len()),
            self.choices.cell(),
        );
        let Variable { home, lanes } = self.routine.variables[index];
        let kind = self.choices.pick(&[0, 0, 1, 1, 2, 3]);
        let (ops, place) = match home {
            Home::Global(address) => ([Op::Inc, Op::Dec, Op::Zero, Op::Const], Some(address)),
            Home::Frame(offset) => ([Op::IncS, Op::DecS, Op::ZeroS, Op::ConstS], Some(offset)),
            _ => ([Op::IncI; 4], None),
        };
        let op = match place.filter(|_| !self.choices.percent(self.swarm.detours / 2)) {
            Some(place) => {
                self.emit(ops[kind], &[place, cell][..ops[kind].operands().len()]);
                kind
            }
            None => {
                self.load_address(Reg::Pri, home);
                self.emit([Op::IncI, Op::DecI][kind % 2], &[]);
                kind % 2
            }
        };
        self.routine.variables[index].lanes =
            lanes.map(|old| [old.wrapping_add(1), old.wrapping_sub(1), 0, cell][op]);
        let register = self.any_register();
        self.glance(register);
    }

    /// Pushes several cells at once, and takes them off again one by one.
    pub fn stack_traffic(&mut self) {
        let (count, top) = (self.choices.between(1, 5), self.routine.top);
        let (ops, form) = self.choices.pick(&[
            (Op::PUSH_CONSTANTS, Form::Literal),
            (Op::PUSH_GLOBALS, Form::Global),
            (Op::PUSH_LOCALS, Form::Argument),
            (Op::PUSH_ADDRESSES, Form::Argument),
        ]);
        let mut operand = || {
            let lanes = self.choices.cells();
            self.fixed_in(form, lanes)
        };
        let operands = Vec::from_iter((0..count).map(|_| operand()));
        let cells = operands.iter().map(|operand| match operand.home {
            Home::Literal(cell)
            | Home::Global(cell)
            | Home::Frame(cell)
            | Home::Reference(cell) => cell,
        });
        self.emit(ops[count - 1], &Vec::from_iter(cells));
        for Variable { lanes, .. } in operands.into_iter().rev() {
            let register = self.any_register();
            if ops == Op::PUSH_ADDRESSES {
                self.load(
                    register,
                    Variable {
                        home: Home::Reference(self.routine.top),
                        lanes,
                    },
                );
                self.drop_to(self.routine.top + 4);
            } else if self.choices.percent(35) {
                let swapped = self.load_any(register);
                self.emit_for(register, [Op::SwapPri, Op::SwapAlt], &[]);
                self.holds(register, lanes);
                self.pop(register.other(), swapped);
                self.observe(register.other());
            } else {
                self.pop(register, lanes);
            }
            self.observe(register);
        }
        debug_assert_eq!(self.routine.top, top);
    }
}
