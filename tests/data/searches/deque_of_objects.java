import java.util.ArrayDeque;
import java.util.Deque;

public class Queens {
    static class Queen {
        int row, col;

        Queen(int row, int col) {
            this.row = row;
            this.col = col;
        }

        boolean attacks(int r, int c) {
            if (c == col) {
                return true;
            }
            int rows = r - row;
            return c - col == rows || col - c == rows;
        }
    }

    static boolean free(Deque<Queen> placed, int row, int col) {
        for (Queen queen : placed) {
            if (queen.attacks(row, col)) {
                return false;
            }
        }
        return true;
    }

    static void show(Deque<Queen> placed, int n) {
        char[][] grid = new char[n][n];
        for (char[] line : grid) {
            java.util.Arrays.fill(line, '*');
        }
        for (Queen queen : placed) {
            grid[queen.row - 1][queen.col - 1] = 'Q';
        }
        for (char[] line : grid) {
            System.out.println(new String(line));
        }
        System.out.println();
    }

    static int solve(int n) {
        Deque<Queen> placed = new ArrayDeque<>();
        int found = 0;
        int row = 1;
        int col = 1;
        while (row > 0) {
            while (col <= n && !free(placed, row, col)) {
                col++;
            }
            if (col <= n) {
                placed.push(new Queen(row, col));
                if (row == n) {
                    show(placed, n);
                    found++;
                    placed.pop();
                    col++;
                } else {
                    row++;
                    col = 1;
                }
            } else {
                row--;
                if (row > 0) {
                    Queen last = placed.pop();
                    col = last.col + 1;
                }
            }
        }
        return found;
    }

    public static void main(String[] args) {
        int n = args.length > 0 ? Integer.parseInt(args[0]) : 8;
        System.out.println("Total solutions: " + solve(n));
    }
}
