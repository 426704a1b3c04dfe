native void printf(const char[] format, any ...);
enum struct Record {
    int u;
}
public void main() {
    Record[] a = new Record[6];
    printf("k %d\n", a[0].u);
}
// prints: k 0
