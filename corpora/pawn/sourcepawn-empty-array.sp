native void printf(const char[] format, any ...);
public void main() {
    int n;
    int[] a = new int[n];
}
// prints: Exception thrown: Invalid array size
