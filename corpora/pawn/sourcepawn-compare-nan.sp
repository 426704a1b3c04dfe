native void printf(const char[] format, any ...);
native int FloatCompare(float x, float y);
public void main() { printf("k %d\n", FloatCompare(0.0, view_as<float>(0x7fc00000))); }
// prints: k 0
