# Takes the tags out of a web page, counts them, and fills its words into lines.
function flush() { if (line != "") print line; line = "" }
function gcd(a, b) { return b ? gcd(b, a % b) : a }
{
  while (match($0, /<[^>]*>/)) {
    split(substr($0, RSTART + 1, RLENGTH - 2), parts, " ")
    tags[parts[1]]++
    $0 = substr($0, 1, RSTART - 1) substr($0, RSTART + RLENGTH)
  }
  if (NF == 0) flush()
  for (i = 1; i <= NF; i++) {
    if (length(line) + length($i) > 60) flush()
    line = line " " $i
  }
  sum += gcd(NR, length($0))
}
END { flush(); print tags["p"], tags["code"], sum }
