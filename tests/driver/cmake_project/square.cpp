extern "C" int square(int x) { return x * x; }
