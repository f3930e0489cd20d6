package scenarios

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/tree"
)

// Schema returns the JSON Schema of a scenario file.
func Schema() string {
	root := scenarioKeys.schema()
	root["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	root["title"] = "sursa-sim scenario"
	root["required"] = []string{"steps"}
	root["$defs"] = schema{
		"text":        schema{"type": []string{"string", "number", "boolean"}},
		"yes":         anyOf(schema{"const": true}, spellings(true)),
		"flag":        anyOf(schema{"type": "boolean"}, spellings(true), spellings(false)),
		"duration":    anyOf(schema{"const": 0}, matching(durationPattern)),
		"event":       eventSchema(),
		"webhook":     webhookKeys.schema(),
		"step":        stepKeys.schema().with("minProperties", 1),
		"expectation": expectKeys.schema().with("minProperties", 1),
	}
	out, _ := json.MarshalIndent(root, "", "  ") // maps of plain values always encode
	return string(out) + "\n"
}

// schema is a part of a JSON Schema.
type schema map[string]any

func (s schema) with(keyword string, v any) schema {
	s = maps.Clone(s)
	s[keyword] = v
	return s
}

// ref refers to one of the $defs of Schema.
func ref(name string) schema { return schema{"$ref": "#/$defs/" + name} }

func anyOf(choices ...schema) schema { return schema{"anyOf": choices} }

func enum(words ...string) schema { return schema{"enum": words} }

func matching(pattern string) schema {
	return schema{"type": "string", "pattern": "^(" + pattern + ")$"}
}

func oneOrMore(item schema) schema {
	return anyOf(item, schema{"type": "array", "minItems": 1, "items": item})
}

// spellings matches the words for true, or for false, in any letter case.
func spellings(meaning bool) schema {
	var patterns []string
	truths := tree.Truths()
	for _, word := range sortedKeys(truths) {
		if truths[word] != meaning {
			continue
		}
		var pattern strings.Builder
		for _, letter := range strings.Split(word, "") {
			pattern.WriteString("[" + strings.ToUpper(letter) + letter + "]")
		}
		patterns = append(patterns, pattern.String())
	}
	return matching(strings.Join(patterns, "|"))
}
