name: Header names are read in any letter case
rule: Header names have no case (guide §2).
cause: The receiver looks its headers up by one exact spelling.
fix: Use your framework's case-insensitive lookup, or lower-case the names first.
cost: A proxy or HTTP/2 changes the case of header names, and then every delivery fails.
plain: true
invariants: true
focused: true
stage: 1
order: 40
steps:
  - request: default
    header_case: lower
    card: new
  - request: default
    header_case: upper
    card: new
  - request: default
    header_case: title
    card: new
