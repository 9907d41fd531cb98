"""The few helpers that every module may call: the arena, the record of a failure, and the poll."""

import sys

from jigo.compiler.ir.nodes import Status
from jigo.compiler.runtime.context import ALIGNMENT, MOST_SLOTS, Slot

_GROW = "host.jigo.compiler.runtime.context.grow._i"
POLLS_PER_LOOK = 64  # at the clock; a power of two
_ATTEND = "host.jigo.compiler.runtime.context.attend._i"
_TIME = "c._time64" if sys.platform == "win32" else "c.time"
# What the helpers call: each symbol's result and parameters.
SYMBOLS = {
    _GROW: ("i64", "ptr, i64"),
    _ATTEND: ("i64", "ptr, i64"),
    _TIME: ("i64", "ptr"),
    "python.PyGILState_Ensure": ("i32", ""),
    "python.PyGILState_Release": ("void", "i32"),
    "python.PyErr_CheckSignals": ("i32", ""),
    "python.PyErr_Fetch": ("void", "ptr, ptr, ptr"),
    "python.PyErr_NormalizeException": ("void", "ptr, ptr, ptr"),
}
_DECLARATIONS = "\n".join(f'declare {result} @"{symbol}"({params})' for symbol, (result, params) in SYMBOLS.items())


def _field(slot: Slot) -> str:
    return f"%{slot.name.lower()} = getelementptr i64, ptr %context, i64 {int(slot)}"


# `allocate` gives null when the host refuses. `release` frees all that came after `mark`; if that lies in an
# earlier chunk, everything in the present one did.
# `signals` runs Python's signal handlers, and comes before every call to the host, since ctypes would swallow an
# exception that one raised as the callback began. `attend` does that for polls once a second, and looks for a Stop.
HELPERS = f"""
!0 = !{{!"branch_weights", i32 1, i32 2000}}

{_DECLARATIONS}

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
  %signalled = call i64 @signals(ptr %context, i1 false)
  %quiet = icmp eq i64 %signalled, 0
  br i1 %quiet, label %ask, label %refused
ask:
  %status = call i64 @"{_GROW}"(ptr %context, i64 %size)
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

define internal i64 @signals(ptr %context, i1 %always) noinline optnone #0 {{
  %kind = alloca ptr
  %error = alloca ptr
  %frames = alloca ptr
  %state = call i32 @"python.PyGILState_Ensure"()
  %handled = call i32 @"python.PyErr_CheckSignals"()
  %failed = icmp ne i32 %handled, 0
  %needed = or i1 %failed, %always
  br i1 %needed, label %ask, label %done
ask:
  call void @"python.PyErr_Fetch"(ptr %kind, ptr %error, ptr %frames)
  call void @"python.PyErr_NormalizeException"(ptr %kind, ptr %error, ptr %frames)
  %raised = load i64, ptr %error
  %answer = call i64 @"{_ATTEND}"(ptr %context, i64 %raised)
  br label %done
done:
  %status = phi i64 [0, %0], [%answer, %ask]
  call void @"python.PyGILState_Release"(i32 %state)
  ret i64 %status
}}

define internal i64 @attend(ptr %context) noinline optnone #0 {{
  {_field(Slot.INTERRUPT)}
  {_field(Slot.CLOCK)}
  %flag = load volatile i64, ptr %interrupt
  %asked = icmp ne i64 %flag, 0
  br i1 %asked, label %stop, label %look
stop:
  ret i64 {int(Status.INTERRUPTED)}
look:
  %now = call i64 @"{_TIME}"(ptr null)
  %then = load i64, ptr %clock
  store i64 %now, ptr %clock
  %same = icmp eq i64 %now, %then
  %first = icmp eq i64 %then, 0
  %early = or i1 %same, %first
  br i1 %early, label %resume, label %ask
resume:
  ret i64 0
ask:
  %status = call i64 @signals(ptr %context, i1 true)
  ret i64 %status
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
