import sys

n = int(sys.argv[1]) if len(sys.argv) > 1 else 8
everything = (1 << n) - 1
stack = []
total = 0
cols = left = right = 0
free = everything
while free or stack:
    if not free:
        bit, free, cols, left, right = stack.pop()
        continue
    bit = free & -free
    free ^= bit
    stack.append((bit, free, cols, left, right))
    cols |= bit
    left = (left | bit) << 1
    right = (right | bit) >> 1
    free = everything & ~(cols | left | right)
    if len(stack) == n:
        total += 1
        print([frame[0].bit_length() - 1 for frame in stack])
print(total, "solutions")
