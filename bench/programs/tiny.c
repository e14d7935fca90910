// A module so small that compiling it measures only how quickly a compiler starts and ends.

int main(int count, char** arguments) { return count > 1 ? arguments[1][0] * count : 0; }
