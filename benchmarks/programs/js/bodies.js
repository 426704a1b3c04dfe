// Properties: fields that hold doubles.
function Body(i) {
  this.x = i + 0.5;
  this.y = i * i % 5 + 0.25;
  this.vx = 0.125;
  this.vy = -0.125;
}
function pull(a, b) {
  const dx = b.x - a.x, dy = b.y - a.y, squared = dx * dx + dy * dy + 1, force = 0.01 / (squared * Math.sqrt(squared));
  a.vx += dx * force;
  a.vy += dy * force;
}
function run() {
  const bodies = [];
  for (let i = 0; i < 16; i++) bodies.push(new Body(i));
  for (let step = 0; step < 2000; step++) {
    for (let i = 0; i < bodies.length; i++) {
      const body = bodies[i];
      for (let j = 0; j < bodies.length; j++) pull(body, bodies[j]);
      body.x += body.vx;
      body.y += body.vy;
    }
  }
  return bodies[0].x;
}
