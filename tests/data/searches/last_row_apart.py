import sys


def ok(stack, col):
    for row, other in enumerate(stack):
        if other == col or abs(other - col) == len(stack) - row:
            return False
    return True


def solve(n):
    stack, col, count = [], 0, 0
    while col < n or stack:
        if col == n:
            col = stack.pop() + 1
        elif not ok(stack, col):
            col += 1
        elif len(stack) == n - 1:
            print(stack + [col])
            count += 1
            col += 1
        else:
            stack.append(col)
            col = 0
    print(count, "solutions")


solve(int(sys.argv[1]) if len(sys.argv) > 1 else 8)
