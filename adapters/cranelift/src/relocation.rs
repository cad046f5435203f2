//! Cranelift's relocations, as ELF's.

use cranelift_codegen::binemit::Reloc;
use cranelift_module::ModuleReloc;
use elfwright::spec::*;

/// The type of a relocation in `code`, unless it is for another format or machine.
#[inline(always)]
pub(crate) fn kind_in_code(
    machine: Machine,
    relocation: &ModuleReloc,
    code: &[u8],
) -> Option<RelocationKind> {
    let before = || code.get(..relocation.offset as usize).unwrap_or_default();
    Some(match (machine, relocation.kind) {
        (EM_X86_64, Reloc::Abs4) => R_X86_64_32,
        (EM_X86_64, Reloc::Abs8) => R_X86_64_64,
        (EM_X86_64, Reloc::X86PCRel4) => R_X86_64_PC32,
        // Cranelift also marks a `lea` as a call, and that must not get the address of a PLT entry.
        (EM_X86_64, Reloc::X86CallPCRel4) if ends_in_rip_operand(before()) => R_X86_64_PC32,
        (EM_X86_64, Reloc::X86CallPCRel4 | Reloc::X86CallPLTRel4) => R_X86_64_PLT32,
        (EM_X86_64, Reloc::X86GOTPCRel4) if relocation.addend == -4 && is_relaxable_load(before()) => {
            R_X86_64_REX_GOTPCRELX
        }
        (EM_X86_64, Reloc::X86GOTPCRel4) => R_X86_64_GOTPCREL,
        (EM_X86_64, Reloc::ElfX86_64TlsGd) => R_X86_64_TLSGD,

        (EM_AARCH64, Reloc::Abs4) => R_AARCH64_ABS32,
        (EM_AARCH64, Reloc::Abs8) => R_AARCH64_ABS64,
        (EM_AARCH64, Reloc::Arm64Call) if is_plain_branch(code, before().len()) => R_AARCH64_JUMP26,
        (EM_AARCH64, Reloc::Arm64Call) => R_AARCH64_CALL26,
        (EM_AARCH64, Reloc::Aarch64AdrPrelPgHi21) => R_AARCH64_ADR_PREL_PG_HI21,
        (EM_AARCH64, Reloc::Aarch64AddAbsLo12Nc) => R_AARCH64_ADD_ABS_LO12_NC,
        (EM_AARCH64, Reloc::Aarch64AdrGotPage21) => R_AARCH64_ADR_GOT_PAGE,
        (EM_AARCH64, Reloc::Aarch64Ld64GotLo12Nc) => R_AARCH64_LD64_GOT_LO12_NC,
        (EM_AARCH64, Reloc::Aarch64TlsDescAdrPage21) => R_AARCH64_TLSDESC_ADR_PAGE21,
        (EM_AARCH64, Reloc::Aarch64TlsDescLd64Lo12) => R_AARCH64_TLSDESC_LD64_LO12,
        (EM_AARCH64, Reloc::Aarch64TlsDescAddLo12) => R_AARCH64_TLSDESC_ADD_LO12,
        (EM_AARCH64, Reloc::Aarch64TlsDescCall) => R_AARCH64_TLSDESC_CALL,

        (EM_RISCV, Reloc::Abs4) => R_RISCV_32,
        (EM_RISCV, Reloc::Abs8) => R_RISCV_64,
        (EM_RISCV, Reloc::RiscvCallPlt) => R_RISCV_CALL_PLT,
        (EM_RISCV, Reloc::RiscvPCRelHi20) => R_RISCV_PCREL_HI20,
        (EM_RISCV, Reloc::RiscvPCRelLo12I) => R_RISCV_PCREL_LO12_I,
        (EM_RISCV, Reloc::RiscvGotHi20) => R_RISCV_GOT_HI20,
        (EM_RISCV, Reloc::RiscvTlsGdHi20) => R_RISCV_TLS_GD_HI20,

        (EM_S390, Reloc::Abs4) => R_390_32,
        (EM_S390, Reloc::Abs8) => R_390_64,
        (EM_S390, Reloc::S390xPCRel32Dbl) => R_390_PC32DBL,
        (EM_S390, Reloc::S390xPLTRel32Dbl) => R_390_PLT32DBL,
        (EM_S390, Reloc::S390xTlsGd64) => R_390_TLS_GD64,
        (EM_S390, Reloc::S390xTlsGdCall) => R_390_TLS_GDCALL,
        _ => return None,
    })
}

/// Whether the last byte is a ModRM that asks for `disp32(%rip)`. The opcode of no branch looks like one.
#[inline]
fn ends_in_rip_operand(code: &[u8]) -> bool {
    code.last().is_some_and(|modrm| modrm & 0xc7 == 0x05)
}

/// Whether the code ends in `movq disp32(%rip), %reg`, which a linker may turn into a `lea`.
#[inline]
fn is_relaxable_load(code: &[u8]) -> bool {
    matches!(code, [.., 0x48 | 0x4c, 0x8b, _]) && ends_in_rip_operand(code)
}

/// Whether the AArch64 instruction at `offset` is a `b`, as in a tail call, and not a `bl`.
#[inline]
fn is_plain_branch(code: &[u8], offset: usize) -> bool {
    code.get(offset + 3).is_some_and(|high| high >> 2 == 0b000101)
}
