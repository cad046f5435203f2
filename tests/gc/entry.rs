//! What a runtime's entry points are given, and what they return.

use elfwright::host::stack::Stack;

#[derive(Debug, PartialEq)]
#[repr(C)]
struct Pair(u64, f64);

elfwright::runtime_entry! {
    fn integers(_stack: &Stack, a: u8, b: i16, c: u32, d: &u64, e: usize) -> u64 {
        [a.into(), b as u64, c.into(), *d, e as u64].iter().fold(0, |digits, digit| 10 * digits + digit)
    }

    fn mixed(_stack: &Stack, a: f64, b: u64, c: f32, d: u64, e: f64) -> Pair {
        Pair(10 * b + d, 100.0 * a + 10.0 * f64::from(c) + e)
    }
}

#[test]
fn integers_and_floats_arrive_in_order() {
    assert_eq!(integers(1, 2, 3, &4, 5), 12_345);
    assert_eq!(mixed(1.0, 2, 3.0, 4, 5.5), Pair(24, 135.5));
}
