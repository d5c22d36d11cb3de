import sys


def solve(n):
    columns, rising, falling = set(), set(), set()
    stack = []
    found = []
    row = col = 0
    while True:
        placed = False
        while col < n:
            if col not in columns and row + col not in rising and row - col not in falling:
                stack.append((row, col))
                columns.add(col)
                rising.add(row + col)
                falling.add(row - col)
                placed = True
                break
            col += 1
        if placed:
            row += 1
            col = 0
            if row < n:
                continue
            found.append(list(stack))
        if not stack:
            break
        row, col = stack.pop()
        columns.discard(col)
        rising.discard(row + col)
        falling.discard(row - col)
        col += 1
    return found


def main():
    n = int(sys.argv[1]) if len(sys.argv) > 1 else 8
    found = solve(n)
    for number, queens in enumerate(found, 1):
        print(f"Solution {number}:")
        for _, col in queens:
            print(". " * col + "Q " + ". " * (n - col - 1))
    print("Total:", len(found))


main()
