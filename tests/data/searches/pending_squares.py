import sys


def draw(rows, n):
    for r in range(n):
        print(" ".join("Q" if rows[c] == r else "*" for c in range(n)))
    print()


def clashes(rows, col, row):
    return any(
        rows[c] == row or abs(rows[c] - row) == col - c
        for c in range(col)
    )


def solve(n):
    total = 0
    rows = [0] * n
    todo = [(0, 0)]
    while todo:
        col, row = todo.pop()
        if row + 1 < n:
            todo.append((col, row + 1))
        if clashes(rows, col, row):
            continue
        rows[col] = row
        if col == n - 1:
            draw(rows, n)
            total += 1
        else:
            todo.append((col + 1, 0))
    return total


n = int(sys.argv[1]) if len(sys.argv) > 1 else 8
print("There are", solve(n), "solutions")
