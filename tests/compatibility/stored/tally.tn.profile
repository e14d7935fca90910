tenon-profile 1
function @kind d73263ce243b7354 36
  0 19 7 1 0 3 1 3 2
function @main ca9f83461eafd8f5 1
  1 36 1
  4 0 36
function @total 01d41ce761aeeb4d 1
  0 0 1
  1 0 1
  4 1 3
  5 0 1
  7 1 3
end
