import sys


def is_valid(board):
    last = len(board) - 1
    for row in range(last):
        if board[row] == board[last]:
            return False
        if abs(board[row] - board[last]) == last - row:
            return False
    return True


def solve(n):
    count = 0
    stack = [[]]
    while stack:
        board = stack.pop()
        if not is_valid(board):
            continue
        if len(board) == n:
            count += 1
            print(board)
            continue
        for col in range(n):
            stack.append(board + [col])
    return count


size = int(sys.argv[1]) if len(sys.argv) > 1 else 8
print(solve(size), "solutions")
