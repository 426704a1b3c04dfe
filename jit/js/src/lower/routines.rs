//! The ways between Rust and a script's code. The host's convention is always System V.

use tierdiff_masm::Condition::{Equal, NotEqual};
use tierdiff_masm::Gpr::{self, *};
use tierdiff_masm::{Address, Label, MacroAssembler, Reg, Scale};

use super::abi::{INPUTS, OPTIMIZED, SITE, VM, field, slot};
use super::templates;
use crate::runtime::{Service, Vm};

const KEPT_FOR_HOST: [Gpr; 5] = [Rbx, R12, R13, R14, R15];

pub struct Routines {
    pub enter: Label,
    pub entered: Label,
    pub exit: Label,
    pub services: [Label; Service::ALL.len()],
}

pub fn emit(masm: &mut MacroAssembler) -> Routines {
    let (enter, entered) = enter(masm);
    let transfer = transfer(masm);
    let services = Service::ALL.map(|service| serve(masm, service, transfer));
    let exit = exit(masm, services[Service::Exit as usize]);
    Routines {
        enter,
        entered,
        exit,
        services,
    }
}

/// Takes a call's three inputs, the [`Vm`], the arguments, and a stack to switch to or 0.
fn enter(masm: &mut MacroAssembler) -> (Label, Label) {
    let (vm, arguments, stack, count) = (Rcx, R8, R9, INPUTS[2]);
    let (start, same_stack, copied) = (masm.here(), masm.label(), masm.label());
    masm.enter_frame();
    KEPT_FOR_HOST
        .iter()
        .for_each(|&register| masm.push(register));
    masm.move_ptr(VM, vm);
    masm.branch_ptr(Equal, stack, 0, same_stack);
    masm.move_ptr(Rsp, stack);
    masm.bind(same_stack);
    masm.lshift64(Rax, count, 3);
    masm.sub_ptr(Rsp, Rsp, Rax);
    masm.and64(Rsp, Rsp, -16);
    masm.move32(Rax, 0);
    let next = masm.here();
    masm.branch32(Equal, Rax, count, copied);
    let [to, from] = [Rsp, arguments].map(|base| Address::indexed(base, Rax, Scale::Eight, 0));
    masm.store64(to, from);
    masm.add32(Rax, Rax, 1);
    masm.jump(next);
    masm.bind(copied);
    let entry = templates::entry_of_callee(masm);
    masm.call_to(entry);
    let entered = masm.here();
    for (number, register) in (1..).zip(KEPT_FOR_HOST) {
        masm.load64(register, slot(-8 * number));
    }
    masm.leave_frame();
    masm.ret();
    (start, entered)
}

/// Goes on where a service has said, with its value in rax.
fn transfer(masm: &mut MacroAssembler) -> Label {
    let start = masm.here();
    masm.move_ptr(Rcx, Rdx);
    masm.load_ptr(Rsp, field!(VM, Vm, transfer.stack));
    masm.load_ptr(Rbp, field!(VM, Vm, transfer.frame));
    masm.load_ptr(SITE, field!(VM, Vm, transfer.site));
    for (number, register) in (0..).zip(INPUTS) {
        masm.load64(register, field!(VM, Vm, transfer.inputs).offset(8 * number));
    }
    masm.jump_to(Rcx);
    start
}

fn serve(masm: &mut MacroAssembler, service: Service, transfer: Label) -> Label {
    let start = masm.here();
    masm.enter_frame();
    masm.move_ptr(Rcx, VM);
    masm.move_ptr(R8, SITE);
    masm.move_ptr(R9, Rbp);
    masm.call_to(service.address() as i64);
    masm.branch_ptr(NotEqual, Rdx, 0, transfer);
    masm.leave_frame();
    masm.ret();
    start
}

fn exit(masm: &mut MacroAssembler, service: Label) -> Label {
    let start = masm.here();
    for register in OPTIMIZED.registers.iter() {
        let place = field!(VM, Vm, saved_registers).offset(8 * register.index() as i32);
        match register {
            Reg::Gpr(gpr) => masm.store64(place, gpr),
            Reg::Fpr(fpr) => masm.store_double(place, fpr),
        }
    }
    masm.call(service);
    masm.breakpoint();
    start
}
