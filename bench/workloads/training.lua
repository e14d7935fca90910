-- What Lua is trained on. It shares no code with mixed.lua: a calculator, shortest paths on a grid,
-- matrices, an edit distance and a report.

local function tokens(text)
  local list, at = {}, 1
  while at <= #text do
    local first, last = text:find("^%d+%.?%d*", at)
    if first then
      list[#list + 1], at = tonumber(text:sub(first, last)), last + 1
    else
      local letter = text:sub(at, at)
      if letter ~= " " then table.insert(list, letter) end
      at = at + 1
    end
  end
  return list
end

local operators = {
  ["+"] = { 1, function(a, b) return a + b end }, ["-"] = { 1, function(a, b) return a - b end },
  ["*"] = { 2, function(a, b) return a * b end }, ["/"] = { 2, function(a, b) return a / b end },
}

local function parse(list, at, least)
  local node = list[at]
  if node == "(" then node, at = parse(list, at + 1, 1) end
  assert(type(node) ~= "string" and node, "a number is missing")
  at = at + 1
  while operators[list[at]] and operators[list[at]][1] >= least do
    local operator, right = operators[list[at]], nil
    right, at = parse(list, at + 1, operator[1] + 1)
    node = { apply = operator[2], node, right }
  end
  return node, at
end

local function evaluate(node)
  if type(node) == "number" then return node end
  return node.apply(evaluate(node[1]), evaluate(node[2]))
end

local function calculator()
  local sum, faults = 0, 0
  for i = 1, 400 do
    local text = "(" .. i .. " + 2.5) * (7 - " .. i % 9 .. ") / 4 + " .. (i % 25 > 0 and "1" or "*")
    local parsed, tree = pcall(parse, tokens(text), 1, 1)
    if parsed then sum = sum + evaluate(tree) else faults = faults + 1 end
  end
  return sum, faults
end

local Heap = {}
function Heap.new() return setmetatable({ size = 0 }, { __index = Heap }) end

function Heap:push(item)
  local at = self.size + 1
  self.size = at
  while at > 1 and self[at >> 1].cost > item.cost do self[at], at = self[at >> 1], at >> 1 end
  self[at] = item
end

function Heap:pop()
  local top, item, at = self[1], self[self.size], 1
  self.size = self.size - 1
  while 2 * at <= self.size do
    local child = 2 * at
    if child < self.size and self[child + 1].cost < self[child].cost then child = child + 1 end
    if item.cost <= self[child].cost then break end
    self[at], at = self[child], child
  end
  self[at] = item
  return top
end

local function paths(side)
  local heap, settled = Heap.new(), {}
  heap:push { cost = 0, x = 1, y = 1 }
  while true do
    local place = heap:pop()
    if place.x == side and place.y == side then return place.cost end
    local key = place.x * side + place.y
    if not settled[key] then
      settled[key] = true
      for _, step in ipairs { { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 } } do
        local x, y = place.x + step[1], place.y + step[2]
        if math.min(x, y) >= 1 and math.max(x, y) <= side then
          heap:push { cost = place.cost + (x * 37 ~ y * 11) % 10 + 1, x = x, y = y }
        end
      end
    end
  end
end

local function matrices(order)
  local matrix, trace = {}, 0.0
  for i = 1, order do
    matrix[i] = {}
    for j = 1, order do matrix[i][j] = 1 / (i + j - 1) end
  end
  for i = 1, order do
    for j = 1, order do
      local sum = 0.0
      for k = 1, order do sum = sum + matrix[i][k] * matrix[k][j] end
      if i == j then trace = trace + sum end
    end
  end
  return trace
end

local function editDistance(from, to)
  local above = {}
  for j = 0, #to do above[j] = j end
  for i = 1, #from do
    local row = { [0] = i }
    for j = 1, #to do
      local change = from:byte(i) == to:byte(j) and 0 or 1
      row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + change)
    end
    above = row
  end
  return above[#to]
end

local function linesOf(path)
  return coroutine.wrap(function()
    for line in io.lines(path) do coroutine.yield(line) end
  end)
end

local function report(path)
  local index, names = {}, {}
  for line in linesOf(path) do
    line:gsub("[%a_][%w_]*", function(name) index[name] = (index[name] or 0) + 1 end)
  end
  for name in pairs(index) do names[#names + 1] = name end
  table.sort(names)
  for i, name in ipairs(names) do names[i] = string.format("%-12s %3d", name, index[name]) end
  return #table.concat(names, "\n")
end

print(calculator())
print(paths(50), matrices(36), editDistance(("kitten "):rep(15), ("sitting"):rep(14)))
for _ = 1, 10 do print(report(arg[0]), type(loadfile(arg[0]))) end
