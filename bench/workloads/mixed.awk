# Counts words and their pairs, rewrites each line, and sorts the vocabulary.
function sort(list, low, high,    i, last, held) {
  if (low >= high) return
  last = low
  for (i = low + 1; i <= high; i++)
    if (list[i] < list[low]) { held = list[++last]; list[last] = list[i]; list[i] = held }
  held = list[low]; list[low] = list[last]; list[last] = held
  sort(list, low, last - 1)
  sort(list, last + 1, high)
}
NR > 3000 { exit }
/[A-Z][A-Z0-9]+_[A-Z]+/ { constants++ }
{
  $0 = tolower($0)
  marks += gsub(/[^a-z ]+/, " ")
  for (i = 1; i <= NF; i++) {
    if (!seen[$i]++) words[++count] = $i
    pairs[previous, $i]++
    previous = $i
  }
}
END {
  sort(words, 1, count)
  for (i = 1; i <= count; i++) printf "%s %d %d\n", words[i], seen[words[i]], pairs["the", words[i]]
  print constants, marks
}
