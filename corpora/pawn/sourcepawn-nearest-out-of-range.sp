native void printf(const char[] format, any ...);
native int RoundToNearest(float x);
public void main() { printf("k %d\n", RoundToNearest(view_as<float>(0x5f000001))); }
// prints: k -2147483648
