# expect: clean --allow-unchecked
# unchecked: unexpected_layout_of_Cell
# The pragma is lost with the unused function's body, so the checked kernel's `Cell` would be larger.
from common import build, down, q, zeros

out = zeros(1)
build("kernel void clear(global int *out) { *out = 0; }").clear(q, (1,), None, out)
build("""
void unused(void) {
#pragma pack(1)
}
struct Cell { char a; int b; };
kernel void size(global int *out) { *out = sizeof(struct Cell); }
""").size(q, (1,), None, out)
assert down(out, 1) == 5
