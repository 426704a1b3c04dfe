//! Only a certain difference between two runs counts.

use tierdiff_languages::observation::*;
use tierdiff_languages::wasm::{ValType, Value};

fn run(outcomes: &[Outcome]) -> Observation {
    let events = outcomes.iter().cloned().map(Event::from).collect();
    Observation { events }
}

fn returns(bits: u64, open: u64) -> Outcome {
    let ty = ValType::I32;
    Outcome::Values(vec![Value::with_open(ty, bits, open)])
}

fn memory(bytes: &[(usize, u8)]) -> MemoryImage {
    let mut memory = vec![0; 65_536];
    bytes.iter().for_each(|&(at, byte)| memory[at] = byte);
    MemoryImage::new(&memory)
}

fn places(expected: &Observation, actual: &Observation) -> Vec<(usize, Place)> {
    match expected.compare(actual) {
        Comparison::Differs(found) => found.iter().map(|d| (d.step, d.place)).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn what_either_side_leaves_open_matches() {
    let trap = Outcome::Trap(Some(Trap::Unreachable));
    let exact = run(&[returns(5, 0), trap, returns(1, 0)]);
    let loose = run(&[returns(4, 1), Outcome::Trap(None), Outcome::Unseen]);
    assert_eq!(exact.compare(&loose), Comparison::Same);
    assert_eq!(loose.compare(&exact), Comparison::Same);
}

#[test]
fn differences_count_up_to_the_first_doubt() {
    let doubt = Outcome::Inconclusive(Doubt::StackExhausted);
    let expected = run(&[returns(1, 0), returns(2, 0), returns(3, 0)]);
    let late = run(&[returns(1, 0), doubt.clone(), returns(0, 0)]);
    assert_eq!(
        expected.compare(&late),
        Comparison::Inconclusive(Doubt::StackExhausted)
    );
    let early = run(&[returns(0, 0), doubt, returns(0, 0)]);
    assert_eq!(places(&expected, &early), [(0, Place::Result(0))]);
}

#[test]
fn a_missing_event_host_call_or_trap_differs() {
    let expected = run(&[Outcome::Trap(Some(Trap::DivideByZero)), returns(2, 0)]);
    let mut actual = run(&[Outcome::Trap(Some(Trap::IntegerOverflow))]);
    let (name, args) = ("log".into(), Vec::new());
    actual.events[0].host_calls.push(HostCall { name, args });
    let found = [
        (0, Place::HostCall(0)),
        (0, Place::Outcome),
        (1, Place::Outcome),
    ];
    assert_eq!(places(&expected, &actual), found);
}

#[test]
fn each_wrong_word_of_memory_is_named() {
    let expected = memory(&[(9, 1), (300, 0x7f), (65_535, 2)]).with_open_bits(vec![(300, 0x80)]);
    let actual = memory(&[(300, 0xff), (4_000, 3), (65_535, 2)]);
    let [expected, actual] = [expected, actual].map(|image| run(&[Outcome::Memory(image)]));
    assert_eq!(
        places(&expected, &actual),
        [(0, Place::Word(8)), (0, Place::Word(4_000))]
    );
}
