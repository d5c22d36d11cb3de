import sys


class Stack:
    def __init__(self):
        self.items = []

    def push(self, item):
        self.items.append(item)

    def pop(self):
        return self.items.pop()

    def __len__(self):
        return len(self.items)


def safe(queens, col):
    row = len(queens)
    return all(c != col and abs(c - col) != row - r for r, c in enumerate(queens.items))


def solutions(n):
    queens = Stack()
    choices = [iter(range(n))]
    while choices:
        col = next(choices[-1], None)
        if col is None:
            choices.pop()
            if len(queens) > 0:
                queens.pop()
        elif safe(queens, col):
            queens.push(col)
            if len(queens) == n:
                yield queens.items[:]
                queens.pop()
            else:
                choices.append(iter(range(n)))


if __name__ == "__main__":
    n = int(sys.argv[1]) if len(sys.argv) > 1 else 8
    everything = list(solutions(n))
    for solution in everything:
        for col in solution:
            print("".join("Q" if c == col else "." for c in range(n)))
        print()
    print(f"{len(everything)} solutions found")
