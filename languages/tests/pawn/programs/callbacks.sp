#include "t.inc"
enum struct Pair {
  int x;
  int y;
}
typedef Action = function void ();
typedef TextAction = function void (char[] text, int length);
typedef GridAction = function void (const int[][] grid, int rows, int columns);
native bool invoke(Action action, int count);
native int execute(Action action, int count);
native int call_with_string(TextAction action, char[] text, int length, int passing, int copying);
native void copy_2d_array_to_callback(const int[] flat, int rows, int columns, GridAction action);
native bool access_2d_array(int[][] grid, int row, int column, int& out);
native void print_test_struct(Pair pair);
native Pair add_test_structs(Pair a, Pair b);
native void writefloat(float f);
native void assert_eq(any a, any b);

int calls;
public void share() { printnum(12 / (calls++ - 1)); }
public void shout(char[] text, int length) {
  printf("%s of %d\n", text, length);
  text[0] = '!';
}
public void corners(const int[][] grid, int rows, int columns) {
  printnums(grid[0][columns - 1], grid[rows - 1][0]);
}
int[] squares(int first) {
  int result[3];
  for (int i = 0; i < 3; i++) result[i] = (first + i) * (first + i);
  return result;
}

public int main() {
  printnum(execute(share, 3));
  printnum(invoke(share, 2));
  char text[] = "déjà";
  call_with_string(shout, text, 3, 3, 0);
  call_with_string(shout, text, sizeof(text), 2, 1);
  call_with_string(shout, text, sizeof(text), 6, 0);
  int flat[] = {1, 2, 3, 4, 5, 6};
  copy_2d_array_to_callback(flat, 2, 3, corners);
  int grid[2][2] = {{7, 8}, {9, 10}}, found;
  access_2d_array(grid, 1, 0, found);
  int three[3];
  three = squares(found);
  Pair a = {1, 2}, b = {30, 40}, sum;
  sum = add_test_structs(a, b);
  print_test_struct(sum);
  writefloat(0.1);
  printf(" %f%% %d\n", -2.5, three[2]);
  assert_eq(found, 9);
  calls = 1;
  invoke(share, 1);
  return 0;
}
