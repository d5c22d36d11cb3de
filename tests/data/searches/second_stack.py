import sys


def is_attacked(stack, col):
    aside = []
    attacked = False
    while stack:
        aside.append(stack.pop())
        if abs(aside[-1] - col) in (0, len(aside)):
            attacked = True
    while aside:
        stack.append(aside.pop())
    return attacked


n = int(sys.argv[1]) if len(sys.argv) > 1 else 8
stack, col = [], 0
while stack or col < n:
    if col == n:
        col = stack.pop() + 1
    elif is_attacked(stack, col):
        col += 1
    else:
        stack.append(col)
        col = 0
        if len(stack) == n:
            print(stack)
