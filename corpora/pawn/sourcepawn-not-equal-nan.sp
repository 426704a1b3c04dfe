native void printf(const char[] format, any ...);
#if !defined __sourcepawn_intrinsic_float
native bool __FLOAT_NE__(float x, float y); stock bool operator!=(float x, float y) { return __FLOAT_NE__(x, y); }
#endif
public void main() { printf("k %d\n", 0.0 != view_as<float>(0x7fc00000)); }
// prints: k 1
