//! Tier `interp`: the machine as its description has it, with the stack and the frames in the
//! plugin's memory.

use tierdiff_languages::pawn::{Class, Format, Instr, Native, Op, Operand, RunError, Verified};
use tierdiff_masm::Fault;

use crate::Tier;
use crate::host::{self, MARGIN, Machine, Stop};

/// The code of all functions in a row, with positions in it for labels and callees.
pub struct Program {
    code: Vec<Instr>,
    entries: Vec<u32>,
    /// The cases in ascending order, and the default.
    tables: Vec<(Vec<(i32, u32)>, u32)>,
    bindings: Vec<[Result<Native, RunError>; 2]>,
}

/// What a return restores.
struct Caller {
    next: usize,
    frame: i32,
    heap: i32,
    stack: i32,
    scopes: usize,
}

impl Program {
    pub fn new(plugin: &Verified, fault: Option<Fault>) -> Self {
        let (mut code, mut entries, mut tables) = (Vec::new(), Vec::new(), Vec::new());
        for (function, layout) in plugin.functions.iter().zip(plugin.layouts()) {
            let start = code.len();
            entries.push(start as u32);
            code.push(Instr {
                op: Op::Proc,
                cells: [4 * layout.max_depth as i32, 0, 0, 0, 0],
            });
            let mut labels = vec![0; function.labels as usize];
            for instr in &function.body {
                match instr.op {
                    Op::Label => labels[instr.label().0 as usize] = code.len() as u32,
                    Op::IncAlt | Op::DecAlt if fault == Some(Fault::PawnIncAlt) => {
                        code.push(Instr::new(
                            if instr.op == Op::IncAlt {
                                Op::IncPri
                            } else {
                                Op::DecPri
                            },
                            &[],
                        ));
                    }
                    op if op.class() == Class::Marker => {}
                    _ => code.push(*instr),
                }
            }
            for Instr {
                op,
                cells: [first, ..],
            } in &mut code[start..]
            {
                match op.operands() {
                    [Operand::Label] => *first = labels[*first as usize] as i32,
                    [Operand::Table] => *first += tables.len() as i32,
                    _ => {}
                }
            }
            tables.extend(function.tables.iter().map(|table| {
                let cases = table
                    .ascending()
                    .into_iter()
                    .map(|(value, to)| (value, labels[to.0 as usize]));
                (cases.collect(), labels[table.default.0 as usize])
            }));
        }
        Self {
            code,
            entries,
            tables,
            bindings: host::bindings(plugin),
        }
    }

