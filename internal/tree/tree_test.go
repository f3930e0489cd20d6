package tree

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests; -rapid.seed chooses another.
func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")
	m.Run()
}

func TestScalarsAreReadAsYAMLSays(t *testing.T) {
	for source, want := range map[string]string{
		"a: b\tc":                                       `{"a":"b\tc"}`,
		"a: b\t\tc d \te\t# note\nf: g\t":               `{"a":"b\t\tc d \te","f":"g"}`,
		"a: 1\t2":                                       `{"a":"1\t2"}`,
		"a:\tb":                                         `{"a":"b"}`,
		"a:\t1\t\nb: 2":                                 `{"a":1,"b":2}`,
		"a: b\tc\n  d\n\n  e\nf: g":                     `{"a":"b\tc d\ne","f":"g"}`,
		"a: {b: c\td, e: [f\tg,\th]}":                   `{"a":{"b":"c\td","e":["f\tg","h"]}}`,
		"- a: b\tc\n  d: e":                             `[{"a":"b\tc","d":"e"}]`,
		"a: |\n  b\tc\n  d\ne: f":                       `{"a":"b\tc\nd\n","e":"f"}`,
		"a: > # note\n  b\tc\n  d\ne: f":                `{"a":"b\tc d\n","e":"f"}`,
		"a: 'b\tc'\nd: e":                               `{"a":"b\tc","d":"e"}`,
		"a: {b: [500, 429:2s], c: 503:1s}":              `{"a":{"b":[500,"429:2s"],"c":"503:1s"}}`,
		"a: {b: [1:2:3, c: d]}":                         `{"a":{"b":["1:2:3",{"c":"d"}]}}`,
		`{"a":[{"b":1}],"c":[1,2]}`:                     `{"a":[{"b":1}],"c":[1,2]}`,
		"a: {path: /a?b=c}":                             `{"a":{"path":"/a?b=c"}}`,
		`{b:1, c:, d:"e f", g:http://h}`:                `{"b":1,"c":null,"d":"e f","g":"http://h"}`,
		`["\ud83d\uDE00\/", '\ud83d\ude00', "\\ud83d"]`: `["😀/","\\ud83d\\ude00","\\ud83d"]`,
		"%YAML 1.2\n---\na: 007\n---\n":                 `{"a":"007"}`,
		"a: \"b\u0085c\x1b\"":                           "{\"a\":\"b\u0085c\\u001b\"}",
	} {
		n, err := Parse(source)
		if err != nil {
			t.Errorf("%q: %v", source, err)
		} else if got := string(n.AppendJSON(nil)); got != want {
			t.Errorf("%q\n got %s\nwant %s", source, got, want)
		}
	}
}

func anyNode(t *rapid.T, depth int) *Node {
	texts := rapid.OneOf(
		rapid.String(),
		rapid.StringMatching(`[-+a-cé0-9eExo_:.*=()/ #,<~]{0,6}`),
		rapid.SampledFrom([]string{"null", "True", "no", "<<", "1e400", "0x1f", "-.inf", "---", "a: b", "a:/b"}),
	)
	n := &Node{Kind: rapid.SampledFrom([]Kind{Null, Bool, Number, String, String, List, Map}).Draw(t, "kind")}
	switch {
	case n.Kind == Bool:
		return Flag(rapid.Bool().Draw(t, "flag"))
	case n.Kind == Number:
		return Word(rapid.StringMatching(`-?[1-9]\d{0,24}(\.\d0)?`).Draw(t, "number"))
	case n.Kind == String:
		return Text(texts.Draw(t, "text"))
	case n.Kind == Null || depth == 0:
		return n
	}
	for range rapid.IntRange(0, 4).Draw(t, "items") {
		if n.Kind == Map {
			n.Put(texts.Draw(t, "key"), anyNode(t, depth-1))
		} else {
			n.Items = append(n.Items, anyNode(t, depth-1))
		}
	}
	return n
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root := &Node{Kind: Map}
		root.Put("a", anyNode(t, 4))
		root.Put("b", anyNode(t, 4))
		written := root.AppendYAML(nil)
		back, err := Parse(string(written))
		if err != nil {
			t.Fatalf("%s\n%v", written, err)
		}
		if got, want := string(back.AppendJSON(nil)), string(root.AppendJSON(nil)); got != want {
			t.Fatalf("%s\n got %s\nwant %s", written, got, want)
		}
	})
}
