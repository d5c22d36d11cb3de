import sys

n = int(sys.argv[1]) if len(sys.argv) > 1 else 8
stack = [""]
while stack:
    board = stack.pop()
    if len(board) == n:
        print([int(digit) for digit in board])
    for col in range(n):
        if all(abs(int(c) - col) not in (0, len(board) - r) for r, c in enumerate(board)):
            stack.append(board + str(col))
