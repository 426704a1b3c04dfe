native void printf(const char[] format, any ...);
native int RoundToCeil(float x);
public void main() { printf("k %d\n", RoundToCeil(view_as<float>(0x00000001))); }
// prints: k 1
