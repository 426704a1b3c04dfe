native void printf(const char[] format, any ...);
public void main() { printf("k %d\n", view_as<int>(4294967300.0)); }
// prints: k 1333788672
