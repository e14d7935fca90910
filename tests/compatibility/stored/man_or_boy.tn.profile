tenon-profile 1
function @A 51473463277509f8 722
  0 306 416
function @B b08d44857fbfe510 721
function @main b22f6f5490bfad0c 1
function @minus_one 2fe94f82b3c6ef37 187
function @one 2fe94f82b3c6ef37 120
function @zero 2fe94f82b3c6ef37 0
end
