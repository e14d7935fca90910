tenon-profile 1
function @main 26f031432cc17bea 1
function @range c8bcc9940b9eaab8 99
  0 1 98
  2 97 1
function @sift 3a807983bbdcc5ed 25
  0 25 0
  1 1 24
function @tenon_allocate_closure 86c2d048744f5a58 0
function @tiger.allocate f424f174aaaca27c 0
function @tiger.allocateSized 87f835a0074622f2 0
function @tiger.characterOf 2fe94f82b3c6ef37 0
function @tiger.checkLength 56d0967e98e8d878 0
function @tiger.collect f0e8067af0a42833 1
function @tiger.compare 20d155fd846b176b 0
function @tiger.concat f5cd504584ebbf09 0
function @tiger.copyLiveObjects 38b964df49de1644 1
  0 0 1
  2 0 1
function @tiger.differ 30c6ef308044b216 0
function @tiger.displace 2fe94f82b3c6ef37 364
function @tiger.exit c0feb6f85cdd38fc 0
function @tiger.fail a9a6e723ce007182 0
function @tiger.failAtChr b08d44857fbfe510 0
function @tiger.failAtDivision b08d44857fbfe510 0
function @tiger.failAtIndex b08d44857fbfe510 0
function @tiger.failAtNil b08d44857fbfe510 0
function @tiger.failAtSubstring b08d44857fbfe510 0
function @tiger.fill 96b38ee01c0f6aaf 0
function @tiger.flush c0feb6f85cdd38fc 0
function @tiger.forward 671d5f08371df78e 1
  0 0 1
function @tiger.forwardAll 6c131a11e2b24236 1
  2 0 1
function @tiger.getchar 4cd1582d12489219 0
function @tiger.indexMaps ff0f16e1f907fb6e 1
  1 74 1
function @tiger.isSwitchedOn 3cefd417ab1fed16 2
  0 0 2
function @tiger.newIntegers d3007185e2eb9e02 0
function @tiger.newReferences d3007185e2eb9e02 0
function @tiger.newString 20d155fd846b176b 0
function @tiger.placeOfMap 5698288b637ecddb 176
  1 76 104
  2 100 4
function @tiger.print 50baa580383206a2 25
function @tiger.printi f0e8067af0a42833 25
function @tiger.requireMemory ac91783db8d7533f 1
  0 1 0
function @tiger.roomAfter 2fe94f82b3c6ef37 2
function @tiger.scan 697282cf227758e9 1
  1 1 0
function @tiger.start 5d77b6b7de0e8766 1
  1 255 1
function @tiger.substring a54cbaee598f738d 0
function @tiger.switchSpaces 6cea53fe1e082430 1
  0 0 1
  2 1 0
  3 0 1
function @tiger.takeRegister 2fe94f82b3c6ef37 15
function @tiger.walkStack a6531895af1f703c 1
  0 0 1
  2 1 100
  3 100 0
  6 1 100
  9 14 100
  12 0 100
function @withoutMultiples a39724cb177c75f6 460
  0 25 435
  2 435 0
  4 337 0
  5 98 0
  6 435 0
  10 435 0
  13 98 337
  17 337 0
  19 337 0
end
