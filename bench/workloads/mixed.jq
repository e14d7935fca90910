# Groups the elements of a document by tag, and sums up each group.
[.[] | recurse(.children[])]
| group_by(.tag)
| map({
    tag: .[0].tag,
    count: length,
    attributes: (map(.attributes | keys) | add | unique),
    words: (map(.text | split(" ") | length) | add),
    longest: (max_by(.text | length) | .text[:40])
  })
