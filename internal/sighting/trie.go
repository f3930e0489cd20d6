package sighting

// trie finds many words in one pass. Its zero value is empty.
type trie struct {
	next map[byte]*trie
	// name is set where a word ends.
	name string
}

func (t *trie) empty() bool { return t.next == nil }

func (t *trie) add(word, name string) {
	for i := range len(word) {
		if t.next == nil {
			t.next = map[byte]*trie{}
		}
		if t.next[word[i]] == nil {
			t.next[word[i]] = &trie{}
		}
		t = t.next[word[i]]
	}
	t.name = name
}

// each gives the name of each word in text. Where one word begins another, the longer wins.
func (t *trie) each(text string, take func(name string)) {
	for at := 0; at < len(text); {
		name, end := "", at+1
		node := t
		for i := at; i < len(text) && node.next[text[i]] != nil; i++ {
			node = node.next[text[i]]
			if node.name != "" {
				name, end = node.name, i+1
			}
		}
		if name != "" {
			take(name)
		}
		at = end
	}
}
