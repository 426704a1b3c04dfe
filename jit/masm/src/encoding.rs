//! Turns instructions into bytes.
//!
//! iced's encoder branches on the opcode and on every operand, and compiled code is too varied for
//! the CPU to predict that. But instructions that differ only in their displacement and immediate
//! have the same bytes elsewhere. So iced encodes each such form once, and later instructions of
//! that form copy it and fill in the two numbers, which takes no branch.

use iced_x86::{Encoder, Instruction};

const TEMPLATES: usize = 1 << 14;
/// The longest instruction, and room to write eight bytes at its end.
const PADDED: usize = 15 + 8;

#[derive(Clone, Copy, Default)]
struct Template {
    /// As [`form_of`] gives it. No instruction has the form 0.
    form: u64,
    bytes: [u8; 16],
    length: u8,
    /// Where the numbers go: past the end, for one that this form lacks.
    displacement_at: u8,
    immediate_at: u8,
}

pub(crate) struct Encoding {
    encoder: Encoder,
    templates: Box<[Template]>,
}

impl Encoding {
    pub fn new() -> Self {
        Self {
            encoder: Encoder::new(64),
            templates: vec![Template::default(); TEMPLATES].into(),
        }
    }

    /// Appends an instruction. If it is relative to its own address, the distance is left to the caller.
    #[inline(always)]
    pub fn append(&mut self, instruction: &Instruction, code: &mut Vec<u8>) {
        // Inlined where the instruction is built, most of its form is a constant.
        self.append_form(form_of(instruction), instruction, code);
    }

    fn append_form(&mut self, form: u64, instruction: &Instruction, code: &mut Vec<u8>) {
        let hash = form.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - TEMPLATES.ilog2());
        let template = &mut self.templates[hash as usize];
        if template.form != form {
            *template = encode(&mut self.encoder, instruction);
        }

        // Both numbers are written at their widest. The immediate comes last in an instruction, so
        // any excess is overwritten by it or cut off.
        let start = code.len();
        code.extend_from_slice(&[0; PADDED]);
        let room = &mut code[start..start + PADDED];
        let mut write = |at: u8, bytes: &[u8]| {
            room[usize::from(at % 16)..][..bytes.len()].copy_from_slice(bytes);
        };
        write(0, &template.bytes);
        write(
            template.displacement_at,
            &instruction.memory_displacement32().to_le_bytes(),
        );
        write(
            template.immediate_at,
            &instruction.immediate64().to_le_bytes(),
        );
        code.truncate(start + usize::from(template.length));
    }
}

/// All that decides an instruction's bytes, but for its two numbers. An operand without a register
/// is memory or an immediate, and the opcode tells which. Nothing here has a prefix or a fourth register.
#[inline(always)]
fn form_of(instruction: &Instruction) -> u64 {
    let displacement = instruction.memory_displacement32() as i32;
    let displacement_class =
        u64::from(displacement != 0) + u64::from(i8::try_from(displacement).is_err());
    (instruction.code() as u64) << 48
        | (instruction.op0_register() as u64) << 40
        | (instruction.op1_register() as u64) << 32
        | (instruction.op2_register() as u64) << 24
        | (instruction.memory_base() as u64) << 16
        | (instruction.memory_index() as u64) << 8
        | u64::from(instruction.memory_index_scale()) << 2
        | displacement_class
}

#[cold]
fn encode(encoder: &mut Encoder, instruction: &Instruction) -> Template {
    let length = encoder
        .encode(instruction, 0)
        .unwrap_or_else(|error| panic!("cannot encode {:?}: {error}", instruction.code()));
    let numbers = encoder.get_constant_offsets();
    let or_end = |is_there: bool, offset: usize| (if is_there { offset } else { length }) as u8;
    let mut template = Template {
        form: form_of(instruction),
        bytes: [0; 16],
        length: length as u8,
        displacement_at: or_end(numbers.has_displacement(), numbers.displacement_offset()),
        immediate_at: or_end(numbers.has_immediate(), numbers.immediate_offset()),
    };
    let mut buffer = encoder.take_buffer();
    template.bytes[..length].copy_from_slice(&buffer);
    buffer.clear();
    encoder.set_buffer(buffer);
    template
}