    pub fn call(
        &self,
        machine: &mut Machine,
        function: u32,
        arguments: &[i32],
    ) -> Result<i32, Stop> {
        machine.context.tier = 1 + Tier::Interp as u32;
        machine.push_arguments(arguments)?;
        let m = machine;
        let (mut pri, mut alt, mut frame, mut stack) = (0i32, 0i32, 0, m.context.stack);
        let mut next = self.entries[function as usize] as usize;
        let (mut callers, mut scopes) = (Vec::<Caller>::new(), Vec::new());
        let top = host::stack_top(m.plugin);

        macro_rules! push {
            ($value:expr) => {{
                let value = $value;
                stack -= 4;
                m.set_cell(stack, value)?;
            }};
        }
        macro_rules! pop {
            () => {{
                stack += 4;
                m.cell(stack - 4)?
            }};
        }
        // An address that the program has computed.
        macro_rules! valid {
            ($address:expr) => {
                match $address {
                    address
                        if (address as u32) < m.context.heap as u32
                            || (stack..top).contains(&address) =>
                    {
                        address
                    }
                    _ => return Err(RunError::BadAddress.into()),
                }
            };
        }
        macro_rules! add_to {
            ($address:expr, $amount:expr) => {{
                let address = $address;
                m.set_cell(address, m.cell(address)?.wrapping_add($amount))?;
            }};
        }
        macro_rules! jump_if {
            ($holds:expr, $target:expr) => {
                if $holds {
                    next = $target as usize;
                }
            };
        }

        loop {
            let instr = &self.code[next];
            let [a, b, ..] = instr.cells;
            next += 1;
            match instr.op {
                Op::LoadPri => pri = m.cell(a)?,
                Op::LoadAlt => alt = m.cell(a)?,
                Op::LoadBoth => (pri, alt) = (m.cell(a)?, m.cell(b)?),
                Op::LoadSPri => pri = m.cell(frame + a)?,
                Op::LoadSAlt => alt = m.cell(frame + a)?,
                Op::LoadSBoth => (pri, alt) = (m.cell(frame + a)?, m.cell(frame + b)?),
                Op::LrefSPri => pri = m.cell(valid!(m.cell(frame + a)?))?,
                Op::LrefSAlt => alt = m.cell(valid!(m.cell(frame + a)?))?,
                Op::LoadI => pri = m.cell(valid!(pri))?,
                Op::LodbI => pri = m.cell(valid!(pri))? & low_bytes(a),
                Op::Lidx => pri = m.cell(valid!(alt.wrapping_add(pri << 2)))?,
                Op::StorPri => m.set_cell(a, pri)?,
                Op::StorAlt => m.set_cell(a, alt)?,
                Op::StorSPri => m.set_cell(frame + a, pri)?,
                Op::StorSAlt => m.set_cell(frame + a, alt)?,
                Op::SrefSPri => m.set_cell(valid!(m.cell(frame + a)?), pri)?,
                Op::SrefSAlt => m.set_cell(valid!(m.cell(frame + a)?), alt)?,
                Op::StorI => m.set_cell(valid!(alt), pri)?,
                Op::StrbI => m.set_cell(
                    valid!(alt),
                    m.cell(alt)? & !low_bytes(a) | pri & low_bytes(a),
                )?,
                Op::Const | Op::Zero => m.set_cell(a, b)?,
                Op::ConstS | Op::ZeroS => m.set_cell(frame + a, b)?,
                Op::Inc => add_to!(a, 1),
                Op::Dec => add_to!(a, -1),
                Op::IncS => add_to!(frame + a, 1),
                Op::DecS => add_to!(frame + a, -1),
                Op::IncI => add_to!(valid!(pri), 1),
                Op::DecI => add_to!(valid!(pri), -1),

                Op::ConstPri | Op::ZeroPri => pri = a,
                Op::ConstAlt | Op::ZeroAlt => alt = a,
                Op::AddrPri => pri = frame + a,
                Op::AddrAlt => alt = frame + a,
                Op::MovePri => pri = alt,
                Op::MoveAlt => alt = pri,
                Op::Xchg => (pri, alt) = (alt, pri),

                Op::Idxaddr => pri = alt.wrapping_add(pri << 2),
                Op::Shl => pri = pri.wrapping_shl(alt as u32),
                Op::Shr => pri = (pri as u32).wrapping_shr(alt as u32) as i32,
                Op::Sshr => pri = pri.wrapping_shr(alt as u32),
                Op::ShlCPri => pri = pri.wrapping_shl(a as u32),
                Op::ShlCAlt => alt = alt.wrapping_shl(a as u32),
                Op::Smul => pri = pri.wrapping_mul(alt),
                Op::SmulC => pri = pri.wrapping_mul(a),
                Op::Sdiv => (pri, alt) = divide(pri, alt)?,
                Op::SdivAlt => (pri, alt) = divide(alt, pri)?,
                Op::Add => pri = pri.wrapping_add(alt),
                Op::AddC => pri = pri.wrapping_add(a),
                Op::Sub => pri = pri.wrapping_sub(alt),
                Op::SubAlt => pri = alt.wrapping_sub(pri),
                Op::And => pri &= alt,
                Op::Or => pri |= alt,
                Op::Xor => pri ^= alt,
                Op::Not => pri = (pri == 0).into(),
                Op::Neg => pri = pri.wrapping_neg(),
                Op::Invert => pri = !pri,
                Op::IncPri => pri = pri.wrapping_add(1),
                Op::IncAlt => alt = alt.wrapping_add(1),
                Op::DecPri => pri = pri.wrapping_sub(1),
                Op::DecAlt => alt = alt.wrapping_sub(1),
                Op::StradjustPri => pri = pri.wrapping_add(4) >> 2,
                Op::Eq => pri = (pri == alt).into(),
                Op::Neq => pri = (pri != alt).into(),
                Op::Sless => pri = (pri < alt).into(),
                Op::Sleq => pri = (pri <= alt).into(),
                Op::Sgrtr => pri = (pri > alt).into(),
                Op::Sgeq => pri = (pri >= alt).into(),
                Op::EqCPri => pri = (pri == a).into(),
                Op::EqCAlt => pri = (alt == a).into(),

                Op::PushPri => push!(pri),
                Op::PushAlt => push!(alt),
                Op::PushC => push!(a),
                Op::PopPri => pri = pop!(),
                Op::PopAlt => alt = pop!(),
                Op::Stack => stack += a,
                Op::SwapPri | Op::SwapAlt => {
                    let popped = pop!();
                    push!(std::mem::replace(
                        if instr.op == Op::SwapPri {
                            &mut pri
                        } else {
                            &mut alt
                        },
                        popped
                    ));
                }

                Op::Jump => next = a as usize,
                Op::Jzer => jump_if!(pri == 0, a),
                Op::Jnz => jump_if!(pri != 0, a),
                Op::Jeq => jump_if!(pri == alt, a),
                Op::Jneq => jump_if!(pri != alt, a),
                Op::Jsless => jump_if!(pri < alt, a),
                Op::Jsleq => jump_if!(pri <= alt, a),
                Op::Jsgrtr => jump_if!(pri > alt, a),
                Op::Jsgeq => jump_if!(pri >= alt, a),
                Op::Switch => {
                    let (cases, default) = &self.tables[a as usize];
                    let found = cases.binary_search_by_key(&pri, |case| case.0);
                    next = found.map_or(*default, |case| cases[case].1) as usize;
                }
                Op::Bounds if pri as u32 <= a as u32 => {}
                Op::Bounds => {
                    return Err(RunError::Bounds {
                        index: pri,
                        last: a,
                    }
                    .into());
                }
                Op::Call => {
                    let (heap, stack) = (m.context.heap, stack + 4 + 4 * m.cell(stack)?);
                    callers.push(Caller {
                        next,
                        frame,
                        heap,
                        stack,
                        scopes: scopes.len(),
                    });
                    next = self.entries[a as usize] as usize;
                }
                Op::Proc if stack - 8 - a - MARGIN < m.context.heap => {
                    return Err(RunError::StackLow.into());
                }
                Op::Proc => {
                    stack -= 8;
                    frame = stack;
                }
                Op::Retn => {
                    let Some(caller) = callers.pop() else {
                        return Ok(pri);
                    };
                    Caller {
                        next,
                        frame,
                        heap: m.context.heap,
                        stack,
                        scopes: _,
                    } = caller;
                    scopes.truncate(caller.scopes);
                }
                Op::SysreqN | Op::SysreqC => {
                    let has_count = instr.op == Op::SysreqC;
                    let native = self.bindings[a as usize][usize::from(has_count)]?;
                    m.context.stack = stack;
                    pri = match has_count {
                        true => m.call_native(native, m.cell(stack)?, stack + 4)?,
                        false if native.is_float() => {
                            host::float(native, m.cell(stack)?, m.cell(stack + 4)?)
                        }
                        false => m.call_native(native, b, stack)?,
                    };
                    stack += 4 * b;
                }

                op if op.class() == Class::Push => {
                    for &operand in instr.operands() {
                        push!(match op.operands()[0] {
                            Operand::Value => operand,
                            Operand::Data => m.cell(operand)?,
                            _ if op.takes_address() => frame + operand,
                            _ => m.cell(frame + operand)?,
                        });
                    }
                }
                op if op.class() == Class::Block => {
                    m.context.stack = stack;
                    write_block(m, instr, pri, alt)?;
                }
                op => {
                    m.context.stack = stack;
                    alt = if op == Op::Heap { m.context.heap } else { alt };
                    change_heap(m, instr, &mut scopes)?;
                    stack = m.context.stack;
                }
            }
        }
    }
}

