// A mix of what JavaScript programs do: calls, arrays, objects, JSON, patterns and exceptions.

var state = 1;
function random(limit) {
  state = state * 16807 % 2147483647;
  return state % limit;
}

function fib(n) {
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

function records() {
  var list = [];
  for (var i = 0; i < 300; i++) {
    list.push({ id: i, name: "item" + random(5000).toString(36), price: random(10000) / 100 });
  }
  list.sort(function (a, b) { return a.price - b.price || a.id - b.id; });
  var text = JSON.stringify(list);
  var total = JSON.parse(text).reduce(function (sum, each) { return sum + each.price; }, 0);
  return total.toFixed(2) + " " + text.replace(/"(\w+)":/g, "$1=").length;
}

function orbits() {
  var inside = 0;
  for (var y = -1; y < 1; y += 0.1) {
    for (var x = -2; x < 1; x += 0.1) {
      var real = 0, imaginary = 0, steps = 0;
      while (steps++ < 40 && real * real + imaginary * imaginary < 4) {
        var next = real * real - imaginary * imaginary + x;
        imaginary = 2 * real * imaginary + y;
        real = next;
      }
      if (steps > 40) inside++;
    }
  }
  return inside;
}

function exceptions() {
  var caught = 0;
  for (var i = 0; i < 500; i++) {
    try {
      if (random(3) === 0) throw new RangeError("number " + i);
    } catch (error) {
      caught += error.message.length;
    }
  }
  return caught;
}

function round() {
  return [fib(20), records(), orbits(), exceptions()].join(" ");
}
