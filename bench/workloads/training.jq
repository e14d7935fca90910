# Makes an index of a document's texts by their first letters.
reduce (.[].children[].text | select(length > 0)) as $text ({}; .[$text[:1]] += [$text | length])
| to_entries
| sort_by(.key)
| .[]
| "\(.key): \(.value | length), up to \(.value | max)"
