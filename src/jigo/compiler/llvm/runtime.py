"""The few helpers that every module may call: the arena, and the record of a failure."""

from jigo.compiler.context import ALIGNMENT, MOST_SLOTS, Slot

GROW = "host.jigo.compiler.context.grow._i"


def _field(slot: Slot) -> str:
    return f"%{slot.name.lower()} = getelementptr i64, ptr %context, i64 {int(slot)}"


# `allocate` gives null when the host refuses. `release` frees all that came after `mark`; if that lies in an
# earlier chunk, everything in the present one did.
HELPERS = f"""
!0 = !{{!"branch_weights", i32 1, i32 2000}}

declare i64 @"{GROW}"(ptr, i64)

define internal ptr @allocate(ptr %context, i64 %size) noinline #0 {{
  {_field(Slot.TOP)}
  {_field(Slot.END)}
  %bytes = shl i64 %size, 3
  %padded = add i64 %bytes, {ALIGNMENT - 1}
  %rounded = and i64 %padded, -{ALIGNMENT}
  br label %try
try:
  %start = load i64, ptr %top
  %limit = load i64, ptr %end
  %next = add i64 %start, %rounded
  %room = icmp ule i64 %next, %limit
  %sane = icmp ule i64 %size, {MOST_SLOTS}
  %fits = and i1 %room, %sane
  br i1 %fits, label %take, label %grow
take:
  store i64 %next, ptr %top
  %memory = inttoptr i64 %start to ptr
  ret ptr %memory
grow:
  %status = call i64 @"{GROW}"(ptr %context, i64 %size)
  %grown = icmp eq i64 %status, 0
  br i1 %grown, label %try, label %refused
refused:
  ret ptr null
}}

define internal void @release(ptr %context, i64 %mark) noinline #0 {{
  {_field(Slot.TOP)}
  {_field(Slot.BASE)}
  {_field(Slot.END)}
  %first = load i64, ptr %base
  %limit = load i64, ptr %end
  %offset = sub i64 %mark, %first
  %length = sub i64 %limit, %first
  %here = icmp ule i64 %offset, %length
  %new = select i1 %here, i64 %mark, i64 %first
  store i64 %new, ptr %top
  ret void
}}

define internal void @locate(ptr %context, ptr %place) noinline cold #0 {{
  {_field(Slot.SITE)}
  %known = load ptr, ptr %site
  %unset = icmp eq ptr %known, null
  %chosen = select i1 %unset, ptr %place, ptr %known
  store ptr %chosen, ptr %site
  ret void
}}
"""
