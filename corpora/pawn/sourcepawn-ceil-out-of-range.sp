native void printf(const char[] format, any ...);
native int RoundToCeil(float x);
public void main() { printf("k %d\n", RoundToCeil(view_as<float>(0xcf4d7a1c))); }
// prints: k -2147483648