/// The mask of this many bytes.
fn low_bytes(count: i32) -> i32 {
    (u32::MAX >> (32 - 8 * count)) as i32
}

fn divide(dividend: i32, divisor: i32) -> Result<(i32, i32), RunError> {
    match dividend.checked_div(divisor) {
        Some(quotient) => Ok((quotient, dividend - quotient * divisor)),
        None if divisor == 0 => Err(RunError::DivideByZero),
        None => Err(RunError::IntegerOverflow),
    }
}

fn move_heap(m: &mut Machine, bytes: i32, too_little: RunError) -> Result<(), RunError> {
    let end = i64::from(m.context.heap) + i64::from(bytes);
    if bytes > 0 && end > i64::from(m.context.stack - MARGIN) {
        return Err(RunError::HeapLow);
    } else if end < host::heap_start(m.plugin).into() {
        return Err(too_little);
    }
    m.context.heap = end as i32;
    Ok(())
}

fn push_tracker(m: &mut Machine, bytes: i32) -> Result<(), RunError> {
    m.set_cell(m.context.heap, bytes)?;
    move_heap(m, 4, RunError::TrackerBounds)
}

fn change_heap(m: &mut Machine, instr: &Instr, scopes: &mut Vec<i32>) -> Result<(), RunError> {
    let (operand, start) = (instr.cells[0], m.context.heap);
    match instr.op {
        Op::Heap => move_heap(m, operand, RunError::HeapMin),
        Op::HeapSave => {
            scopes.push(start);
            move_heap(m, 4, RunError::HeapMin)
        }
        Op::HeapRestore => {
            m.context.heap = scopes.pop().expect("the verifier counts the scopes");
            Ok(())
        }
        Op::TrkPushC => push_tracker(m, operand),
        Op::TrkPop => {
            move_heap(m, -4, RunError::TrackerBounds)?;
            let bytes = m.cell(m.context.heap)?;
            move_heap(
                m,
                if bytes < 0 { i32::MIN } else { -bytes },
                RunError::TrackerBounds,
            )
        }
        _ => {
            let bytes = m.generate_array(operand, m.context.stack, instr.op == Op::GenarrayZ)?;
            m.context.heap += bytes;
            m.context.stack += 4 * (operand - 1);
            m.set_cell(m.context.stack, start)?;
            if m.plugin.format.has(Format::HEAP_SCOPES) {
                Ok(())
            } else {
                push_tracker(m, bytes)
            }
        }
    }
}

fn write_block(m: &mut Machine, instr: &Instr, pri: i32, alt: i32) -> Result<(), RunError> {
    let [a, vectors, copied, filled, value] = instr.cells;
    let (to, from, copied, filled, value) = match instr.op {
        Op::Movs => (alt, pri, a, 0, 0),
        Op::Fill => (alt, 0, 0, a & !3, pri),
        op => (
            if op == Op::InitarrayPri { pri } else { alt },
            a,
            4 * (vectors + copied),
            4 * filled,
            value,
        ),
    };
    let target = m.span(to, copied.wrapping_add(filled))?;
    if copied > 0 {
        let source = m.span(from, copied)?;
        m.memory.copy_within(source, target.start);
    }
    m.memory[target][copied as usize..]
        .as_chunks_mut()
        .0
        .fill(value.to_le_bytes());
    (0..vectors)
        .try_for_each(|index| m.set_cell(to + 4 * index, m.cell(to + 4 * index)?.wrapping_add(to)))
}
