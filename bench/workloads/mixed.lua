-- A mix of what Lua programs do: calls, tables, strings, closures, coroutines, errors and floats.
-- The argument is the number of rounds. Nothing printed depends on hash order or addresses.

local state = 12345
local function random(limit)
  state = (state * 1103515245 + 12345) % 2147483648
  return state // 256 % limit + 1
end

local function calls()
  local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
  return fib(22)
end

local function trees()
  local function grow(depth)
    return depth == 0 and {} or { left = grow(depth - 1), right = grow(depth - 1) }
  end
  local function size(tree) return tree.left and 1 + size(tree.left) + size(tree.right) or 1 end
  local total = 0
  for _ = 1, 6 do total = total + size(grow(10)) end
  return total
end

local function sieve()
  local composite, count = {}, 0
  for n = 1, 30000 do composite[n] = false end
  for n = 2, #composite do
    if not composite[n] then
      count = count + 1
      for multiple = n * n, #composite, n do composite[multiple] = true end
    end
  end
  return count
end

local function sorting()
  local values, digest = {}, 0
  for i = 1, 2000 do values[i] = random(100000) end
  table.sort(values, function(a, b) return a > b end)
  for _, value in ipairs(values) do digest = (digest << 5 ~ digest >> 3 ~ value) & 0xffffffffff end
  return digest
end

local function strings()
  local words, counts, distinct = {}, {}, 0
  for i = 1, 3000 do
    words[i] = string.char(96 + random(26), 96 + random(9)):rep(random(3)) .. random(9)
  end
  local text = table.concat(words, " ")
  for word in text:gmatch("%a+") do counts[word] = (counts[word] or 0) + 1 end
  for _ in pairs(counts) do distinct = distinct + 1 end
  local swapped, changes = text:gsub("(%a)(%d)", "%2%1")
  return string.format("%d %d %s", distinct, changes, swapped:upper():sub(1, 20))
end

local function objects()
  local Vector = {}
  Vector.__index = Vector
  local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
  Vector.__add = function(a, b) return vector(a.x + b.x, a.y + b.y) end
  function Vector:scaled(factor) return vector(self.x * factor, self.y * factor) end
  function Vector:length() return math.sqrt(self.x * self.x + self.y * self.y) end
  local position, velocity = vector(1.0, 0.0), vector(0.0, 1.1)
  for _ = 1, 1500 do
    local distance = position:length()
    velocity = velocity + position:scaled(-0.01 / (distance * distance * distance))
    position = position + velocity:scaled(0.01)
  end
  return string.format("%.9f %.9f", position.x, position.y)
end

local function control()
  local squares = coroutine.wrap(function()
    for i = 1, math.huge do coroutine.yield(i * i) end
  end)
  local total = 0
  for i = 1, 2000 do
    local ok, value = pcall(function(...)
      if i % 7 == 0 then error(i) end
      return select("#", ...) + squares()
    end, i, total)
    total = total + (ok and value or -value)
  end
  return total
end

local function compiling()
  local total = 0
  for i = 1, 150 do
    local source = ("local t = {%d, 2.5, 'x'} for k = 1, %d do t[1] = t[1] + k end return t[1]")
    total = total + load(source:format(i, random(9)))()
  end
  return total
end

for _ = 1, tonumber(arg[1]) do
  for _, part in ipairs { calls, trees, sieve, sorting, strings, objects, control, compiling } do
    print(part())
  end
end
