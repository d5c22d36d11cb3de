import java.util.*;

public class Queens {
    static class State {
        int row;
        int[] columns;

        State(int row, int[] columns) {
            this.row = row;
            this.columns = columns;
        }
    }

    static boolean fits(int[] columns, int row, int column) {
        for (int r = 0; r < row; r++) {
            if (columns[r] == column) return false;
            if (r + columns[r] == row + column) return false;
            if (r - columns[r] == row - column) return false;
        }
        return true;
    }

    static List<int[]> solve(int n) {
        List<int[]> solutions = new ArrayList<>();
        Stack<State> todo = new Stack<>();
        todo.push(new State(0, new int[n]));
        while (!todo.isEmpty()) {
            State state = todo.pop();
            if (state.row == n) {
                solutions.add(state.columns);
                continue;
            }
            for (int column = n - 1; column >= 0; column--) {
                if (fits(state.columns, state.row, column)) {
                    int[] copy = state.columns.clone();
                    copy[state.row] = column;
                    todo.push(new State(state.row + 1, copy));
                }
            }
        }
        return solutions;
    }

    public static void main(String[] args) {
        int n = args.length > 0 ? Integer.parseInt(args[0]) : 8;
        List<int[]> solutions = solve(n);
        for (int i = 0; i < solutions.size(); i++) {
            System.out.println(Arrays.toString(solutions.get(i)));
        }
        System.out.println(solutions.size() + " solutions");
    }
}
