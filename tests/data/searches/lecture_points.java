import java.awt.Point;
import java.util.Stack;

public class Queens {
    static boolean conflict(Stack<Point> stack) {
        Point top = stack.peek();
        for (int i = 0; i < stack.size() - 1; i++) {
            Point other = stack.get(i);
            int dx = Math.abs(other.x - top.x);
            int dy = Math.abs(other.y - top.y);
            if (dx == 0 || dx == dy) {
                return true;
            }
        }
        return false;
    }

    static void advance(Stack<Point> stack, int n) {
        while (!stack.isEmpty() && stack.peek().x == n) {
            stack.pop();
        }
        if (!stack.isEmpty()) {
            stack.peek().x += 1;
        }
    }

    static void print(Stack<Point> stack, int n) {
        for (Point queen : stack) {
            for (int x = 1; x <= n; x++) {
                System.out.print(queen.x == x ? "Q " : "* ");
            }
            System.out.println();
        }
        System.out.println();
    }

    public static void main(String[] args) {
        int n = args.length > 0 ? Integer.parseInt(args[0]) : 8;
        int solutions = 0;
        Stack<Point> stack = new Stack<>();
        stack.push(new Point(1, 1));
        while (!stack.isEmpty()) {
            if (conflict(stack)) {
                advance(stack, n);
            } else if (stack.size() == n) {
                print(stack, n);
                solutions++;
                advance(stack, n);
            } else {
                stack.push(new Point(1, stack.size() + 1));
            }
        }
        System.out.println("There are " + solutions + " solutions.");
    }
}
