// The points of a grid that stay in the Mandelbrot set, and a sum of rounded waves.
#include "t.inc"
int escape_time(float left, float up) {
  float x = 0.0, y = 0.0;
  int steps = 0;
  while (steps < 200 && x * x + y * y <= 4.0) {
    float next = x * x - y * y + left;
    y = 2.0 * x * y + up;
    x = next;
    steps++;
  }
  return steps;
}
public int main() {
  int total;
  for (int row = 0; row < 400; row++)
    for (int column = 0; column < 400; column++)
      total += escape_time(float(column) / 160.0 - 2.0, float(row) / 160.0 - 1.25);
  printnum(total);
  float position = 100.0, speed = 0.0;
  total = 0;
  for (int tick = 0; tick < 4000000; tick++) {
    speed -= position * 0.01;
    position += speed * 0.01;
    total += RoundToFloor(FloatAbs(position)) + RoundToNearest(speed);
  }
  printnum(total);
  return 0;
}
