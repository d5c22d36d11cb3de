public class Queens {
    static class Node {
        int column;
        Node below;
    }

    static class Pile {
        Node top;
        int size;

        void push(int column) {
            Node node = new Node();
            node.column = column;
            node.below = top;
            top = node;
            size++;
        }

        int pop() {
            int column = top.column;
            top = top.below;
            size--;
            return column;
        }
    }

    private final Pile pile = new Pile();
    private final int n;
    private int total;

    Queens(int n) {
        this.n = n;
    }

    boolean isSafe(int column) {
        int distance = 1;
        for (Node node = pile.top; node != null; node = node.below) {
            int gap = Math.abs(node.column - column);
            if (gap == 0 || gap == distance) {
                return false;
            }
            distance++;
        }
        return true;
    }

    int nextFree(int from) {
        for (int column = from; column >= 0; column--) {
            if (isSafe(column)) {
                return column;
            }
        }
        return -1;
    }

    void print() {
        for (Node node = pile.top; node != null; node = node.below) {
            StringBuilder line = new StringBuilder();
            for (int c = 0; c < n; c++) {
                line.append(c == node.column ? "Q " : ". ");
            }
            System.out.println(line);
        }
        System.out.println();
    }

    void run() {
        int from = n - 1;
        do {
            int column = nextFree(from);
            if (column >= 0) {
                pile.push(column);
                from = n - 1;
                if (pile.size == n) {
                    total++;
                    print();
                }
            } else {
                from = pile.pop() - 1;
            }
        } while (pile.size > 0 || from >= 0);
    }

    public static void main(String[] args) {
        Queens queens = new Queens(args.length > 0 ? Integer.parseInt(args[0]) : 8);
        queens.run();
        System.out.println("Found " + queens.total + " solutions");
    }
}
