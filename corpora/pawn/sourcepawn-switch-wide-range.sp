native void printf(const char[] format, any ...);
int pick(int n) {
    switch (n) {
        case -2147483646, 2147483643: { return 1; }
    }
    return 0;
}
public void main() { printf("k %d\n", pick(2147483643)); }
// prints: k 1
