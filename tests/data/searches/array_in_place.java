public class Queens {
    static int n = 8;
    static int[] q;
    static int count;

    static boolean place(int k) {
        int i = 1;
        while (i < k) {
            if (q[i] == q[k] || Math.abs(q[i] - q[k]) == k - i)
                return false;
            i++;
        }
        return true;
    }

    static void print() {
        for (int i = 1; i <= n; i++) {
            for (int j = 1; j <= n; j++)
                System.out.print(q[i] == j ? "Q " : "- ");
            System.out.println();
        }
        System.out.println();
    }

    public static void main(String[] args) {
        if (args.length > 0) n = Integer.parseInt(args[0]);
        q = new int[n + 1];
        int k = 1;
        while (k > 0) {
            q[k]++;
            while (q[k] <= n && !place(k))
                q[k]++;
            if (q[k] > n) {
                k--;
            } else if (k == n) {
                count++;
                print();
            } else {
                k++;
                q[k] = 0;
            }
        }
        System.out.println("Number of solutions: " + count);
    }
}
