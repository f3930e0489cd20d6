package cli

import (
	"encoding/json"
	"io"
	"strings"
)

// writeProjectSchema writes the JSON Schema of the project file, for editors.
func writeProjectSchema(out io.Writer, keys []key) error {
	properties := map[string]any{}
	for _, k := range keys {
		if !k.isCredential() {
			properties[k.name] = k.schema()
		}
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(map[string]any{
		"$schema":              "https://json-schema.org/draft/2020-12/schema",
		"title":                "sursa-sim project file",
		"type":                 []string{"object", "null"},
		"properties":           properties,
		"additionalProperties": false,
	})
}

func (k key) schema() map[string]any {
	types := func(more ...string) []string { return append(more, "string", "number", "boolean", "null") }
	schema := map[string]any{"type": types()}
	switch {
	case k.isSwitch:
		schema = map[string]any{"enum": []any{true, false, "yes", "no", nil}}
	case k.separator != "":
		schema = map[string]any{"type": types("object", "array"), "additionalProperties": schema, "items": map[string]any{"type": types("object")}}
	case k.isList:
		schema = map[string]any{"type": types("array"), "items": schema}
	}
	schema["description"] = k.help + "\nFor " + strings.Join(k.commands, ", ") + "."
	return schema
}
