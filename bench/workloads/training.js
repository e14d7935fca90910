// What Duktape is trained on. It shares no code with mixed.js: queens, a search tree, a template
// engine and the Game of Life.

function queens(size, placed) {
  if (placed.length === size) return 1;
  var found = 0;
  for (var column = 0; column < size; column++) {
    var isFree = placed.every(function (other, row) {
      return other !== column && Math.abs(other - column) !== placed.length - row;
    });
    if (isFree) found += queens(size, placed.concat([column]));
  }
  return found;
}

function Tree(key) {
  this.key = key;
  this.left = this.right = null;
}
Tree.prototype.insert = function (key) {
  var side = key < this.key ? "left" : "right";
  if (this[side]) this[side].insert(key);
  else this[side] = new Tree(key);
};
Tree.prototype.height = function () {
  return 1 + Math.max(this.left ? this.left.height() : 0, this.right ? this.right.height() : 0);
};

function tree() {
  var root = new Tree(0.5);
  for (var i = 1; i < 600; i++) root.insert(i * 0.618034 % 1);
  return root.height();
}

function render(template, values) {
  return template.replace(/\{([a-z]+)\}/g, function (match, name) {
    if (!(name in values)) throw new Error("no value for " + match);
    return values[name];
  });
}

function letters() {
  var lines = [];
  for (var i = 0; i < 150; i++) {
    var values = JSON.parse('{"name": "reader ' + i + '", "debt": ' + i * 1.25 + "}");
    try {
      lines.push(render(i % 30 ? "Dear {name}, you owe {debt}." : "{missing}", values));
    } catch (error) {
      lines.push(String(error));
    }
  }
  return lines.sort().join("\n").toUpperCase().split(" ").length;
}

function life(side) {
  var cells = [];
  for (var i = 0; i < side * side; i++) cells[i] = (i * i >> 3) & 1;
  var steps = [-side - 1, -side, -side + 1, -1, 1, side - 1, side, side + 1];
  for (var generation = 0; generation < 6; generation++) {
    cells = cells.map(function (cell, at, old) {
      var around = 0;
      for (var k = 0; k < 8; k++) around += old[(at + steps[k] + side * side) % (side * side)];
      return around === 3 || (around === 2 && cell) ? 1 : 0;
    });
  }
  return cells.filter(Boolean).length;
}

function round() {
  return [queens(6, []), tree(), letters(), life(16)].join(" ");
}
