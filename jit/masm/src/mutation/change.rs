//! The changes that a mutant can make to one instruction.
//!
//! iced names each encoding after its operands, as in `Add_r64_rm64`. So the encoding with another
//! width or sign is found by editing that name.

use std::collections::HashMap;
use std::sync::LazyLock;

use iced_x86::{Code, Encoder, Instruction, Mnemonic, OpKind, Register};

use crate::emitter::GPRS;

/// A kind of slip in an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Change {
    /// Signed for unsigned, or the reverse.
    Sign,
    /// Another width, or the other precision.
    Width,
    /// A strict order for a loose one or the reverse, and the opposite of any other condition.
    Condition,
    /// Two registers exchanged.
    Exchange,
    /// An immediate one greater.
    Immediate,
    /// A displacement one greater.
    Displacement,
    /// No instruction at all.
    Drop,
}

#[rustfmt::skip]
const SIGNS: [[&str; 2]; 5] = [
    ["Sar_", "Shr_"], ["Sarx_", "Shrx_"], ["Idiv_", "Div_"], ["Imul_rm", "Mul_rm"], ["Movsx_", "Movzx_"],
];
const SIGNED_CONDITIONS: [[&str; 2]; 4] = [["l", "b"], ["le", "be"], ["g", "a"], ["ge", "ae"]];
#[rustfmt::skip]
const NEIGHBOURS: [[&str; 2]; 7] = [
    ["l", "le"], ["g", "ge"], ["b", "be"], ["a", "ae"], ["e", "ne"], ["p", "np"], ["o", "no"],
];

static CODES: LazyLock<HashMap<String, Code>> = LazyLock::new(|| {
    Code::values()
        .map(|code| (format!("{code:?}"), code))
        .collect()
});

impl Change {
    /// Every change.
    pub const ALL: [Change; 7] = {
        use Change::*;
        [
            Sign,
            Width,
            Condition,
            Exchange,
            Immediate,
            Displacement,
            Drop,
        ]
    };

    /// What a mutant's name calls it.
    pub const fn name(self) -> &'static str {
        [
            "sign",
            "width",
            "condition",
            "exchange",
            "immediate",
            "displacement",
            "drop",
        ][self as usize]
    }

    /// What takes an instruction's place, or `None` if the change does not fit it. `is_symmetric`
    /// says that the flags of a comparison are read only for equality.
    pub(crate) fn apply(
        self,
        old: &Instruction,
        is_symmetric: bool,
    ) -> Option<Option<Instruction>> {
        let mut new = *old;
        let name = || format!("{:?}", old.code());
        let is_relative =
            old.op0_kind() == OpKind::NearBranch64 || old.memory_base() == Register::RIP;
        match self {
            Self::Drop => return Some(None),
            Self::Sign => recode(&mut new, &other_sign(&name())?)?,
            Self::Condition => recode(&mut new, &other_condition(&name(), &NEIGHBOURS)?)?,
            _ if is_relative => return None,
            Self::Width => recode(&mut new, &other_width(old, &name())?)?,
            Self::Exchange => exchange(&mut new, is_symmetric)?,
            Self::Immediate => match old.op_kinds().last()? {
                OpKind::Register | OpKind::Memory => return None,
                OpKind::Immediate64 => new.set_immediate64(old.immediate64().wrapping_add(1)),
                _ => new.set_immediate32(old.immediate32().wrapping_add(1)),
            },
            Self::Displacement => {
                old.op_kinds().find(|&kind| kind == OpKind::Memory)?;
                let displacement = old.memory_displacement32().wrapping_add(1) as i32;
                new.set_memory_displacement64(i64::from(displacement) as u64);
                new.set_memory_displ_size((displacement != 0).into());
            }
        }
        (is_relative || Encoder::new(64).encode(&new, 0).is_ok()).then_some(Some(new))
    }
}

/// The name with one of a pair in the place of the other.
fn swapped(name: &str, [left, right]: [&str; 2]) -> Option<String> {
    let replace = |from, to| name.contains(from).then(|| name.replacen(from, to, 1));
    replace(left, right).or_else(|| replace(right, left))
}

fn other_condition(name: &str, pairs: &[[&str; 2]]) -> Option<String> {
    let stem = ["J", "Set", "Cmov"]
        .into_iter()
        .find(|stem| name.starts_with(stem))?;
    pairs.iter().find_map(|pair| {
        let [left, right] = pair.map(|condition| format!("{stem}{condition}_"));
        swapped(name, [&left, &right])
    })
}

fn other_sign(name: &str) -> Option<String> {
    let of_operator = || SIGNS.into_iter().find_map(|pair| swapped(name, pair));
    match name {
        "Movsxd_r64_rm32" => Some("Mov_r32_rm32".into()),
        _ => other_condition(name, &SIGNED_CONDITIONS).or_else(of_operator),
    }
}

