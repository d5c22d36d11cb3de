import java.util.ArrayList;
import java.util.List;

public class Queens {
    static boolean safe(boolean[][] board, int row, int col) {
        int n = board.length;
        for (int i = 0; i < row; i++) {
            if (board[i][col]) return false;
        }
        for (int i = row - 1, j = col - 1; i >= 0 && j >= 0; i--, j--) {
            if (board[i][j]) return false;
        }
        for (int i = row - 1, j = col + 1; i >= 0 && j < n; i--, j++) {
            if (board[i][j]) return false;
        }
        return true;
    }

    static void print(boolean[][] board) {
        for (boolean[] line : board) {
            for (boolean square : line) {
                System.out.print(square ? "Q " : "* ");
            }
            System.out.println();
        }
        System.out.println();
    }

    public static void main(String[] args) {
        int n = args.length > 0 ? Integer.parseInt(args[0]) : 8;
        boolean[][] board = new boolean[n][n];
        List<Integer> stack = new ArrayList<>();
        int count = 0;
        int start = 0;
        boolean done = false;
        while (!done) {
            int row = stack.size();
            boolean placed = false;
            for (int col = start; row < n && col < n; col++) {
                if (safe(board, row, col)) {
                    board[row][col] = true;
                    stack.add(col);
                    placed = true;
                    break;
                }
            }
            if (placed) {
                start = 0;
                if (stack.size() == n) {
                    print(board);
                    count++;
                }
            } else if (stack.isEmpty()) {
                done = true;
            } else {
                int last = stack.remove(stack.size() - 1);
                board[row - 1][last] = false;
                start = last + 1;
            }
        }
        System.out.println("Total solutions: " + count);
    }
}
