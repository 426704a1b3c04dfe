//! Jumps, calls and the stack. What only makes sense in pairs is checked in pairs.

use crate::check::machine::masm::operation::*;
use tierdiff_masm::Gpr::{Rbp, Rsp};
use tierdiff_masm::{Address, MacroAssembler, Size};

pub fn add(all: &mut Vec<Operation>) {
    let landing = || [Input::int(Size::S64).over(Domain::Landing)];
    let in_register = || [Input::int(Size::S64).only_in(Places::Register)];
    let lands = |_, _| Effect::leaves_by(1u8);
    let copies = |_, [value, ..]: Values| Effect::gives(value);
    all.push(Operation::new(
        "jump_table",
        [Input::int(Size::S32).over(Domain::Below(3))],
        Output::Nothing,
        |masm, it| {
            let next = masm.label();
            masm.jump_table(it.int(0), [next, it.labels[0], it.labels[1]]);
            masm.bind(next);
        },
        |_, [index, ..]| Effect::leaves_by(index),
    ));
    let word = |places| Input::int(Size::S64).only_in(places);
    all.push(Operation::new(
        "branch_if_past",
        [Places::Any, Places::Memory, Places::Constant].map(word),
        Output::Nothing,
        |masm, it| masm.branch_if_past(it.int(0), it.constant(2), it.address(1), it.labels[0]),
        |_, [index, length, reach, _]| Effect::leaves_by(index.checked_add(reach)? > length),
    ));
    let on_the_stack = [
        Operation::new(
            "call_to",
            landing(),
            Output::Nothing,
            |masm, it| masm.call_to(it.int(0)),
            lands,
        ),
        Operation::new(
            "call, jump_to",
            landing(),
            Output::Nothing,
            |masm, it| in_subroutine(masm, |masm| masm.jump_to(it.int(0))),
            lands,
        ),
        Operation::new(
            "label_address, ret",
            in_register(),
            Output::Gpr,
            |masm, it| {
                let back = masm.label();
                masm.push(it.register(0));
                masm.label_address(it.gpr(), back);
                masm.push(it.gpr());
                masm.ret();
                masm.breakpoint();
                masm.bind(back);
                masm.pop(it.gpr());
            },
            copies,
        ),
        Operation::new(
            "push, pop",
            in_register(),
            Output::Gpr,
            |masm, it| {
                masm.push(it.register(0));
                masm.load64(it.gpr(), Address::new(Rsp, 0));
                masm.push(it.gpr());
                masm.pop(it.gpr());
                masm.pop(it.register(0));
            },
            copies,
        ),
        Operation::new(
            "enter_frame, leave_frame",
            in_register(),
            Output::Gpr,
            |masm, it| {
                masm.enter_frame();
                masm.push(it.register(0));
                masm.load64(it.gpr(), Address::new(Rbp, -8));
                masm.leave_frame();
            },
            copies,
        ),
    ];
    all.extend(on_the_stack.map(Operation::using_stack));
}

fn in_subroutine(masm: &mut MacroAssembler, body: impl FnOnce(&mut MacroAssembler)) {
    let (subroutine, done) = (masm.label(), masm.label());
    masm.call(subroutine);
    masm.jump(done);
    masm.bind(subroutine);
    body(masm);
    masm.bind(done);
}