fn other_width(instruction: &Instruction, name: &str) -> Option<String> {
    use Mnemonic::*;
    // A short form for the accumulator stands for the general one.
    let forms = [
        ("_AL_", "_rm8_"),
        ("_AX_", "_rm16_"),
        ("_EAX_", "_rm32_"),
        ("_RAX_", "_rm64_"),
    ];
    let name = &forms
        .iter()
        .fold(name.to_owned(), |name, (short, general)| {
            name.replace(short, general)
        });
    let resized = |from: &str, to: &str| {
        let operand = |part: &str| match part.strip_suffix(from) {
            // A short immediate stays short.
            Some("imm") if from == "8" && !matches!(instruction.mnemonic(), Mov | Test) => {
                part.into()
            }
            Some("imm") if to == "64" => part.into(),
            Some(kind @ ("r" | "rm" | "imm")) => format!("{kind}{to}"),
            _ => part.to_owned(),
        };
        let parts: Vec<_> = name.split('_').map(operand).collect();
        Some(parts.join("_")).filter(|new| new != name)
    };
    let has = |bits| resized(bits, "").is_some();
    let writes_register = instruction.op0_kind() == OpKind::Register;
    match instruction.mnemonic() {
        Cdq => Some("Cqo".into()),
        Cqo => Some("Cdq".into()),
        Movd | Vmovd => Some(resized("32", "64")?.replace("ovd", "ovq")),
        Movq | Vmovq => Some(resized("64", "32")?.replace("ovq", "ovd")),
        Movzx | Movsx => swapped(name, ["rm8", "rm16"]),
        Movsxd => Some("Movsx_r64_rm16".into()),
        // Any width gives the same result.
        Xor if writes_register && instruction.op0_register() == instruction.op1_register() => None,
        Test if name.ends_with("imm8") => None,
        _ if has("64") => resized("64", "32"),
        // The low half of these does not depend on the high half, so a wider one would seldom show.
        Mov | Lea | Add | Sub | Imul | And | Or | Xor | Neg | Not | Shl
            if writes_register && has("32") =>
        {
            resized("32", "16")
        }
        _ if name.starts_with("Cmov") => resized("32", "16"),
        _ if has("32") => resized("32", "64"),
        _ if has("16") => resized("16", "8"),
        _ if name.contains("xmm") => swapped(&swapped(name, ["ss_", "sd_"])?, ["m32", "m64"]),
        _ => resized("8", "16"),
    }
}

/// Gives an instruction the encoding with this name, and its operands the sizes that go with that.
fn recode(instruction: &mut Instruction, name: &str) -> Option<()> {
    instruction.set_code(*CODES.get(name)?);
    let mut size = 2;
    for (index, part) in (0..).zip(name.trim_start_matches("VEX_").split('_').skip(1)) {
        let kind = part.trim_end_matches(char::is_numeric);
        let Some(bits) = ["8", "16", "32", "64"]
            .iter()
            .position(|&it| it == &part[kind.len()..])
        else {
            continue;
        };
        size = if index == 0 { bits } else { size };
        match (kind, instruction.op_kind(index)) {
            ("r" | "rm", OpKind::Register) => {
                let number = instruction.op_register(index).full_register().number();
                instruction.set_op_register(index, GPRS[bits][number]);
            }
            ("imm", old) if old != OpKind::Immediate8 || bits > 0 => {
                use OpKind::*;
                let short = [Immediate8, Immediate8to16, Immediate8to32, Immediate8to64];
                let full = [Immediate8, Immediate16, Immediate32, Immediate32to64];
                instruction.set_op_kind(index, [short, full][usize::from(bits > 0)][size]);
            }
            _ => {}
        }
    }
    Some(())
}

fn exchange(instruction: &mut Instruction, is_symmetric: bool) -> Option<()> {
    use Mnemonic::*;
    let first = match instruction.mnemonic() {
        Test | Xchg => return None,
        Cmp | Ucomiss | Ucomisd | Vucomiss | Vucomisd if is_symmetric => return None,
        Vsubss | Vsubsd | Vdivss | Vdivsd | Shlx | Shrx | Sarx => 1,
        _ if instruction.op_count() == 2 => 0,
        _ => return None,
    };
    let [left, right] = [first, first + 1].map(|index| instruction.op_register(index));
    instruction.set_op_register(first, right);
    instruction.set_op_register(first + 1, left);
    (left != right && ![left, right].contains(&Register::None)).then_some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use iced_x86::{Decoder, Formatter, IntelFormatter};

    fn changed(bytes: &[u8], change: Change) -> String {
        let Some(Some(new)) = change.apply(&Decoder::new(64, bytes, 0).decode(), false) else {
            return "none".into();
        };
        let mut text = String::new();
        IntelFormatter::new().format(&new, &mut text);
        text
    }

    #[test]
    fn each_change_gives_the_instruction_that_it_stands_for() {
        use Change::*;
        for (bytes, change, expected) in [
            (&b"\x48\xc1\xf8\x03"[..], Sign, "shr rax,3"),
            (b"\x48\xc1\xf8\x03", Width, "sar eax,3"),
            (b"\x48\xc1\xf8\x03", Immediate, "sar rax,4"),
            (b"\x0f\x9c\xc1", Sign, "setb cl"),
            (b"\x0f\x9c\xc1", Condition, "setle cl"),
            (b"\x0f\xbe\x07", Sign, "movzx eax,byte ptr [rdi]"),
            (b"\x0f\xbe\x07", Width, "movsx eax,word ptr [rdi]"),
            (b"\x0f\xbe\x07", Displacement, "movsx eax,byte ptr [rdi+1]"),
            (b"\x83\xc1\xff", Width, "add cx,0FFFFh"),
            (b"\x3d\x00\x01\x00\x00", Width, "cmp rax,100h"),
            (b"\x39\xc8", Exchange, "cmp ecx,eax"),
            (b"\x85\xc8", Exchange, "none"),
            (b"\x31\xc0", Width, "none"),
            (b"\xf2\x0f\x58\xc1", Width, "addss xmm0,xmm1"),
            (b"\xc5\xf3\x5c\xc2", Exchange, "vsubsd xmm0,xmm2,xmm1"),
            (b"\x50", Width, "none"),
        ] {
            assert_eq!(changed(bytes, change), expected, "{change:?} of {bytes:x?}");
        }
    }
}
