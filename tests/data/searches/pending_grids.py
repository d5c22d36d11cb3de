import copy
import sys


def attacked(grid, row, col):
    for r in range(row):
        for c in (col, col - (row - r), col + (row - r)):
            if 0 <= c < len(grid) and grid[r][c] == "Q":
                return True
    return False


n = int(sys.argv[1]) if len(sys.argv) > 1 else 8
stack = [{"row": 0, "grid": [["."] * n for _ in range(n)]}]
while stack:
    state = stack.pop()
    if state["row"] == n:
        print("\n".join(" ".join(line) for line in state["grid"]) + "\n")
        continue
    for col in range(n):
        if not attacked(state["grid"], state["row"], col):
            grid = copy.deepcopy(state["grid"])
            grid[state["row"]][col] = "Q"
            stack.append({"row": state["row"] + 1, "grid": grid})
