name: Quotes and other special characters are accepted
rule: Any valid JSON may be in an event (guide §2).
cause: The receiver builds SQL, a command or a template by joining strings.
fix: Pass values as parameters, and never into the text of a statement.
cost: One such card is enough to lose an event, and whoever can edit a card can inject code.
plain: true
only_with: full
invariants: true
follows: [body/raw-bytes]
focused: true
stage: 1
order: 230
steps:
  - request: default
    card: new
    set: { title: "{{mark}} It's here", data.card.text: "It's here" }
    cause: The receiver breaks on an apostrophe, as SQL does that is built by joining strings.
  - request: default
    card: new
    set: { title: '{{mark}} A "quoted word', data.card.text: 'A "quoted word' }
    cause: The receiver breaks on a double quote, as JSON or a shell command does that is built by joining strings.
  - request: default
    card: new
    set: { title: '{{mark}} C:\docs\', data.card.text: 'C:\docs\' }
    cause: The receiver breaks on a backslash, which it takes for an escape. A cast of text to bytea does that too.
  - request: default
    card: new
    set: { title: "{{mark}} 50% off %s for $1", data.card.text: "50% off %s for $1" }
    cause: The receiver breaks on % or $1, which it takes for a placeholder, or for URL encoding.
  - request: default
    card: new
    set: { title: "{{mark}} a < b & c", data.card.text: "a < b & c" }
    cause: The receiver breaks on < or &, as markup does that is built by joining strings.
    fix: Escape the text where you put it into HTML or XML.
  - request: default
    card: new
    set: { title: "{{mark}} one\ntwo\tthree", data.card.text: "one\ntwo\tthree" }
    cause: The receiver breaks on a line break or a tab, as a header or a file of lines does.
    fix: Encode the text for the place where you put it.
